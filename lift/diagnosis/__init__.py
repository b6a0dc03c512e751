"""Say why an obligation fails: which part of its goal, and which premise of an earlier proof it has lost."""
