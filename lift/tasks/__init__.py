"""Blocks, masks and datasets."""
