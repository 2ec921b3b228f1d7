"""Scores and pictures of what a model has learned."""
