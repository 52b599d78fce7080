"""What a caller learns about a run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from wfengine.running.entries import QuestionKind

_BOOKKEEPING = ("event", "path", "at", "request", "n", "format", "nonce")


class Status(StrEnum):
    IN_PROGRESS = "in_progress"
    BLOCKED = "blocked"
    COMPLETED = "completed"
    CRASHED = "crashed"
    CANCELLED = "cancelled"


ENDED = (Status.COMPLETED, Status.CRASHED, Status.CANCELLED)
"""Such a run does not go on by itself."""


@dataclass(frozen=True)
class RunError:
    """Why a run crashed, and where."""

    code: str
    message: str
    path: str
    checkpoint_token: str | None = None


@dataclass(frozen=True)
class ToolCall:
    """A call that an agent wants to make."""

    name: str
    arguments: dict[str, Any]
    id: str

    def __str__(self) -> str:
        return f"{self.name}({json.dumps(self.arguments, ensure_ascii=False)})"


@dataclass(frozen=True)
class Question:
    """Something that a run waits for a person to answer. `schema` is the answer's JSON Schema."""

    path: str
    kind: QuestionKind
    text: str
    schema: dict[str, Any] = field(repr=False)
    violation: str | None = None
    """What was wrong with the last answer, or what has changed since the last asking."""
    id: str = ""
    """Names this one asking. An answer under it counts once, and for nothing else."""
    run_id: str = ""
    asked_at: float = 0.0
    """In Unix time, like `expires_at`, so that a question stays plain JSON data."""
    expires_at: float | None = None
    calls: list[ToolCall] = field(default_factory=list)
    """Of an approval: the tool calls that wait."""


@dataclass(frozen=True)
class Run:
    """A run as it stood when this was made. Without its workflow at hand, `output` is JSON."""

    id: str
    workflow: str
    status: Status
    output: Any = None
    error: RunError | None = None
    pending: list[Question] = field(default_factory=list)
    input: Any = field(default=None, compare=False, repr=False)
    """As JSON."""
    version: str | None = field(default=None, compare=False)
    created_at: float = field(default=0.0, compare=False, repr=False)
    updated_at: float = field(default=0.0, compare=False, repr=False)
    """The Unix time of its latest event."""
    is_live: bool = field(default=False, compare=False, repr=False)
    """Whether a process is performing it."""


def unreadable_run(run_id: str, reason: str) -> Run:
    """Stands in a list for a run whose log cannot be read, so that the others still show."""
    return Run(run_id, "", Status.CRASHED, error=RunError("store.unreadable", reason, ""))


@dataclass(frozen=True)
class Event:
    """One entry of a run's log, as `on_event` gets it and `events` yields it."""

    run_id: str
    kind: str
    path: str | None
    data: dict[str, Any]
    n: int = field(default=0, compare=False)
    """Its place in the log, from 1."""
    at: float = field(default=0.0, compare=False)

    @classmethod
    def of(cls, run_id: str, entry: Mapping[str, Any], n: int = 0) -> "Event":
        data = {key: value for key, value in entry.items() if key not in _BOOKKEEPING}
        return cls(run_id, entry["event"], entry.get("path"), data, n, entry.get("at", 0.0))
