"""Functions from a chain to a chain. Each runs once, and leaves a chain that the checker accepts."""
