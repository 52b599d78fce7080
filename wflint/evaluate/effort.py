"""What all the roots of one file may take together, and have taken."""

from pathlib import Path
from typing import NamedTuple

from wflint.facts.values import is_a_test_file


class Allowance(NamedTuple):
    """What one evaluation of a file may take. Past each amount, it goes on with less."""

    for_a_function: int
    for_all_functions: int
    for_a_start_up: int
    for_far_calls: int
    for_detours_elsewhere: int
    for_a_steps_detours_elsewhere: int
    for_a_roots_replays: int
    for_far_replays: int
    calls_before_frugality: int
    starts_up_when_frugal: bool


_OF_A_FILE = Allowance(
    for_a_function=40_000,
    for_all_functions=150_000,
    for_a_start_up=40_000,
    for_far_calls=100_000,
    for_detours_elsewhere=20_000,
    for_a_steps_detours_elsewhere=20_000,
    for_a_roots_replays=400_000,
    for_far_replays=100_000,
    calls_before_frugality=400,
    starts_up_when_frugal=True,
)
# In a large project, dozens of files would each run most of the application.
_OF_A_MAKER_AMONG_MANY = _OF_A_FILE._replace(
    for_a_start_up=10_000, for_far_calls=25_000, for_detours_elsewhere=5_000
)
_OF_ONE_OF_MANY = _OF_A_MAKER_AMONG_MANY._replace(calls_before_frugality=40)
# Tests are most of a large project's roots, and what they call is checked from its own.
_OF_A_TEST_FILE = Allowance(
    for_a_function=8_000,
    for_all_functions=30_000,
    for_a_start_up=10_000,
    for_far_calls=5_000,
    for_detours_elsewhere=300,
    for_a_steps_detours_elsewhere=300,
    for_a_roots_replays=20_000,
    for_far_replays=20_000,
    calls_before_frugality=12,
    starts_up_when_frugal=False,
)


class Effort:
    """Its pairs are for work outside a workflow's steps, and for work in them."""

    def __init__(self, path: Path, *, is_one_of_many: bool) -> None:
        of_a_file = _OF_ONE_OF_MANY if is_one_of_many else _OF_A_FILE
        self.allowance = _OF_A_TEST_FILE if is_a_test_file(path) else of_a_file
        self.in_functions = 0
        self.in_far_calls = 0
        """The work in other files' functions that reach a workflow."""
        self.in_detours_elsewhere = [0, 0]
        """The work in those that reach none."""
        self.calls_elsewhere = [0, 0]
        """How many calls of either there were."""

    def note_a_root_name(self) -> None:
        """No other file shows the workflows that this one makes, so it must see their parts."""
        if self.allowance is _OF_ONE_OF_MANY:
            self.allowance = _OF_A_MAKER_AMONG_MANY

    def for_the_next_function(self) -> int:
        times_over = min(2, self.in_functions // self.allowance.for_all_functions)
        return self.allowance.for_a_function >> (3 * times_over)

    def is_past_its_far_calls(self) -> bool:
        return self.in_far_calls > self.allowance.for_far_calls

    def is_past_its_detours(self, *, is_hosted: bool) -> bool:
        allowed = self.allowance.for_detours_elsewhere, self.allowance.for_a_steps_detours_elsewhere
        return self.in_detours_elsewhere[is_hosted] > allowed[is_hosted]

    def is_past_its_calls(self, *, is_hosted: bool) -> bool:
        return self.calls_elsewhere[is_hosted] > self.allowance.calls_before_frugality
