"""What can be written at a place, and as which expression."""
