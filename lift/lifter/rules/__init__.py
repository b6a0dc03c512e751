"""The rules of the planner. Each is a function from a context to a move, or to nothing."""
