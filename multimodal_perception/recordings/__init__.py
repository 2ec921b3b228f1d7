"""Bags in, percepts out."""
