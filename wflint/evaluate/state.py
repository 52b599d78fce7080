"""What an evaluation keeps track of: its conditions, and the root that is running."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

from wflint.evaluate.conditions import Answer, Known
from wflint.evaluate.heap import Cell
from wflint.evaluate.paths import Wording
from wflint.evaluate.places import Enclosure, Frame, Thread
from wflint.evaluate.sources import Watch
from wflint.evaluate.values import (
    Test,
    Unknown,
    Value,
)
from wflint.source import syntax
from wflint.source.file import Site


@dataclasses.dataclass
class Conditions:
    """The unknown conditions that one evaluation decides, meets and asks to have decided."""

    decisions: tuple[Answer, ...] = ()
    earlier_wordings: dict[Test, Wording] = dataclasses.field(default_factory=dict)
    """A replay may note a fact before it meets the condition that it decides."""
    wordings: dict[Test, Wording] = dataclasses.field(default_factory=dict)
    demanded: dict[Test, None] = dataclasses.field(default_factory=dict)
    """Those that a workflow's shape hangs on."""
    on_import: list[Known] = dataclasses.field(default_factory=list)
    """What holds if each imported module ran to its end."""
    after_the_module: Known = dataclasses.field(default_factory=lambda: Known(()))
    """The same of the evaluated file, once its functions are run."""
    taken_as_filled: dict[Test, Unknown] = dataclasses.field(default_factory=dict)
    """What the unknown loops went over, each of which was run as if it had an item."""
    handlers: set[Site] = dataclasses.field(default_factory=set)
    """The `except` clauses among the places where a condition was met."""
    work: int = 0
    """What the roots that have ended took."""


class Root(NamedTuple):
    """What is being run from the top: a module, or a function whose caller is not followed."""

    at: Site
    function: Value = None
    is_hosted: bool = False
    """It is tried as a framework would call it, inside a run."""
    began: int = 0
    """Cells that were born before this outlive it."""
    depth: int = 0
    """Of a start-up function: how many are running, with itself."""


class Return(NamedTuple):
    """A `return` statement that was run."""

    value: Value
    at: Site
    depth: int
    is_in_a_handler: bool


class Cache(NamedTuple):
    """Something that may keep what a call makes, for the next call."""

    is_known: bool = False
    """It surely does."""
    has_one_entry: bool = False
    """For the whole process."""
    is_new: bool = False
    """The root itself has made it, and it goes with that."""


@dataclasses.dataclass
class Stack:
    """All that belongs to the running root alone."""

    root: Root
    frames: list[Frame] = dataclasses.field(default_factory=list)
    called: list[syntax.Function] = dataclasses.field(default_factory=list)
    enclosures: list[Enclosure] = dataclasses.field(default_factory=list)
    threads: list[Thread] = dataclasses.field(default_factory=list)
    exception_in_hand: Value = None
    handlers_running: int = 0
    returns: list[Return] = dataclasses.field(default_factory=list)
    """Kept only for a hosted root."""
    returned: Value = None
    """What the root gave, once it has ended."""
    yields: int = 0
    caches: list[Cache] = dataclasses.field(default_factory=list)
    """Those that are being filled."""
    cleared: list[tuple[Cell, str]] = dataclasses.field(default_factory=list)
    """Long-lived slots that it has emptied since it last waited."""
    watches: list[Watch] = dataclasses.field(default_factory=list)
    changes: list[tuple[Value, Site]] | None = None
    """What is changed in place and where, if that is asked for."""
    endings: list[Callable[[], None]] = dataclasses.field(default_factory=list)
    """What is to look at the heap as the root leaves it."""
    handed_over: set[Value] = dataclasses.field(default_factory=set)
    """Those that are already noted as given to unknown code."""
    visits: dict[Site, int] = dataclasses.field(default_factory=dict)

    def end(self) -> None:
        while self.endings:
            self.endings.pop()()
