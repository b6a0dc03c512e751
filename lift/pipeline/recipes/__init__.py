"""Recipes: several commands, run one after another on a named set of programs."""
