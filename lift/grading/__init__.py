"""Grade answers to tasks."""
