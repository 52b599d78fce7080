"""Arithmetic, comparisons and the joining of containers."""

import enum
import operator
from collections.abc import Callable
from typing import Any

from wflint.evaluate import items, text
from wflint.evaluate.budget import MAX_INTEGER_BITS, MAX_ITEMS, MAX_TEXT
from wflint.evaluate.cases import note_part
from wflint.evaluate.conditions import ORDERINGS, as_test
from wflint.evaluate.containers import Dict, List, gap_for, remembered
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.plain import TOO_LARGE, NotPlain, compute, require_room, to_python
from wflint.evaluate.sources import Supplied
from wflint.evaluate.values import (
    SCALARS,
    Choice,
    Comparison,
    External,
    Gap,
    JoinedPath,
    Object,
    Template,
    Test,
    Unknown,
    Value,
    alternatives,
    is_same,
    source_of,
)
from wflint.source.file import Site

_CONSTANTS = (*SCALARS, enum.Enum)
_OPPOSITES = {"NotEqual": "Equal", "IsNot": "Is", "NotIn": "In"}
_MIRRORED = {
    "LessThan": "GreaterThan",
    "LessThanEqual": "GreaterThanEqual",
    "GreaterThan": "LessThan",
    "GreaterThanEqual": "LessThanEqual",
}


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int):
        require_room((base.bit_length() - 1) * exponent, MAX_INTEGER_BITS)
    return base**exponent


def _multiply(left: Any, right: Any) -> Any:
    for sized, count in ((left, right), (right, left)):
        if isinstance(sized, str | bytes | tuple | list):
            require_room(len(sized) * count, MAX_TEXT)
    return left * right


def _shift(number: Any, bits: Any) -> Any:
    require_room(bits, MAX_INTEGER_BITS)
    return number << bits


def _modulo(left: Any, right: Any) -> Any:
    require_room(isinstance(left, bytes), 0)  # Formats bytes, to any width.
    return left % right


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": _multiply,
    "MatrixMultiply": operator.matmul,
    "Divide": operator.truediv,
    "FloorDivide": operator.floordiv,
    "Modulo": _modulo,
    "Power": power,
    "LeftShift": _shift,
    "RightShift": operator.rshift,
    "BitOr": operator.or_,
    "BitAnd": operator.and_,
    "BitXor": operator.xor,
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
}


def unary(vm: Interpreter, name: str, operand: Value, at: Site) -> Value:
    if name == "not":
        return negate(vm.truth(operand, at))
    return compute(vm, at, _ARITHMETIC[name], (operand,))


def negate(truth: bool | Unknown) -> bool | Unknown:
    if not isinstance(truth, Unknown):
        return not truth
    test, negated = as_test(truth)
    return Comparison(truth, test, not negated)


def as_boolean(truth: bool | Unknown) -> bool | Unknown:
    return Comparison(truth, *as_test(truth)) if isinstance(truth, Unknown) else truth


def binary(vm: Interpreter, name: str, left: Value, right: Value, at: Site) -> Value:
    left, right = vm.paths.known.refine(left), vm.paths.known.refine(right)
    if (relation := _OPPOSITES.get(name, name)) in _OPPOSITES.values():
        if relation == "In":
            holds = _boolean(remembered(vm, right, left, contains(vm, right, left, at), at))
        else:
            holds = equals(vm, left, right, at, by_identity=relation == "Is")
        return negate(holds) if name in _OPPOSITES else holds
    if name in ORDERINGS:
        return _order(vm, name, left, right, at)
    operands = (left, right)
    if name == "Add" and any(map(text.is_text, operands)):
        if all(isinstance(operand, str | Unknown) for operand in operands):
            return text.concatenate(vm, operands, at)
    elif name == "Modulo" and isinstance(left, str):
        return text.fill_percents(vm, left, right, at)
    elif (combined := _combine(vm, name, left, right, at)) is not None:
        return combined
    result = compute(vm, at, _ARITHMETIC[name], operands)
    is_a_path = name == "Divide" and (text.is_text(right) or isinstance(left, JoinedPath))
    return JoinedPath(result, operands) if is_a_path and isinstance(result, Unknown) else result


def _combine(vm: Interpreter, name: str, left: Value, right: Value, at: Site) -> Value:
    """Joins or repeats containers, whatever they hold. None for any other operation."""
    if name == "BitOr" and Dict in (type(left), type(right)):
        merged = Dict()
        items.update(vm, merged, left, at)
        items.update(vm, merged, right, at)
        return merged
    sequence, other = (left, right) if isinstance(left, tuple | List) else (right, left)
    if not isinstance(sequence, tuple | List) or (isinstance(sequence, List) and sequence.is_set):
        return None
    if name == "Add" and isinstance(other, tuple | List | Unknown):
        pattern, times = [*vm.iterate(left, at), *vm.iterate(right, at)], 1
    elif name == "Multiply" and isinstance(other, int):
        pattern, times = [*vm.iterate(sequence, at)], max(other, 0)
    elif name == "Multiply" and isinstance(other, Unknown) and isinstance(sequence, List):
        return List([gap_for(sequence.items, other)])
    else:
        return None
    if max(len(pattern), 1) * times > MAX_ITEMS:
        return vm.unknown(at, TOO_LARGE)
    vm.budget.spent += len(pattern) * times // 20
    return (tuple if isinstance(sequence, tuple) else List)(pattern * times)


def equals(
    vm: Interpreter, left: Value, right: Value, at: Site, *, by_identity: bool = False
) -> bool | Unknown:
    if is_same(left, right) and not isinstance(left, float):
        return True
    note_match(vm, left, right, at)
    note_match(vm, right, left, at)
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Unknown):
            vm.note_use(one, "compared", at, (other,) if isinstance(other, _CONSTANTS) else None)
            return (
                _is_among(one, (other,))
                if isinstance(other, _CONSTANTS)
                else _boolean(one.derive("==", other))
            )
    if by_identity:
        return False
    if any(isinstance(one, _CONSTANTS) for one in (left, right)):
        other = right if isinstance(left, _CONSTANTS) else left
        if not isinstance(other, Object):
            return bool(left == right)
        if isinstance(other, List | Dict) or None in (left, right):
            return False
    return _boolean(compute(vm, at, operator.eq, (left, right)))


def note_match(vm: Interpreter, value: Value, other: Value, at: Site) -> None:
    if isinstance(other, External):
        vm.note_use(value, "matched", at, other.name)


def contains(vm: Interpreter, container: Value, value: Value, at: Site) -> bool | Unknown:
    if isinstance(container, Unknown) and isinstance(value, str):
        for option in alternatives(container):
            if isinstance(option, Unknown):
                vm.note_use(option.part(value), "read", at, value)
                vm.note_use(option.part(value), "sought", at, value)
    if isinstance(container, items.Subscriptable):
        return _boolean(container.contains(vm, value, at))
    if isinstance(container, Template) and isinstance(value, str):
        if any(value in literal for literal in container.literals):
            return True
    elif isinstance(container, Dict) and isinstance(value, _CONSTANTS):
        container.note_read(vm, value, at)
        entry = container.slots.get(value, container.others or container)
        return (
            _boolean(entry.derive("in", value))
            if isinstance(entry, Gap)
            else value in container.slots
        )
    elif isinstance(container, tuple | List | Dict):
        members = vm.iterate(container, at)
        if isinstance(value, Unknown) and all(isinstance(each, _CONSTANTS) for each in members):
            vm.note_use(value, "compared", at, tuple(members))
            return _is_among(value, tuple(members)) if members else False
        vm.budget.spent += len(members) // 4
        if any(isinstance(each, Unknown) for each in members):
            vm.note_use(value, "compared", at)
        answers = [equals(vm, member, value, at) for member in members]
        if any(answer is True for answer in answers):
            return True
        doubts = [answer for answer in answers if isinstance(answer, Unknown)]
        return _boolean(doubts[0].derive("in", *doubts)) if doubts else False
    vm.note_use(value, "compared", at)
    holds = compute(vm, at, operator.contains, (container, value))
    if isinstance(container, Choice) and isinstance(value, str):
        dicts = [each for each in alternatives(container) if isinstance(each, Dict)]
        sure = [each for each in dicts if not isinstance(each.slots.get(value, each.others), Gap)]
        note_part(container, sure, [value in each.slots for each in sure], holds)
    return _boolean(holds)


def _is_among(value: Unknown, constants: tuple[Value, ...]) -> bool | Unknown:
    source = source_of(value)
    if isinstance(source, Supplied) and source.default in constants:
        source.default = None  # Code that looks for it takes it for a placeholder.
    if isinstance(value, Comparison) and constants in ((True,), (False,)):
        return value if constants[0] else negate(value)
    if isinstance(value, Comparison | Template):
        constants = tuple(each for each in constants if _may_equal(value, each))
    return Comparison(value, Test(value.symbol, "in", constants)) if constants else False


def _may_equal(value: Comparison | Template, constant: Value) -> bool:
    if isinstance(value, Comparison):
        return constant in (True, False)
    first, last = value.literals[0], value.literals[-1]
    return isinstance(constant, str) and constant.startswith(first) and constant.endswith(last)


def _order(vm: Interpreter, name: str, left: Value, right: Value, at: Site) -> bool | Unknown:
    for one, ordering, other in ((left, name, right), (right, _MIRRORED[name], left)):
        if isinstance(one, Unknown) and isinstance(other, int | float):
            return Comparison(one, Test(one.symbol, ordering, other))
    if not (isinstance(left, Unknown) or isinstance(right, Unknown)):
        return _boolean(compute(vm, at, ORDERINGS[name], (left, right)))
    # All are put as `<`, so that `a <= b` and `a > b` are one condition.
    operands = (left, right) if name in ("LessThan", "GreaterThanEqual") else (right, left)
    is_less = _boolean(compute(vm, at, operator.lt, operands))
    return negate(is_less) if name.endswith("Equal") else is_less


def _boolean(value: Value) -> bool | Unknown:
    return as_boolean(value) if isinstance(value, Unknown) else bool(value)


def distinct(vm: Interpreter, values: list[Value], at: Site) -> list[Value]:
    """The members of a set made of `values`."""
    members: dict[Any, Value] = {}
    for value in values:
        try:
            members.setdefault(to_python(vm, value), value)
        except (NotPlain, TypeError):
            # It may equal another member, unless it is compared by identity.
            is_unique = isinstance(value, Object) and not isinstance(value, Unknown)
            members[id(value)] = (
                value if is_unique else vm.unknown(at, "is a set of unknowns", value).as_gap()
            )
    return list(members.values())
