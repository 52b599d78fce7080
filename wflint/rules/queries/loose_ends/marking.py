"""Marks a place as not followed."""

from wflint.facts import Where
from wflint.facts.unknowns import NotFollowed
from wflint.findings import Location


def not_known(at: Location, part: str, reason: str, source: Location) -> NotFollowed:
    """It is shown once at its own place, whichever file led there."""
    return NotFollowed(Where(at, (), at.path), part, reason, source, is_shared=True)
