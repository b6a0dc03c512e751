"""Passes over the chains of a whole program: share lemmas, fit the budget, number, name and place."""
