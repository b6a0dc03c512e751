"""What `explain` says of each obligation, as plain data and as text."""
