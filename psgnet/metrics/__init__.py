"""Scores of masks and of renderings."""
