"""How a choice among values hands an operation on to its alternatives."""

from collections.abc import Callable, Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.cases import note_part, part_of_each, texts_of
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native
from wflint.evaluate.reachable import contents
from wflint.evaluate.values import (
    MISSING,
    Choice,
    Gap,
    Refined,
    Unknown,
    Value,
    alternatives,
    source_of,
)
from wflint.source.file import Site

_OF_TEXTS = frozenset(
    {"casefold", "endswith", "lower", "removeprefix", "replace", "startswith", "strip", "upper"}
)
_OF_DICTS = frozenset({"__setitem__", "pop"})
_MAX_OPTIONS = 24
_MAX_UNKNOWN_OPTIONS = 3


class Pick(Refined):
    """Whether a callee that is one of several is the first of them."""

    __slots__ = ()


def options_of(value: Unknown) -> Sequence[Value]:
    """The alternatives of a choice, if any is worth following. None would only raise."""
    if not isinstance(value, Choice):
        return ()
    options = [each for each in alternatives(value) if each is not None]
    is_worth_it = any(isinstance(each, Model) for each in options) or (
        len(options) <= _MAX_UNKNOWN_OPTIONS and any(map(_is_named, options))
    )
    is_modest = len(options) <= _MAX_OPTIONS and not any(type(each) is Choice for each in options)
    return options if is_worth_it and is_modest else ()


def _is_named(value: Value) -> bool:
    access = value.access if isinstance(value, Unknown) else None
    return bool(access and (access.name or access.source))


def receivers(vm: Interpreter, value: Value, method: str) -> Sequence[Value]:
    """The alternatives of a choice, if the method may be run on them all without a branch."""
    if method in _OF_TEXTS:
        return texts_of(value)
    return _unshared_dicts(vm, value) if method in _OF_DICTS else ()


def _unshared_dicts(vm: Interpreter, value: Value) -> list[Value]:
    """The alternatives of a choice among dicts of the running step that nothing else holds.

    Only the one that is chosen can be seen again, so what is done to it may be done to each.
    """
    options = alternatives(value) if vm.is_hosted and isinstance(value, Choice) else []
    own = [each for each in options if type(each) is Dict and each.born >= vm.stack.root.began]
    if not own or not all(each in (*own, None) or type(each) is Unknown for each in options):
        return []
    variables = (each for frame in vm.stack.frames for each in frame.scope.slots.values())
    held = contents(each for each in variables if type(each) is not Choice)
    return [] if any(each is one for each in held for one in own) else options


def attribute(vm: Interpreter, choice: Choice, name: str, at: Site) -> Value:
    """MISSING if the alternatives are not followed."""
    if receivers(vm, choice, name):
        return Method(Method(Native(name, _call_on_all), name), choice)
    if options := options_of(choice):
        return part_of_each(choice, options, [vm.attribute(e, name, at) for e in options], name)
    return MISSING


def _call_on_all(vm: Interpreter, call: Call, name: str, choice: Choice, *given: Value) -> Value:
    """Some of the alternatives may lack a key that is popped."""
    options = alternatives(choice)
    given += (None,) if name == "pop" and len(given) == 1 else ()
    methods = (vm.attribute(each, name, call.at) for each in options)
    results = [vm.call(each, call.with_arguments(*given)) for each in methods]
    return part_of_each(choice, options, results, name)


def items(vm: Interpreter, choice: Choice, at: Site) -> tuple[Unknown, Gap]:
    """The value that the items are read from, and the items. An empty alternative adds none."""
    options = alternatives(choice)
    listed = {id(each): vm.iterate(each, at) for each in options if isinstance(each, List | tuple)}
    filled = [each for each in options if listed.get(id(each), True)]
    if len(filled) == 1 and type(filled[0]) is Unknown and source_of(filled[0]):
        return filled[0], filled[0].as_gap()
    gap = choice.as_gap()
    gap.holds = [*gap.holds, *(item for each in listed.values() for item in each)]
    return choice, gap


def call_any(vm: Interpreter, choice: Unknown, options: Sequence[Value], call: Call) -> Value:
    ended: list[Value] = []
    results: list[Value] = []

    def call_one(option: Value) -> Value:
        results.append(vm.call(option, call))
        ended.append(option)
        return results[-1]

    result = _branch_among(vm, choice, options, call.at, call_one)
    note_part(choice, ended, results, result)
    return result


def _branch_among(
    vm: Interpreter,
    choice: Unknown,
    options: Sequence[Value],
    at: Site,
    action: Callable[[Value], Value],
) -> Value:
    first, *others = options
    if not others:
        return action(first)
    return vm.paths.branch(
        Pick(choice.derive(len(others))),
        at,
        lambda: action(first),
        lambda: _branch_among(vm, choice, others, at, action),
    )
