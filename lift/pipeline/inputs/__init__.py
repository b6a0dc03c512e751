"""Finding and reading what a command is given."""
