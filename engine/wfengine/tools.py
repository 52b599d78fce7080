"""Marks that say how an agent may use a tool."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def requires_approval(tool: Function) -> Function:
    """Puts a tool under the `approval` policy of the step or task that offers it."""
    vars(tool)["wfengine_requires_approval"] = True
    return tool


def read_only(tool: Function) -> Function:
    """Declares that a tool changes nothing, so that plans, dry runs and verifiers may call it."""
    vars(tool)["wfengine_read_only"] = True
    return tool


def needs_approval(tool: object) -> bool:
    return getattr(tool, "wfengine_requires_approval", False)


def is_read_only(tool: object) -> bool:
    return getattr(tool, "wfengine_read_only", False)
