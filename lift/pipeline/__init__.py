"""The commands as functions, and what they share."""
