"""A workflow's shape and the rules that follow from it, shared by `commit()` and the linter.

Everything here is pure and uses the standard library alone.
"""

from wfengine.shape.commit import MAX_LEVELS, MAX_NODES, check_workflow
from wfengine.shape.isolation import resolve_isolation, walk
from wfengine.shape.keys import fold_key, is_valid_resume_key, key_fault, safe_key
from wfengine.shape.nodes import (
    Arm,
    Body,
    Branch,
    CommittedWorkflow,
    Foreach,
    Loop,
    Map,
    Parallel,
    Then,
    descendants,
)
from wfengine.shape.options import check_step
from wfengine.shape.parts import Node, Opaque, Unknown, amended, quoted, snapshot
from wfengine.shape.pauses import (
    NESTED_PAUSE_CODES,
    UNEXPECTED_NEEDS_REVIEW,
    UNEXPECTED_SUSPENDED,
    is_durable_pause,
    pauses_of,
)
from wfengine.shape.steps import AgentStep, AnyStep, Approval, Questionnaire, Retry, Step
from wfengine.shape.violations import CommitError, Violation

__all__ = [
    "MAX_LEVELS",
    "MAX_NODES",
    "NESTED_PAUSE_CODES",
    "UNEXPECTED_NEEDS_REVIEW",
    "UNEXPECTED_SUSPENDED",
    "AgentStep",
    "AnyStep",
    "Approval",
    "Arm",
    "Body",
    "Branch",
    "CommitError",
    "CommittedWorkflow",
    "Foreach",
    "Loop",
    "Map",
    "Node",
    "Opaque",
    "Parallel",
    "Questionnaire",
    "Retry",
    "Step",
    "Then",
    "Unknown",
    "Violation",
    "amended",
    "check_step",
    "check_workflow",
    "descendants",
    "fold_key",
    "is_durable_pause",
    "is_valid_resume_key",
    "key_fault",
    "pauses_of",
    "quoted",
    "resolve_isolation",
    "safe_key",
    "snapshot",
    "walk",
]
