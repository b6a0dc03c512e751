"""Where a stage runs: this process, local workers or a cluster."""
