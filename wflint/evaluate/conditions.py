"""What is taken to be true of unknown values, so that two uses of one value agree."""

import functools
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

from wflint.evaluate.cases import still_possible
from wflint.evaluate.heap import Cell, Heap, State
from wflint.evaluate.values import (
    MISSING,
    SCALARS,
    Choice,
    Comparison,
    Gap,
    Object,
    Test,
    Unknown,
    Value,
    alternatives,
    is_same,
)

Answer: TypeAlias = tuple[Test, bool]

ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "LessThan": operator.lt,
    "LessThanEqual": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEqual": operator.ge,
}
_MAX_ANSWERS = 32
# Stand for every true and every false value that no test names.
_OTHERS = (object(), frozenset[None]())


class _Answers(Object):
    """Those about one subject, as the heap keeps them."""

    __slots__ = ("answers",)

    def __init__(self, *answers: Answer) -> None:
        self.answers = answers


def _answers_in(slot: Value) -> tuple[Answer, ...]:
    return slot.answers if isinstance(slot, _Answers) else ()


class Known(Cell):
    """The answers that hold on the current way through the code, by subject."""

    is_bookkeeping = True

    def __init__(self, decisions: Sequence[Answer]) -> None:
        super().__init__({decisions[0][0].subject: _Answers(*decisions)} if decisions else {})

    def assume(self, heap: Heap, test: Test, holds: bool) -> None:
        answers = _answers_in(self.slots.get(test.subject))
        if len(answers) < _MAX_ANSWERS:
            heap.write(self, test.subject, _Answers(*answers, (test, holds)))

    def assume_with_its_causes(self, heap: Heap, condition: Unknown) -> None:
        """If it tests a flag that branches have set, those that set it otherwise were not taken."""
        test, negated = as_test(condition)
        self.assume(heap, test, not negated)
        flag: Value = condition.of if isinstance(condition, Comparison) else condition
        is_of_the_flag = isinstance(flag, Choice) and flag.symbol == test.subject
        while is_of_the_flag and isinstance(flag, Choice) and flag.condition:
            sides = [self.refine(each) for each in flag.holds]
            fits = [not isinstance(e, SCALARS) or _fits(e, [(test, not negated)]) for e in sides]
            # Beside a None that stands for "not yet", what a call gives is taken to be something.
            if all(fits) and any(each is None for each in sides):
                fits = [isinstance(each, SCALARS) for each in sides]
            if fits[0] == fits[1]:
                break
            cause, is_opposite = as_test(flag.condition)
            self.assume(heap, cause, fits[0] != is_opposite)
            flag = flag.holds[fits.index(True)]

    def decide(self, test: Test) -> bool | None:
        """The answer that these force, found by trying each value that could tell."""
        answers = _answers_in(self.slots.get(test.subject))
        if not answers:
            return None
        outcomes = [holds for holds in (True, False) if _can_hold(*answers, (test, holds))]
        return outcomes[0] if len(outcomes) == 1 else None

    def rule_out(self, answers: Sequence[Answer]) -> bool:
        """Whether answers about one subject contradict these."""
        known = _answers_in(self.slots.get(answers[0][0].subject)) if answers else ()
        return bool(known and not _can_hold(*known, *answers))

    def refine(self, value: Value) -> Value:
        """The constant that an unknown value is taken to equal, or else the value itself."""
        while isinstance(value, Choice) and value.condition:
            test, negated = as_test(value.condition)
            holds = self.decide(test)
            if holds is None or (side := value.holds[holds == negated]) is MISSING:
                break
            value = side
        if isinstance(value, Comparison):
            holds = self.decide(value.test)
            return value if holds is None else holds != value.negated
        if isinstance(value, Unknown) and not isinstance(value, Gap):
            for test, holds in _answers_in(self.slots.get(value.symbol)):
                if holds and len(test.constants) == 1:
                    return test.constants[0]
        return value

    def narrowed(self, choice: Choice, way: State | None = None) -> Value:
        """A choice without what tests of it or of its parts rule out, here or on another way."""
        if way and choice.condition:
            test, negated = as_test(choice.condition)
            holds = dict(self._answers(test.subject, way)).get(test)
            if holds is not None and (side := choice.holds[holds == negated]) is not MISSING:
                return self.narrowed(side, way) if type(side) is Choice else side
        if not (tested := self._tests_of(choice, way)):
            return choice
        fits = tested.pop(choice.symbol, None)
        options = still_possible(choice, tested) if tested else alternatives(choice)
        left = [each for each in options if not (fits and isinstance(each, str)) or fits(each)]
        if len(left) in (0, len(alternatives(choice))):
            return choice
        # It keeps its symbol, so that later tests agree with the earlier ones.
        narrower = Choice(choice.at, choice.why, choice.symbol, choice.forks, left)
        narrower.influences, narrower.cases = choice.influences, choice.cases
        return narrower

    def ways_ruled_out(self, choice: Choice) -> list[int]:
        """The positions of the values that it holds and can no longer be."""
        tested = self._tests_of(choice, None)
        left = still_possible(choice, tested) if tested else []
        return [
            way
            for way, held in enumerate(choice.holds if left else ())
            if (options := alternatives(held))
            if not any(is_same(one, other) for one in options for other in left)
        ]

    def _tests_of(self, choice: Choice, way: State | None) -> dict[int, Callable[[Value], bool]]:
        return {
            subject: functools.partial(_fits, answers=answers)
            for subject in choice.cases or (choice.symbol,)
            if (answers := self._answers(subject, way))
        }

    def _answers(self, subject: int, way: State | None) -> tuple[Answer, ...]:
        return _answers_in(way.changes.get((self, subject)) if way else self.slots.get(subject))

    def among(self, value: Unknown) -> tuple[Value, ...]:
        """The only constants that a value can be on this way; empty if they are not known."""
        answers = _answers_in(self.slots.get(value.symbol))
        listed = next((test.constants for test, holds in answers if holds and test.constants), ())
        return tuple(each for each in listed if _fits(each, answers))

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        if any(each is MISSING for each in values):
            return MISSING
        ways = [_answers_in(each) for each in values]
        shared = tuple(answer for answer in ways[0] if all(answer in way for way in ways))
        for test, holds in shared:
            if holds and test.operator == "in":  # Of a few values, those that no way has are out.
                among = test.constants
                left = tuple(each for each in among if any(_fits(each, way) for way in ways))
                is_narrower = len(left) < sum(_fits(each, shared) for each in among)
                narrower = [(test._replace(operand=left), True)] if is_narrower else []
                return _Answers(*shared, *narrower)
        return _Answers(*shared) if shared else MISSING


def as_test(value: Unknown) -> tuple[Test, bool]:
    """The test that gives a value's truth, and whether it is negated."""
    if isinstance(value, Comparison):
        return value.test, value.negated
    return Test(value.symbol), False


@functools.lru_cache(maxsize=4_096)
def _can_hold(*answers: Answer) -> bool:
    return any(
        all(_passes(test, value) is holds for test, holds in answers)
        for value in _telling_values([test for test, _ in answers])
    )


def _fits(value: Value, answers: Sequence[Answer]) -> bool:
    return _can_hold(*answers, (Test(0, "in", (value,)), True))


def _telling_values(tests: Sequence[Test]) -> list[Any]:
    values: list[Any] = list(_OTHERS)
    for test in tests:
        operand: Any = test.operand
        if test.operator == "in":
            values += operand
        elif test.operator in ORDERINGS:
            values += (operand - 1, operand, operand + 1)
    if any(test.operator in ORDERINGS for test in tests):
        numbers = [value for value in (0, *values) if isinstance(value, int | float)]
        return [number + step for number in numbers for step in (-1, 0, 1)]
    return values


def _passes(test: Test, value: Any) -> bool:
    operand: Any = test.operand
    if test.operator == "truth":
        return bool(value)
    return value in operand if test.operator == "in" else ORDERINGS[test.operator](value, operand)
