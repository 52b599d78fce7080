"""Finds what keeps an effect from happening a second time."""

from collections.abc import Sequence

from wflint.effects import effect_of
from wflint.evaluate.asides import aside
from wflint.evaluate.exceptions import caught_by
from wflint.evaluate.happenings import Growth, OutsideCall
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.lasting import is_left_by_an_earlier_call
from wflint.evaluate.paths import Assumption
from wflint.evaluate.places import Enclosure
from wflint.evaluate.sources import Reading
from wflint.evaluate.values import External
from wflint.source import syntax

_COUNTS_OF_ROWS = (".modified_count", ".rowcount", ".upserted_id")
_DUPLICATES = ("DuplicateKeyError", "IntegrityError", "UniqueViolation", "UniqueViolationError")


def tests_before(moment: Moment, happening: OutsideCall | Growth) -> list[Assumption]:
    """The branches that it stands in, and the early exits that were not taken."""
    exits = (each for exits, count in moment.exits for each in exits[:count] if each.assumptions)
    passed = [(last := each.assumptions[-1])._replace(holds=not last.holds) for each in exits]
    return [*happening.place.circumstances.assumptions, *passed]


def is_guarded(vm: Interpreter, tests: Sequence[Assumption], around: Sequence[Enclosure]) -> bool:
    return any(_is_not_recorded(vm, each) or _is_first(each) for each in tests) or any(
        _expects_a_duplicate(vm, each) for each in around
    )


def keys_found_unset(tests: Sequence[Assumption]) -> frozenset[str]:
    """Of what a caller gives, such as the state or the config."""
    accesses = (each.tested.access for each in tests if each.tested and _finds_nothing(each))
    return frozenset(
        str(each.steps[-1]) for each in accesses if each and each.source and each.steps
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


def _expects_a_duplicate(vm: Interpreter, enclosure: Enclosure) -> bool:
    """A unique key refuses the second write."""
    for handler in enclosure.node.handlers if isinstance(enclosure.node, syntax.Try) else ():
        with aside(vm, handler.at):
            classes = caught_by(vm, handler, enclosure.scope)
        if any(isinstance(each, External) and each.name.endswith(_DUPLICATES) for each in classes):
            return True
    return False
