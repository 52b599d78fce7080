"""Evaluates expressions: one function for each kind of node."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeGuard

from wflint.evaluate import items, lasting, loops, operators, text
from wflint.evaluate.arguments import Call
from wflint.evaluate.budget import MAX_ITEMS
from wflint.evaluate.classes import Class, as_shown
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import YIELDED, Awaitable, Closure, Entrance, awaited, never_run
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.iterators import OnePass
from wflint.evaluate.native import Method, Native
from wflint.evaluate.paths import Suspension
from wflint.evaluate.plain import TOO_LARGE
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import Stream
from wflint.evaluate.types import Form
from wflint.evaluate.uses import is_of_an_answer, may_hold_an_answer
from wflint.evaluate.values import (
    Choice,
    Comparison,
    Gap,
    Slice,
    Test,
    Unknown,
    Value,
    alternatives,
    source_of,
)
from wflint.source import syntax
from wflint.source.file import Site


def _name(vm: Interpreter, node: syntax.Name, scope: Scope) -> Value:
    value = vm.read(scope, node.id, node.at)
    return vm.paths.known.narrowed(value) if type(value) is Choice else value


def _chain(vm: Interpreter, node: syntax.Chain, scope: Scope) -> Value:
    value = follow(vm, vm.evaluate(node.head, scope), node.links, scope)
    return vm.paths.known.narrowed(value) if type(value) is Choice else value


def follow(
    vm: Interpreter,
    value: Value,
    links: Iterable[syntax.Attribute | syntax.Call | syntax.Index],
    scope: Scope,
) -> Value:
    for link in links:
        vm.budget.spent += 1
        if isinstance(link, syntax.Attribute):
            value = vm.attribute(value, link.name, link.at)
        elif isinstance(link, syntax.Call):
            call = make_call(vm, link.callee_at, link.at, link.arguments, scope, value)
            vm.scope = scope
            value = call_and_drop(vm, value, call) if link.is_discarded else vm.call(value, call)
        else:
            value = vm.item(value, vm.evaluate(link.key, scope), link.at)
    return value


def call_and_drop(vm: Interpreter, callee: Value, call: Call) -> Value:
    """Notes what is never run, if nothing awaits or iterates what a call gives.

    A helper that returns a stream or a coroutine may have kept or started it too.
    """
    start, value = len(vm.events), vm.call(callee, call)
    result = value.value if isinstance(value, Awaitable) else value
    source = source_of(result)
    function = callee.function if isinstance(callee, Method) else callee
    if isinstance(function, Closure):
        is_lazy = function.node.is_async or function.node.is_generator
    else:  # An executor runs what it is given, awaited or not.
        is_its_own = source is not None and source.at is call.whole
        is_a_method = isinstance(callee, Method | Choice)
        is_lazy = is_its_own and (
            isinstance(source, Stream) or (is_a_method and result is not value)
        )
    if is_lazy:
        never_run(vm).extend(vm.events[start:])
    return value


def make_call(
    vm: Interpreter,
    at: Site,
    whole: Site,
    arguments: Sequence[syntax.Argument],
    scope: Scope,
    callee: Value = None,
) -> Call:
    positional: list[Value] = []
    named: dict[str, Value] = {}
    sites: dict[Hashable, Site] = {}
    more_named: Unknown | None = None
    for argument in arguments:
        value = vm.evaluate(argument.value, scope)
        if argument.keyword:
            named[argument.keyword], sites[argument.keyword] = value, argument.at
        elif argument.star == "**" and is_of_an_answer(value) and _reads_an_answer(callee):
            more_named = value
        elif argument.star == "**":
            for entry in items.entries_of(vm, value, argument.at):
                key, given = (entry, entry) if isinstance(entry, Gap) else entry
                if isinstance(key, str):
                    named[key], sites[key] = given, argument.at
                else:
                    more_named = vm.unknown(argument.at, "may bring any argument", key, more_named)
        else:
            for each in vm.iterate(value, argument.at) if argument.star else (value,):
                sites[len(positional)] = argument.at
                positional.append(each)
    return Call(at, whole, positional, named, more_named, sites)


def _reads_an_answer(callee: Value) -> bool:
    constructor = callee.lookup("__init__") if isinstance(callee, Class) else None
    return isinstance(constructor, Model) and constructor.reads_an_answer


def _display(vm: Interpreter, node: syntax.Display, scope: Scope) -> Value:
    values: list[Value] = []
    for item in node.items:
        values += _spread(vm, item, node.kind, scope)
        if len(values) > MAX_ITEMS:
            return vm.unknown(node.at, TOO_LARGE)
    return _container(vm, node.kind, values, node.at)


def _spread(vm: Interpreter, item: syntax.Expression, kind: str, scope: Scope) -> Sequence[Value]:
    if not isinstance(item, syntax.Star):
        return (vm.evaluate(item, scope),)
    value = vm.evaluate(item.value, scope)
    return items.entries_of(vm, value, item.at) if kind == "dict" else vm.iterate(value, item.at)


def _container(vm: Interpreter, kind: str, values: list[Value], at: Site) -> Value:
    if kind == "tuple":
        return tuple(values)
    if kind == "dict":
        items.update(vm, result := Dict(at=at), tuple(values), at)
        return result
    return List(operators.distinct(vm, values, at), is_set=True) if kind == "set" else List(values)


def _comprehension(vm: Interpreter, node: syntax.Comprehension, outer: Scope) -> Value:
    scope, collected, entries = Scope(outer), List(), Dict(at=node.at)

    def run_clause(index: int) -> None:
        if index == len(node.clauses):
            made = _spread(vm, node.item, node.kind, scope)
            if node.kind == "dict":  # So that an entry that a filter may leave out keeps its key.
                items.update(vm, entries, tuple(made), node.at)
            else:
                collected.extend(vm, made, node.at)
            return
        clause = node.clauses[index]

        def run_item(item: Value) -> None:
            vm.bind_target(clause.target, item, scope)
            if not (vm.is_hosted and isinstance(item, Unknown)):
                return run_filters(clause.filters, index)
            with vm.inside(node, scope, item=item):  # A pause in it is one of several.
                return run_filters(clause.filters, index)

        loops.for_each(vm, loops.iterable_of(vm, clause, scope), clause.iterable.at, run_item)

    def run_filters(filters: Sequence[syntax.Expression], index: int) -> None:
        if filters:
            vm.branch(filters[0], scope, lambda: run_filters(filters[1:], index), lambda: None)
        else:
            run_clause(index + 1)

    scope.is_comprehension = True
    run_clause(0)
    if node.kind == "dict":
        return entries
    if node.is_generator:
        return OnePass(collected.items)
    return _container(vm, node.kind, collected.items, node.at)


def _text(vm: Interpreter, node: syntax.Text, scope: Scope) -> Value:
    parts = []
    for part in node.parts:
        if isinstance(part, syntax.Field):
            value = vm.evaluate(part.value, scope)
            if part.conversion in (None, "s") and not part.spec:
                value = as_shown(vm, value, part.value.at)
            spec = _text(vm, part.spec, scope) if part.spec else ""
            parts.append(text.format_value(vm, value, part.conversion, spec, part.value.at))
        else:
            parts.append(part)
    return text.concatenate(vm, parts, node.at)


def _short_circuit(vm: Interpreter, node: syntax.ShortCircuit, scope: Scope) -> Value:
    left = vm.evaluate(node.left, scope)
    if node.operator == "or" and (overruled := _overruled(vm, node, left)):
        return overruled
    sides = [lambda: vm.evaluate(node.right, scope), lambda: vm.paths.known.refine(left)]
    if node.operator == "or":
        sides.reverse()
    is_open = isinstance(left, Comparison) and vm.paths.decide(left) is None
    if node.operator == "or" and _is_open_data(left, vm):
        # To fall back on a default is no test yet. One that is made of the result is noted there.
        vm.note_use(left, "read", node.left.at)
        truth: bool | Unknown = left
    else:
        truth = vm.truth(left, node.left.at)
    value = vm.paths.branch(truth, node.left.at, *sides)
    # `x == 1 and True` is the same condition as `x == 1`, not a second one.
    is_left = isinstance(value, Choice) and value.holds[0] is True and value.holds[1] is False
    return left if is_open and is_left else value


def _overruled(vm: Interpreter, node: syntax.ShortCircuit, left: Value) -> Unknown | None:
    """The result of `answer or True`, or of `answer == "yes" or "y"`. No answer makes it false."""
    constant = node.right.value if isinstance(node.right, syntax.Constant) else None
    if isinstance(left, Comparison) and not left.negated:
        left = left.of
    elif constant is not True:
        return None
    if not (constant and isinstance(constant, str | bool) and may_hold_an_answer(left)):
        return None
    vm.note_use(left, "overruled", node.at, constant)
    result = left.derive("or", constant)
    vm.paths.known.assume(vm.heap, Test(result.symbol), True)
    return result


def _is_open_data(value: Value, vm: Interpreter) -> TypeGuard[Unknown]:
    """It is unknown, or is either that or a text that stands in for it."""
    if type(value) is not Choice or vm.paths.known.refine(value) is not value:
        return type(value) is Unknown
    return set(map(type, alternatives(value))) in ({Unknown}, {Unknown, str})


def _conditional(vm: Interpreter, node: syntax.Conditional, scope: Scope) -> Value:
    return vm.branch(
        node.test,
        scope,
        lambda: vm.evaluate(node.then, scope),
        lambda: vm.evaluate(node.otherwise, scope),
    )


def _binary(vm: Interpreter, node: syntax.Binary, scope: Scope) -> Value:
    left, right = vm.evaluate(node.left, scope), vm.evaluate(node.right, scope)
    if node.operator == "BitOr" and _is_a_union((left, right)):
        return Form("Union", (left, right))
    return operators.binary(vm, node.operator, left, right, node.at)


def _is_a_union(operands: tuple[Value, Value]) -> bool:
    are_types = all(isinstance(each, Class | Form | Native | None) for each in operands)
    return are_types and any(isinstance(each, Class | Form) for each in operands)


def _walrus(vm: Interpreter, node: syntax.Walrus, scope: Scope) -> Value:
    value = vm.evaluate(node.value, scope)
    while scope.is_comprehension and scope.parent:
        scope = scope.parent
    vm.bind_target(node.target, value, scope)
    return value


def _yield(vm: Interpreter, node: syntax.Yield, scope: Scope) -> Value:
    """A generator is run to its end at once, and stands for the list of what it yields."""
    values = _spread(vm, node.value, "list", scope)
    vm.stack.yields += 1
    if isinstance(yielded := scope.find(YIELDED), List):
        yielded.extend(vm, values, node.at)
    elif isinstance(yielded, Entrance):
        yielded.enclosures = vm.enclosures[yielded.depth :]
        raise Suspension("return", next(iter(values), None))
    return vm.unknown(node.at, "is sent into a generator")


def _await(vm: Interpreter, node: syntax.Await, scope: Scope) -> Value:
    value = awaited(vm.evaluate(node.value, scope))
    lasting.allow_for_other_tasks(vm, node.at)
    return value


def _unsupported(vm: Interpreter, node: syntax.Unsupported | syntax.Star, scope: Scope) -> Value:
    if isinstance(node, syntax.Unsupported) and node.hides_a_call:
        vm.note_limit(node.at, "is too large or too unusual to parse")
    return vm.unknown(node.at, "is syntax that is not followed")


EVALUATORS: dict[type, Callable[[Interpreter, Any, Scope], Value]] = {
    syntax.Constant: lambda vm, node, scope: node.value,
    syntax.Name: _name,
    syntax.Chain: _chain,
    syntax.Slice: lambda vm, node, scope: Slice(
        *[vm.evaluate(each, scope) for each in node.bounds]
    ),
    syntax.Display: _display,
    syntax.Comprehension: _comprehension,
    syntax.Text: _text,
    syntax.Unary: lambda vm, node, scope: operators.unary(
        vm, node.operator, vm.evaluate(node.operand, scope), node.at
    ),
    syntax.Binary: _binary,
    syntax.ShortCircuit: _short_circuit,
    syntax.Conditional: _conditional,
    syntax.Walrus: _walrus,
    syntax.Await: _await,
    syntax.Yield: _yield,
    syntax.Function: Closure,
    syntax.Star: _unsupported,
    syntax.Unsupported: _unsupported,
}
