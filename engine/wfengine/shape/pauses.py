"""The ways in which a task can pause, which the linter must know as well as the engine."""

from collections.abc import Mapping

UNEXPECTED_SUSPENDED = "unexpected.suspended"
UNEXPECTED_NEEDS_REVIEW = "unexpected.needs_review"

NESTED_PAUSE_CODES: Mapping[str, str] = {
    "suspended": UNEXPECTED_SUSPENDED,
    "needs_review": UNEXPECTED_NEEDS_REVIEW,
}
"""Each status that is a pause, and the error code that it becomes where it cannot be resumed."""


def is_durable_pause(status: object) -> bool:
    """Whether a task with this status waits for a person, as opposed to having ended."""
    return isinstance(status, str) and status in NESTED_PAUSE_CODES


def pauses_of(approval: object, review: object) -> list[str]:
    """The pausing statuses that a task with this policy can give."""
    # A dry run holds every call that could need approval, so it asks for none besides.
    suspends = approval == "durable" and review != "dry_run"
    return ["suspended"] * suspends + ["needs_review"] * (review in ("plan", "dry_run"))
