"""Finds what keeps an effect from happening a second time."""

import itertools
from collections.abc import Iterable, Sequence

from wflint.effects import effect_of
from wflint.evaluate.asides import aside
from wflint.evaluate.conditions import as_test
from wflint.evaluate.containers import look_ups_behind
from wflint.evaluate.exceptions import caught_by
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.lasting import is_left_by_an_earlier_call
from wflint.evaluate.paths import Assumption
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.sources import PARAMETER, Reading
from wflint.evaluate.values import Choice, External, Gap, Split, Test, Unknown, alternatives
from wflint.source import syntax

_MAX_TESTS = 100
_COUNTS_OF_ROWS = (".modified_count", ".rowcount", ".upserted_id")
_DUPLICATES = ("DuplicateKeyError", "IntegrityError", "UniqueViolation", "UniqueViolationError")


def tests_before(moment: Moment, place: Place) -> list[Assumption]:
    """The branches that it stands in, and the early exits that were not taken."""
    exits = (each for exits, count in moment.exits for each in exits[:count] if each.assumptions)
    passed = [(last := each.assumptions[-1])._replace(holds=not last.holds) for each in exits]
    return [*place.circumstances.assumptions, *passed]


def with_their_parts(tests: Iterable[Assumption]) -> list[Assumption]:
    """Where `a and b` is true, so is each of the two. Where `a or b` is false, so is each."""
    found = list(tests)
    for each in itertools.islice(found, _MAX_TESTS):
        whole = each.tested
        if isinstance(whole, Choice) and whole.condition and each.test == Test(whole.symbol):
            second, cut_short = whole.holds if each.holds else reversed(whole.holds)
            if cut_short is whole.condition or cut_short is (not each.holds):
                parts = (part for part in (whole.condition, second) if isinstance(part, Unknown))
                found += (_assumed(part, each.holds) for part in parts)
    return found


def _assumed(condition: Unknown, holds: bool) -> Assumption:
    test, negated = as_test(condition)
    cause = Split(condition.at, condition.why, hash(test))
    cause.condition, cause.influences = condition, condition.influences
    return Assumption(test, holds != negated, cause, is_compound=True)


def is_guarded(vm: Interpreter, tests: Sequence[Assumption], around: Sequence[Enclosure]) -> bool:
    """A unique key refuses a second write, so code that expects that is guarded too."""
    return any(_is_not_recorded(vm, each) or _is_first(each) for each in tests) or any(
        expects(vm, each, *_DUPLICATES) for each in around
    )


def keys_found_unset(tests: Sequence[Assumption]) -> frozenset[str]:
    """Of what a caller gives, such as the state or the config."""
    accesses = (each.tested.access for each in tests if each.tested and _finds_nothing(each))
    return frozenset(
        str(each.steps[-1]) for each in accesses if each and each.source and each.steps
    )


def keys_tested(tests: Sequence[Assumption]) -> frozenset[str]:
    """Of what a framework gives beside the state, such as the config or the context."""
    tested = (option for each in tests for option in alternatives(each.tested))
    accesses = (each.access for each in tested if isinstance(each, Unknown))
    given = (each for each in accesses if each and each.source and each.source.kind == PARAMETER)
    return frozenset(str(each.steps[-1]) for each in given if each.steps)


def needs_an_entry(vm: Interpreter, tests: Sequence[Assumption]) -> bool:
    """One of them passes only once something is put in a container that source leaves empty."""
    found = (each for each in tests if each.test.operator == "truth" and each.holds)
    look_ups = (pair for each in found for pair in look_ups_behind(vm, each.cause.influences))
    return any(
        all(isinstance(each, Gap) and not each.holds for each in container.parts())
        for container, _ in look_ups
        if isinstance(container, Model)
    )


def _is_first(assumption: Assumption) -> bool:
    """It hangs on what a write that replaces reports, such as whether it made the record."""
    name = assumption.tested.qualified_name if assumption.tested else ""
    return name.endswith(_COUNTS_OF_ROWS) or effect_of(name.rpartition("()")[0]).kind == "overwrite"


def _is_not_recorded(vm: Interpreter, assumption: Assumption) -> bool:
    readings = (each for each in assumption.cause.influences if isinstance(each, Reading))
    is_looked_up = any(each.kind not in ("model", "clock", "chance") for each in readings)
    return _finds_nothing(assumption) and (
        is_looked_up or is_left_by_an_earlier_call(vm, assumption.tested)
    )


def _finds_nothing(assumption: Assumption) -> bool:
    test, holds = assumption.test, assumption.holds
    if test.operator == "in":
        return holds != any(test.constants) and not (holds is False and 200 in test.constants)
    return test.operator == "truth" and not holds


def expects(vm: Interpreter, enclosure: Enclosure, *errors: str) -> bool:
    """Whether it is a `try` with a clause that names one of these classes."""
    for handler in enclosure.node.handlers if isinstance(enclosure.node, syntax.Try) else ():
        with aside(vm, handler.at):
            classes = caught_by(vm, handler, enclosure.scope)
        if any(isinstance(each, External) and each.name.endswith(errors) for each in classes):
            return True
    return False
