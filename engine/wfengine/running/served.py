"""What `serving` and the listings are given, checked alike for every back end."""

from collections.abc import Iterable
from typing import TypeAlias

from wfengine.errors import Refused
from wfengine.running.replay import require_committed, version_in_words
from wfengine.running.runs import Status
from wfengine.shape import CommittedWorkflow, quoted
from wfengine.shape.options import is_count

Served: TypeAlias = dict[tuple[str, str | None], CommittedWorkflow]
"""By name and version."""

MAX_TRIES = 5
GRACE_SECONDS = 10.0


def by_name_and_version(flows: Iterable[CommittedWorkflow]) -> Served:
    served: Served = {}
    for flow in flows:
        require_committed(flow)
        if served.setdefault((flow.name, flow.version), flow) is not flow:
            raise Refused(
                f"two workflows are named {quoted(flow.name)} and have"
                f" {version_in_words(flow.version)}, so a run could not tell which is its own"
            )
    if not served:
        raise Refused("name at least one workflow to serve")
    return served


def require_count(name: str, value: object, *, at_least: int = 1) -> None:
    if not is_count(value, at_least=at_least):
        raise Refused(f"{name} must be a whole number of at least {at_least}, not {quoted(value)}")


def require_seconds(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not value >= 0:
        raise Refused(f"{name} must be 0 or more seconds, not {quoted(value)}")


def require_text(name: str, value: object) -> None:
    """None passes, as an argument that was left out."""
    if not isinstance(value, str | None):
        raise Refused(f"{name} must be text, not {quoted(value)}")


def status_named(status: Status | str | None) -> Status | None:
    try:
        return None if status is None else Status(status)
    except ValueError:
        raise Refused(f"status must be one of {', '.join(Status)}, not {quoted(status)}") from None
