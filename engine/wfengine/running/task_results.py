"""A task's result, and the boundary that a pause may not cross unnoticed."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

from wfengine.running.gates import ToolCall
from wfengine.shape import NESTED_PAUSE_CODES, is_durable_pause


class TaskStatus(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    SUSPENDED = "suspended"
    NEEDS_REVIEW = "needs_review"


@dataclass(frozen=True)
class Gate:
    """What awaits a decision: tool calls, or a plan."""

    kind: Literal["approval", "plan", "dry_run"]
    tool_calls: list[ToolCall] = field(default_factory=list)
    plan: str | None = None
    violation: str | None = None
    """Why the last decision on these calls was not applied."""


@dataclass(frozen=True)
class TaskResult:
    status: TaskStatus
    output: Any = None
    error_code: str | None = None
    session_id: str = ""
    checkpoint_token: str | None = field(default=None, repr=False)
    checkpoint_gate: Gate | None = None
    error_message: str | None = None


def map_nested_suspend(result: TaskResult) -> TaskResult:
    """For a caller that cannot resume: a pause becomes a failure that keeps its token and gate."""
    if not is_durable_pause(result.status):
        return result
    return replace(result, status=TaskStatus.FAILED, error_code=NESTED_PAUSE_CODES[result.status])
