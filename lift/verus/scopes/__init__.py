"""What is in scope at each point of a function: its statements, its variables and its paths."""
