"""What all the roots of one file may take together, and have taken."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from wflint.evaluate.budget import MAX_WORK
from wflint.evaluate.state import Root
from wflint.facts.values import is_a_test_file

Detours: TypeAlias = Literal["own", "elsewhere", "of steps"]
"""Into the evaluated file's functions, into other files', or from a step into other files'."""

# A handler or a loop's body is tried for what it does with a pause. One that retries a run would
# otherwise go through the whole application again.
_FOR_A_BLOCK = 10_000
# Where many handlers write to one global, each of them is run as if it were start-up code.
_FOR_ALL_START_UPS = 60_000


class Allowance(NamedTuple):
    """What one evaluation of a file may take. Past each amount, it goes on with less."""

    for_a_function: int
    for_all_functions: int
    for_a_start_up: int
    for_far_calls: int
    for_detours: Mapping[Detours, int]
    scale_of_a_step: int
    """A node or a tool that reaches no workflow may take this many times a detour's work."""
    for_a_roots_replays: int
    for_far_replays: int
    calls_before_frugality: int
    starts_up_when_frugal: bool


_OF_A_FILE = Allowance(
    for_a_function=40_000,
    for_all_functions=150_000,
    for_a_start_up=40_000,
    for_far_calls=100_000,
    for_detours={"own": 40_000, "elsewhere": 20_000, "of steps": 100_000},
    scale_of_a_step=12,
    for_a_roots_replays=400_000,
    for_far_replays=100_000,
    calls_before_frugality=400,
    starts_up_when_frugal=True,
)
# In a large project, dozens of files would each run most of the application.
_OF_A_MAKER_AMONG_MANY = _OF_A_FILE._replace(
    for_a_start_up=10_000,
    for_far_calls=25_000,
    for_detours={"own": 20_000, "elsewhere": 5_000, "of steps": 20_000},
    scale_of_a_step=4,
)
_OF_ONE_OF_MANY = _OF_A_MAKER_AMONG_MANY._replace(calls_before_frugality=40)
# Tests are most of a large project's roots, and what they call is checked from its own.
_OF_A_TEST_FILE = Allowance(
    for_a_function=8_000,
    for_all_functions=30_000,
    for_a_start_up=10_000,
    for_far_calls=5_000,
    for_detours={"own": 5_000, "elsewhere": 300, "of steps": 300},
    scale_of_a_step=4,
    for_a_roots_replays=20_000,
    for_far_replays=20_000,
    calls_before_frugality=12,
    starts_up_when_frugal=False,
)


class Effort:
    def __init__(self, path: Path, *, is_one_of_many: bool) -> None:
        of_a_file = _OF_ONE_OF_MANY if is_one_of_many else _OF_A_FILE
        self.allowance = _OF_A_TEST_FILE if is_a_test_file(path) else of_a_file
        self._in_functions = Counter[bool]()
        """Steps count apart, so that a file's handlers leave enough for a node that pauses."""
        self._in_start_ups = 0
        self.in_far_calls = 0
        """The work in other files' functions that reach a workflow."""
        self.in_detours = Counter[Detours]()
        self.calls_elsewhere = [0, 0]
        """How many calls of other files' functions there were: outside steps, and in them."""

    def note_a_root_name(self) -> None:
        """No other file shows the workflows that this one makes, so it must see their parts."""
        if self.allowance is _OF_ONE_OF_MANY:
            self.allowance = _OF_A_MAKER_AMONG_MANY

    def note_ended(self, root: Root, work: int) -> None:
        self._in_functions[root.is_hosted] += work if root.function else 0
        self._in_start_ups += work if root.depth else 0

    def for_the_next(self, root: Root) -> int:
        if not root.function:
            return _FOR_A_BLOCK if root.is_hosted else MAX_WORK
        if root.depth:
            return self.allowance.for_a_start_up >> (3 * (self._in_start_ups > _FOR_ALL_START_UPS))
        times_over = min(2, self._in_functions[root.is_hosted] // self.allowance.for_all_functions)
        return self.allowance.for_a_function >> (3 * times_over)

    def is_past_its_far_calls(self) -> bool:
        return self.in_far_calls > self.allowance.for_far_calls

    def is_past_its_detours(self, kind: Detours) -> bool:
        return self.in_detours[kind] > self.allowance.for_detours[kind]

    def is_past_its_calls(self, *, is_hosted: bool) -> bool:
        return self.calls_elsewhere[is_hosted] > self.allowance.calls_before_frugality
