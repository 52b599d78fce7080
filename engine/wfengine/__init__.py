"""A durable engine for agent workflows that pause for people."""

import importlib
from typing import TYPE_CHECKING, Any

from wfengine.building import Workflow, step
from wfengine.context import Context
from wfengine.errors import Busy, NotFound, Refused, StaleAnswer
from wfengine.shape import (
    UNEXPECTED_NEEDS_REVIEW,
    UNEXPECTED_SUSPENDED,
    AgentStep,
    CommitError,
    CommittedWorkflow,
    Questionnaire,
    Retry,
    Step,
    is_durable_pause,
    is_valid_resume_key,
    resolve_isolation,
    safe_key,
)
from wfengine.tools import idempotency_key, read_only, requires_approval

if TYPE_CHECKING:
    from wfengine.runner import Runner
    from wfengine.running.runs import Event, Question, Run, RunError, Status
    from wfengine.running.task_results import TaskResult, TaskStatus, map_nested_suspend
    from wfengine.tasks.orchestrators import cascade, teacher, team, verify
    from wfengine.tasks.task import Task

# Loaded on first use, so that building or linting a workflow loads no pydantic.
_LAZY = {
    "Runner": "wfengine.runner",
    **dict.fromkeys(("Event", "Question", "Run", "RunError", "Status"), "wfengine.running.runs"),
    "Task": "wfengine.tasks.task",
    **dict.fromkeys(
        ("TaskResult", "TaskStatus", "map_nested_suspend"), "wfengine.running.task_results"
    ),
    **dict.fromkeys(("cascade", "teacher", "team", "verify"), "wfengine.tasks.orchestrators"),
}

__all__ = [
    "UNEXPECTED_NEEDS_REVIEW",
    "UNEXPECTED_SUSPENDED",
    "AgentStep",
    "Busy",
    "CommitError",
    "CommittedWorkflow",
    "Context",
    "Event",
    "NotFound",
    "Question",
    "Questionnaire",
    "Refused",
    "Retry",
    "Run",
    "RunError",
    "Runner",
    "StaleAnswer",
    "Status",
    "Step",
    "Task",
    "TaskResult",
    "TaskStatus",
    "Workflow",
    "cascade",
    "idempotency_key",
    "is_durable_pause",
    "is_valid_resume_key",
    "map_nested_suspend",
    "read_only",
    "requires_approval",
    "resolve_isolation",
    "safe_key",
    "step",
    "teacher",
    "team",
    "verify",
]


if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name]), name)
