"""The errors that a user can fix. Each message names the cause and is shown without a traceback."""


class UserError(Exception):
    """Something is wrong with the settings, a file or a request."""


class BadMessage(UserError):
    """One message cannot be used. It is counted and skipped."""


class TooEarly(BadMessage):
    """A message cannot be read until another has described it."""
