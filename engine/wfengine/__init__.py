"""A durable engine for agent workflows that pause for people."""

import importlib
from typing import TYPE_CHECKING, Any

from wfengine.building import Workflow, step
from wfengine.context import Context
from wfengine.errors import Refused
from wfengine.shape import (
    AgentStep,
    CommitError,
    CommittedWorkflow,
    Questionnaire,
    Retry,
    Step,
    is_valid_resume_key,
    resolve_isolation,
    safe_key,
)
from wfengine.tools import read_only, requires_approval

if TYPE_CHECKING:
    from wfengine.runner import Runner

# Loaded on first use, so that building or linting a workflow loads no pydantic.
_LAZY = {"Runner": "wfengine.runner"}

__all__ = [
    "AgentStep",
    "CommitError",
    "CommittedWorkflow",
    "Context",
    "Questionnaire",
    "Refused",
    "Retry",
    "Runner",
    "Step",
    "Workflow",
    "is_valid_resume_key",
    "read_only",
    "requires_approval",
    "resolve_isolation",
    "safe_key",
    "step",
]


if not TYPE_CHECKING:  # A type checker would otherwise accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_LAZY[name]), name)
