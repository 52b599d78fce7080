"""Hands fully known data to Python's own pure operations, within limits on size."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from wflint.evaluate.budget import MAX_INTEGER_BITS, MAX_ITEMS, MAX_TEXT
from wflint.evaluate.containers import Dict, List, unknowns_in
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.reachable import reached_from
from wflint.evaluate.sources import shows_the_seconds, without_times
from wflint.evaluate.uses import is_of_an_answer
from wflint.evaluate.values import SCALARS, Constant, Unknown, Value
from wflint.source.file import Site

TOO_LARGE = "is too large to work out"
_KEEP_THE_SECONDS = frozenset({"add", "float", "int", "multiply", "round", "str"})


class NotPlain(Exception):
    """A value holds something other than known data, or too much of it."""

    def __init__(self, culprit: Value) -> None:
        self.culprit = culprit


class TooLarge(Exception):
    """An operation would give a result past the limits."""


def to_python(vm: Interpreter, value: Value) -> Any:
    """Raises `NotPlain`."""
    room = 2 * MAX_ITEMS

    def convert(value: Value, depth: int) -> Any:
        nonlocal room
        room -= 1 + (len(value) // 10 if isinstance(value, str | bytes) else 0)
        if room < 0 or depth > 20:
            raise NotPlain(value)
        if isinstance(value, Unknown):
            value = vm.paths.known.refine(value)
        if isinstance(value, (*SCALARS, enum.Enum)):
            return value
        if isinstance(value, tuple):
            return tuple([convert(item, depth + 1) for item in value])
        if isinstance(value, List):
            items = [convert(item, depth + 1) for item in value.items]
            return dict.fromkeys(items).keys() if value.is_set else items
        if isinstance(value, Dict):
            return dict([convert(entry, depth + 1) for entry in value.entries()])
        raise NotPlain(value)

    try:
        return convert(value, 0)
    except TypeError:  # A set of lists, which Python would not have made.
        raise NotPlain(value) from None
    finally:
        vm.budget.spent += (2 * MAX_ITEMS - room) // 4


def to_key(vm: Interpreter, value: Value) -> Value:
    """Constants alone, or in plain tuples. Raises `NotPlain`."""
    key: Value = to_python(vm, value)
    try:
        hash(key)
    except TypeError:
        raise NotPlain(value) from None
    return key


def from_python(vm: Interpreter, value: object) -> Value:
    """Raises `TooLarge`."""
    if isinstance(value, str | bytes):
        vm.budget.spent += len(value) // 100
        require_room(len(value), MAX_TEXT)
    elif isinstance(value, int):
        require_room(value.bit_length(), MAX_INTEGER_BITS)
    elif isinstance(value, tuple | list | set | dict | range):
        require_room(len(value[: MAX_ITEMS + 1] if isinstance(value, range) else value), MAX_ITEMS)
        vm.budget.spent += len(value) // 10
        if isinstance(value, dict):
            return Dict({key: from_python(vm, item) for key, item in value.items()})
        # A set's order changes from process to process, and findings must not.
        ordered = sorted(value, key=repr) if isinstance(value, set) else value
        items = [from_python(vm, item) for item in ordered]
        if isinstance(value, tuple | range):
            return tuple(items)
        return List(items, is_set=isinstance(value, set))
    if not isinstance(value, Constant):
        raise TypeError(f"{type(value).__name__} is not plain data")
    return value


def require_room(size: float, limit: int) -> None:
    if size > limit:
        raise TooLarge


def _keeps_the_seconds(operation: object, operands: Sequence[Value]) -> bool:
    name = getattr(operation, "__name__", "").strip("_")
    if name == "format":
        return any(map(shows_the_seconds, operands))
    shrinks = any(isinstance(each, int | float) and each < 1 for each in operands)
    return not shrinks and name in _KEEP_THE_SECONDS


def compute(
    vm: Interpreter,
    at: Site,
    operation: Callable[..., Any],
    positional: Sequence[Value],
    named: Mapping[str, Value] = {},
) -> Value:
    """Applies a pure operation. With an unknown operand, the result is unknown too."""
    try:
        arguments = [to_python(vm, value) for value in positional]
        keywords = {name: to_python(vm, value) for name, value in named.items()}
    except NotPlain as error:
        operands = (*positional, *named.values())
        if isinstance(error.culprit, Unknown):
            vm.risks += 1
            result = error.culprit.derive((operation, *named), *operands, *unknowns_in(operands))
            if result.sources and not _keeps_the_seconds(operation, operands):
                result.sources = without_times(result.sources)
            return result
        for each in filter(is_of_an_answer, reached_from(operands) if vm.stack.watches else ()):
            vm.note_use(each, "passed", at, "")  # As the fields of a record that is compared.
        return vm.unknown(at, "works on something other than plain data", *operands).as_lost()
    try:
        return from_python(vm, operation(*arguments, **keywords))
    except (TooLarge, MemoryError):
        return vm.unknown(at, TOO_LARGE).as_lost()
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        return vm.fail(type(error), at)
