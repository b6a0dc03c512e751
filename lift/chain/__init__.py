"""A chain: its two trees, of steps and of expressions, its stored form, and its way to the checker."""
