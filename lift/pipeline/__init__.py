"""Recipes, the cache and the executors."""
