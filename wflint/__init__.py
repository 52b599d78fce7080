"""A linter for Python agent workflows."""

__version__ = "0.1.0"
