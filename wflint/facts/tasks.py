"""Runs of tasks that can pause, and what follows them."""

from typing import Literal, NamedTuple, TypeAlias

from wflint.facts import Where
from wflint.findings import Location


class TaskPause(NamedTuple):
    status: str
    allowed_at: Location
    """The argument that lets the task pause so."""


class WorkerRun(NamedTuple):
    """An orchestrator runs a task that can pause."""

    where: Where
    pauses: tuple[TaskPause, ...]
    orchestrator: str


class RunInStep(NamedTuple):
    """A function step runs a task that can pause."""

    where: Where
    pauses: tuple[TaskPause, ...]
    step: str
    """Its name, quoted for a message."""
    step_at: Location


Sequel: TypeAlias = Literal["run", "release"]


class AfterTask(NamedTuple):
    """Code goes on from a task's result, in a way that it does not for every result."""

    where: Where
    sequel: Sequel
    """Another task is run, or the session of this one is released."""
    result_at: Location
    is_mapped: bool
    """A pause shows in the result as a failure."""
    unchecked: tuple[TaskPause, ...]
    """The pauses that get here together with a task that has ended."""


class MarkedTool(NamedTuple):
    name: str
    """Empty if it is not known, as a toolset's is not."""
    marked_at: Location


class Policy(NamedTuple):
    """What a step or a task does with the tools that require approval."""

    where: Where
    owner: str
    """In words."""
    approval: str | None
    """None if it is left unset."""
    marked: tuple[MarkedTool, ...]
    are_all_unmarked: bool
    """It has tools, each of which is known to require none."""
    repeated_by: str = ""
    """If set, this is a run by that orchestrator, and not the place where the task is made."""
