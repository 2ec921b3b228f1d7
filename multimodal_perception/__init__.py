"""A robot learns concepts from its own senses, with no labels."""

from pkgutil import extend_path

# The generated `msg` and `srv` modules may be installed in another folder.
__path__ = extend_path(__path__, __name__)
