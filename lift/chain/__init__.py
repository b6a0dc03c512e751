"""The two trees of a chain: its steps, and their expressions."""
