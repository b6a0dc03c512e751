"""Find the functions that fail under other seeds or solvers, and add the steps that make them pass."""
