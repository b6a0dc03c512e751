"""Verify a program, count its leaps and test an entailment."""
