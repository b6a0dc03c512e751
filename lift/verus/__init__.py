"""Running Verus, and reading its sources, logs and encoding."""
