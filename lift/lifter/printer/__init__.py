"""The printer: the only place where a step becomes text."""
