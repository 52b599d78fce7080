"""The one error that the engine raises for a request that it will not carry out."""


class Refused(Exception):
    """A request was turned down, and nothing was changed. The message says why."""
