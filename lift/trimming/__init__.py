"""Find the proof that a program can do without, and take it out."""
