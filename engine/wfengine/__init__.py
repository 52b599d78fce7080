"""A durable engine for agent workflows that pause for people."""

from wfengine.building import Workflow, step
from wfengine.context import Context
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

__all__ = [
    "AgentStep",
    "CommitError",
    "CommittedWorkflow",
    "Context",
    "Questionnaire",
    "Retry",
    "Step",
    "Workflow",
    "is_valid_resume_key",
    "read_only",
    "requires_approval",
    "resolve_isolation",
    "safe_key",
    "step",
]
