"""Runs and resumes of workflows, and what overlaps."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Literal, NamedTuple

from wflint.facts import Where
from wflint.facts.conversations import Reception
from wflint.facts.pauses import Witness
from wflint.facts.values import (
    Constant,
    Data,
    Items,
    Mapping,
    Open,
    Origin,
    Record,
    Situation,
    Text,
    Use,
    options,
)
from wflint.facts.workflows import Breakpoints, Reference, Store
from wflint.findings import Location

_ID = re.compile(r"[0-9a-f]{32}")
_SCALAR_TYPES = ("builtins.bool()", "builtins.float()", "builtins.int()", "builtins.str()")


class Run(NamedTuple):
    """A call that starts, resumes, reads or changes a thread of a workflow."""

    where: Where
    framework: str
    number: int
    """Tells it apart, among the facts of one file."""
    situation: Situation
    verb: Literal["run", "stream", "batch", "read", "update"]
    method: str
    workflow: Reference | None
    """None if the linter could not work it out."""
    store: Store
    input: Data | None
    config: Mapping
    """What is configurable, as it was at the call."""
    options: Mapping
    """Its other keyword arguments."""
    breakpoints: Breakpoints
    """Those given to this call alone."""
    earlier: tuple[int, ...]
    """The numbers of the runs that may have been made on the way to it."""
    result: tuple[Use, ...]
    is_under_lock: bool = False
    is_one_at_a_time: bool = False
    is_after_a_count: bool = False
    """It, or its input, is chosen by counting something."""
    is_config_shown: bool = False
    """Unknown code was given its thread in a config or a request, and may have run on it."""
    may_follow_an_unseen_run: bool = False
    """Unknown code was given its workflow, or it runs beside code that may start it."""
    imported_files: frozenset[Path] = frozenset()
    """Set for a script's first run if its store is in memory, and comes from one of these."""
    thread_at: Location | None = None
    """Where a request's thread id is written, if it is a constant and that is known."""
    is_thread_one_of_several: bool = False
    """Its id is a constant that is made from the item of a loop."""
    is_thread_deleted: bool = False
    """The same call of its root deletes the thread, whatever comes of the run."""
    is_thread_let_out: bool = True
    """False for an id that is put together here and goes nowhere else, so no client can know it."""
    reception: Reception = Reception()
    pending: Literal["", "step", "pause"] = ""
    """What the caller has just found waiting on the thread, on every way to this call."""
    reasons: frozenset[Origin] = frozenset()
    """If something is pending: what the caller has tested since it looked."""
    is_found_idle: bool = False
    """The caller has just found no pause on the thread."""
    conditions: frozenset[Origin] = frozenset()
    """What the branches and early exits on the way to it hang on."""
    guards: frozenset[Location] = frozenset()
    """The `try` statements that take its failure."""
    is_after_a_failure: bool = False
    """It stands in an `except` clause."""
    is_on_an_event_loop: bool = False
    is_after_a_request: bool = False
    """An HTTP request may have been sent on the way to it."""
    is_after_a_prompt: bool = False
    """A person may have typed something at the terminal on the way to it."""
    responses: tuple[Mapping, ...] = ()
    """Each body that its handler may return after it goes on with a run, if all are known."""

    @property
    def thread(self) -> Data | None:
        return self.config.get("thread_id")

    @property
    def commands(self) -> list[Record]:
        return [each for each in options(self.input) if isinstance(each, Record)]

    @property
    def takes_input(self) -> bool:
        return self.verb in ("run", "stream", "batch")

    @property
    def may_be_of_a_subgraph(self) -> bool:
        return bool(self.config.others or self.config.get("checkpoint_ns"))

    @property
    def answers(self) -> tuple[Data, ...]:
        """The resume values that its input may carry."""
        return tuple(
            answer for each in self.commands if (answer := each.fields.get("resume")) is not None
        )


def is_no_map_of_ids(value: Data) -> bool:
    """Whether a resume value is surely a bare answer, not one under its interrupt's id."""
    match value:
        case Open(name=name):
            return name in _SCALAR_TYPES
        case Mapping(entries):
            return any(isinstance(key, str) and not _ID.fullmatch(key) for key, _ in entries)
        case Constant(constant):
            return constant is not None
    return isinstance(value, Items | Text)


class Resume(NamedTuple):
    """An answer is made ready to be sent."""

    where: Where
    framework: str
    situation: Situation
    value: Data
    is_alone: bool
    """Nothing else is sent with it."""
    by_id: tuple[Data, ...] = ()
    """The answers in a dict whose keys are not known, and so most likely the ids of pauses."""
    is_true: bool = False
    """The code has found the value to be true, on every way to here."""
    blanks: frozenset[tuple[Hashable, str | None]] = frozenset()
    """Each entry that a client may leave out unchecked, with what it then is."""
    unused_thread: Data | None = None
    """The thread on which it goes straight to a server, if no earlier call was given that."""
    checks: tuple[tuple[Origin, Use], ...] = ()
    """How what it is made from has been compared or matched on the way here."""


class ReplyAsInput(NamedTuple):
    """A server's client sends as a run's input what should answer a pause."""

    where: Where
    paused_at: Location | None
    """The call whose result has just been found to hold a pause. None if the input is a resume."""


class PauseAwaited(NamedTuple):
    """An application has a handler for a pause's exception."""

    where: Where


class ThreadReadBack(NamedTuple):
    """A thread's id is taken out of a config that the framework has made."""

    where: Where


class PendingWritesRead(NamedTuple):
    """The part of a checkpoint that holds its pauses is read straight from a saver."""

    where: Where


class Arm(NamedTuple):
    """One of several awaitables or threads that run at once."""

    runs: tuple[int, ...]
    pause: Witness | None
    """Its first own one."""


class Overlap(NamedTuple):
    where: Where
    framework: str
    arms: tuple[Arm, ...]
