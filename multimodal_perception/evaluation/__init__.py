"""Scores of percepts against labels."""
