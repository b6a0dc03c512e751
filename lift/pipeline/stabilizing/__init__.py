"""The stage that `stabilize` runs on one program."""
