"""The checker: all that a sceptic has to read. It imports nothing of the lifter."""
