"""What the command's exit code means."""

from enum import IntEnum


class Exit(IntEnum):
    """A run that has stopped exits with the member named after its status."""

    COMPLETED = 0
    CRASHED = 1
    REFUSED = 2
    BLOCKED = 3
    CANCELLED = 4
    INTERRUPTED = 130
