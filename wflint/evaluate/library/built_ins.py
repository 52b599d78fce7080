"""Built-ins that work on single values."""

import builtins
import enum
import math
from collections.abc import Callable
from typing import Any

from wflint.evaluate import operators, text
from wflint.evaluate.arguments import Call
from wflint.evaluate.budget import MAX_INTEGER_BITS
from wflint.evaluate.classes import Base, Class, Decorated, Instance, Super, as_shown, class_of
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import CALLEE, DEFINED_CLASS, Closure, Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.modules import Module
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.outside import note_call
from wflint.evaluate.plain import compute, require_room
from wflint.evaluate.reachable import contents, influences_on
from wflint.evaluate.sources import CALL
from wflint.evaluate.statements import set_attribute
from wflint.evaluate.uses import may_hold_an_answer
from wflint.evaluate.values import (
    MISSING,
    Choice,
    External,
    Object,
    Template,
    Unknown,
    Value,
    alternatives,
    first_gap,
    is_same,
)

TABLE = Table({"builtins.object": Base()})

_TYPES = {
    f"builtins.{kind.__name__}": kind
    for kind in (bool, dict, float, frozenset, int, list, set, str, tuple)
}


def pure(name: str, function: Callable[..., Any]) -> Native:
    """A function of plain data that is safe to really call."""

    def handle(vm: Interpreter, call: Call, /, *positional: Value, **named: Value) -> Value:
        if call.more_named:
            return call.more_named.derive(name)
        return compute(vm, call.whole, function, positional, named)

    return Native(name, handle)


def _round(number: Any, ndigits: Any = None) -> Any:
    require_room(abs(ndigits or 0), MAX_INTEGER_BITS)
    return round(number, ndigits)


for _name in ("abs", "bin", "chr", "divmod", "float", "hex", "int", "oct", "ord", "range", "repr"):
    TABLE[f"builtins.{_name}"] = pure(f"builtins.{_name}", getattr(builtins, _name))
for _name in ("ceil", "floor", "isqrt", "log2", "sqrt"):
    TABLE[f"math.{_name}"] = pure(f"math.{_name}", getattr(math, _name))
TABLE["builtins.pow"] = pure("builtins.pow", operators.power)
TABLE["builtins.round"] = pure("builtins.round", _round)


@TABLE.handles("builtins.str")
def _str(vm: Interpreter, call: Call, value: Value = "", /) -> Value:
    made = text.format_value(vm, as_shown(vm, value, call.whole), "s", "", call.whole)
    if isinstance(made, Template) and made is not value and may_hold_an_answer(value):
        made.access = value.access_to("__str__").then(CALL)
    return made


@TABLE.handles("builtins.format")
def _format(vm: Interpreter, call: Call, value: Value, spec: Value = "", /) -> Value:
    return text.format_value(vm, value, None, spec, call.whole)


@TABLE.handles("builtins.bool")
def _bool(vm: Interpreter, call: Call, value: Value = False, /) -> Value:
    return operators.as_boolean(vm.truth(value, call.whole))


@TABLE.handles("builtins.len")
def _len(vm: Interpreter, call: Call, value: Value, /) -> Value:
    if isinstance(value, Instance):
        return vm.call(vm.attribute(value, "__len__", call.at), call.with_arguments())
    if isinstance(value, str | bytes):
        return len(value)
    items = vm.iterate(value, call.whole)
    if first_gap(items):
        gaps = [item for item in items if isinstance(item, Unknown)]
        vm.note_use(gaps[0], "counted", call.whole)
        return gaps[0].derive("len", len(items), *gaps)
    return len(items)


@TABLE.handles("builtins.id", "builtins.hash")
def inspect_only(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> Unknown:
    """Gives something unknown, but leaves its arguments as they are."""
    vm.risks += 1
    result = vm.unknown(call.whole, "is only known when the program runs")
    result.influences = influences_on(*call.values)
    return result


def _outside(vm: Interpreter, call: Call, name: str) -> Unknown:
    result = inspect_only(vm, call)
    note_call(vm, name, call, result)
    return result


@TABLE.handles("builtins.open")
def _open(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> Value:
    return _outside(vm, call, "builtins.open")


@TABLE.handles("builtins.print")
def _print(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> Value:
    for each in contents(values):
        vm.note_use(each, "shown", call.whole, "builtins.print")
    return _outside(vm, call, "builtins.print")


@TABLE.handles("builtins.input")
def _input(vm: Interpreter, call: Call, prompt: Value = "", /) -> Value:
    return _str(vm, call, _outside(vm, call, "builtins.input"))


@TABLE.handles("builtins.callable")
def _callable(vm: Interpreter, call: Call, value: Value, /) -> Value:
    answer = is_callable(value)
    return vm.unknown(call.whole, "may be callable", value) if answer is None else answer


def is_callable(value: Value) -> bool | None:
    """None if that is not known."""
    if isinstance(value, Instance):
        return value.has("__call__")
    if isinstance(value, Closure | Method | Partial | Native | Class):
        return True
    if isinstance(value, Unknown):
        return False if isinstance(value, Template) else None
    return isinstance(value, Model) and type(value).call is not Model.call


@TABLE.handles("builtins.isinstance")
def _isinstance(vm: Interpreter, call: Call, value: Value, kinds: Value, /) -> Value:
    candidates = kinds if isinstance(kinds, tuple) else (kinds,)
    vm.note_use(value, "compared", call.whole)
    for kind in candidates:
        operators.note_match(vm, value, kind, call.whole)
        if isinstance(kind, Native):
            vm.note_use(value, "matched", call.whole, kind.name)
    answers = [_is_instance(vm.paths.known.refine(value), kind) for kind in candidates]
    if True in answers or None not in answers:
        return True in answers
    source = value if isinstance(value, Unknown) else vm.unknown(call.whole, "is not followed")
    answer = source.derive("isinstance", *candidates)
    if isinstance(value, Choice):
        vm.memo.setdefault((_isinstance, value.symbol), {})[candidates] = answer
    return operators.as_boolean(answer)


class ClassOf(Model):
    """The class of a value, of which only that is known."""

    __slots__ = ("instance",)

    def __init__(self, instance: Value) -> None:
        self.instance = instance


@TABLE.handles("builtins.issubclass")
def _issubclass(vm: Interpreter, call: Call, cls: Value, kinds: Value, /) -> Value:
    if isinstance(cls, ClassOf):
        return _isinstance(vm, call, cls.instance, kinds)
    return vm.call_unknown(External(call.at, "builtins.issubclass"), call)


def narrowed_by_class(vm: Interpreter, choice: Choice) -> list[Value]:
    """The alternatives that the `isinstance` tests on the way here leave possible."""
    possible = alternatives(choice)
    for kinds, answer in vm.memo.get((_isinstance, choice.symbol), {}).items():
        if (holds := vm.paths.decide(answer)) is not None:
            answers = [(each, {_is_instance(each, kind) for kind in kinds}) for each in possible]
            possible = [e for e, of in answers if (of != {False} if holds else True not in of)]
    return possible


def _is_instance(value: Value, kind: Value) -> bool | None:
    if isinstance(value, Unknown) and not isinstance(value, Template):
        return None
    if isinstance(value, Model) and (answer := value.is_instance(kind)) is not None:
        return answer
    cls = class_of(value)
    if isinstance(kind, Class):
        return cls is not None and kind in cls.ancestors
    if isinstance(value, Model) and any(is_same(kind, each) for each in value.classes):
        return True
    if not isinstance(kind, Native) or (cls is not None and cls.has_unknown_base):
        return None
    if kind.name not in _TYPES:
        return False if kind.is_class else None
    if isinstance(value, List) and value.is_set:
        return None if "set" in kind.name else False
    actual = {List: list, Dict: dict, Template: str}.get(type(value), type(value))
    return issubclass(actual, _TYPES[kind.name])


@TABLE.handles("builtins.getattr")
def _getattr(
    vm: Interpreter, call: Call, owner: Value, name: Value, default: Value = MISSING, /
) -> Value:
    name = vm.paths.known.refine(name)
    if not isinstance(name, str):
        return vm.unknown(call.whole, "reads an attribute that is not known", owner, name)
    if default is not MISSING:
        _note_sought(vm, owner, name, call)
        if _has(vm, owner, name) is False:
            return default
    return vm.attribute(owner, name, call.whole)


@TABLE.handles("builtins.hasattr")
def _hasattr(vm: Interpreter, call: Call, owner: Value, name: Value, /) -> Value:
    _note_sought(vm, owner, name, call)
    answer = _has(vm, owner, name) if isinstance(name, str) else None
    return vm.unknown(call.whole, "is not followed", owner, name) if answer is None else answer


def _note_sought(vm: Interpreter, owner: Value, name: Value, call: Call) -> None:
    if isinstance(owner, Unknown) and isinstance(name, str):
        parts = [each.part(name) for each in alternatives(owner) if isinstance(each, Unknown)]
        vm.note_uses(parts or [owner.part(name)], "sought", call.whole, name, is_attribute=True)


def _has(vm: Interpreter, owner: Value, name: str) -> bool | None:
    if isinstance(owner, Module) and (scope := owner.load(vm)) and name in scope.slots:
        return None if isinstance(scope.slots[name], Unknown) else True
    if isinstance(owner, Instance):
        return owner.has(name)
    return None if isinstance(owner, Object | tuple | enum.Enum) else hasattr(owner, name)


@TABLE.handles("builtins.setattr")
def _setattr(vm: Interpreter, call: Call, owner: Value, name: Value, value: Value, /) -> None:
    if isinstance(name, str):
        set_attribute(vm, owner, name, value, call.whole)
    else:
        vm.call_unknown(None, call)


@TABLE.handles("builtins.globals", "builtins.exec")
def _variables(vm: Interpreter, call: Call, /, *values: Value) -> Value:
    """Whoever holds the variables may rebind any constant among them."""
    result = vm.call_unknown(External(call.at, "builtins.exec") if values else None, call)
    if vm.scope:
        module = vm.scope.module
        for name, value in list(module.slots.items()):
            if isinstance(value, int | str) and not name.startswith("__"):
                vm.heap.write(module, name, result.derive(name))
    return result


@TABLE.handles("builtins.super")
def _super(vm: Interpreter, call: Call, cls: Value = None, receiver: Value = None, /) -> Value:
    if cls is None and vm.scope and isinstance(method := vm.scope.find(CALLEE), Closure):
        cls = method.home.slots.get(DEFINED_CLASS)
        receiver = vm.scope.find(method.parameters[0].name) if method.parameters else None
    if isinstance(cls, Class) and isinstance(receiver, Class | Instance):
        return Super(cls, receiver)
    return vm.unknown(call.whole, "is not followed", receiver)


@TABLE.handles("builtins.type")
def _type(vm: Interpreter, call: Call, value: Value, /) -> Value:
    if isinstance(value, Instance):
        return value.cls
    vm.note_use(value, "compared", call.whole)
    kind = vm.unknown(call.whole, "is not followed")
    kind.inherit([value])
    return kind


def _decorator(name: str) -> Native:
    def handle(vm: Interpreter, call: Call, function: Value, /) -> Value:
        return Decorated(name.rpartition(".")[2], function)

    return Native(name, handle)


for _name in (
    "builtins.property",
    "builtins.classmethod",
    "builtins.staticmethod",
    "django.utils.functional.cached_property",
    "functools.cached_property",
):
    TABLE[_name] = _decorator(_name)
