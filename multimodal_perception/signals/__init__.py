"""Typed samples, and their conversion from and to message-shaped objects."""
