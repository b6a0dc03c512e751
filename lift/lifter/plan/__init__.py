"""What the rules work on: the uses in a proof, and what is known and has a name at a point of a chain."""
