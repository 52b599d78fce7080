"""Loops. Known ones are unrolled; of an unknown one, a single round stands for all."""

import functools
from collections.abc import Callable

from wflint.evaluate.containers import List, gap_for
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Assumption, Jump
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import ANY_ITEM, CALL, Stream
from wflint.evaluate.uses import is_of_a_stream
from wflint.evaluate.values import Choice, Gap, Test, Unknown, Value, alternatives, join
from wflint.source import syntax
from wflint.source.file import Site

_TOO_LONG = "takes too much work to unroll"
# Each exit that is set aside is merged later, so a loop that keeps adding them is cut short.
_MAX_EXITS = 16
# A `while True` that deals with the world outside is a server's or a chat's, and never ends.
_MAX_RISKY_ROUNDS = 3


def for_each(
    vm: Interpreter, iterable: Value, at: Site, run_item: Callable[[Value], Value]
) -> None:
    items = vm.iterate(iterable, at)
    if streams := _streams_among(iterable):
        run_item = functools.partial(_run_item_of_any, run_item, streams)
    limit = vm.budget.share()
    exits = _exits_set_aside(vm)
    try:
        for position, item in enumerate(items):
            vm.budget.spent += 1
            if isinstance(item, Gap):
                _some_rounds(vm, item, at, run_item)
            elif vm.budget.is_spent or _exits_set_aside(vm) > exits + _MAX_EXITS:
                _some_rounds(vm, gap_for(items[position:], vm.unknown(at, _TOO_LONG)), at, run_item)
                return
            else:
                run_item(item)
        # Python goes on to the items that a loop adds to its own list.
        if isinstance(iterable, List) and (added := iterable.items[len(items) :]):
            cause = vm.unknown(at, "grows while it is looped over").as_lost()
            _some_rounds(vm, gap_for(added, cause), at, run_item)
    finally:
        vm.budget.restore(limit)
        source, _, steps = (isinstance(iterable, Unknown) and iterable.access) or (None, "", ())
        if isinstance(source, Stream) and not steps:
            source.uses_in_the_loop = len(source.uses)


def _streams_among(iterable: Value) -> list[Unknown]:
    """The alternatives of a choice, if each of them is a stream whose uses are noted."""
    options = alternatives(iterable) if isinstance(iterable, Choice) else []
    streams = [each for each in options if is_of_a_stream(each)]
    return streams if len(streams) == len(options) else []


def _run_item_of_any(
    run_item: Callable[[Value], Value], streams: list[Unknown], item: Value
) -> Value:
    assert isinstance(item, Unknown)
    chunks = [stream.derive("chunk", item) for stream in streams]
    for chunk, stream in zip(chunks, streams, strict=True):
        chunk.access = stream.access_to(ANY_ITEM)
    return run_item(join(chunks, item))


def iterable_of(vm: Interpreter, loop: syntax.For | syntax.Clause, scope: Scope) -> Value:
    iterable = vm.evaluate(loop.iterable, scope)
    if isinstance(iterable, Unknown) and iterable.access:
        source, _, steps = iterable.access
        if isinstance(source, Stream) and steps[-2:] in ((), ("items", CALL)):
            source.loops[steps, loop.iterable.at] = loop, scope
    return iterable


def run_for(vm: Interpreter, node: syntax.For, scope: Scope) -> None:
    def run_item(item: Value) -> None:
        vm.bind_target(node.target, item, scope)
        _run_round(vm, node, scope, item)

    def run_loop() -> None:
        for_each(vm, iterable_of(vm, node, scope), node.iterable.at, run_item)
        vm.execute(node.otherwise, scope)

    vm.paths.landing("break", run_loop)


def run_while(vm: Interpreter, node: syntax.While, scope: Scope) -> None:
    at = node.test.at

    def run_loop() -> None:
        exits, risky_rounds = _exits_set_aside(vm), 0
        while (goes_on := vm.decide(vm.evaluate(node.test, scope), at)) is True:
            is_endless = (
                isinstance(node.test, syntax.Constant) and risky_rounds >= _MAX_RISKY_ROUNDS
            )
            if vm.budget.is_spent or is_endless or _exits_set_aside(vm) > exits + 1:
                goes_on = vm.unknown(at, _TOO_LONG)
                break
            risks = vm.risks
            _run_round(vm, node, scope)
            risky_rounds += vm.risks > risks
        if isinstance(goes_on, Unknown):
            _some_rounds(vm, goes_on, at, _while_rounds(vm, node, scope, goes_on))
        vm.execute(node.otherwise, scope)

    limit = vm.budget.share()
    try:
        vm.paths.landing("break", run_loop)
    finally:
        vm.budget.restore(limit)


def _while_rounds(
    vm: Interpreter, node: syntax.While, scope: Scope, goes_on: Unknown
) -> Callable[[Value], None]:
    """The first round knows that the condition held, and a later one tests it again."""
    untested = [goes_on]

    def run_if(condition: bool | Unknown, item: Value = None) -> None:
        if isinstance(condition, Unknown):
            vm.paths.known.assume_with_its_causes(vm.heap, condition)
        _run_round(vm, node, scope, item)

    def run(_: Value) -> None:
        if untested:
            run_if(untested.pop(), goes_on)
        else:
            again = vm.truth(vm.evaluate(node.test, scope), node.test.at)
            vm.paths.branch(again, node.test.at, lambda: run_if(again), lambda: None)

    return run


def _run_round(
    vm: Interpreter, node: syntax.For | syntax.While, scope: Scope, item: Value = None
) -> None:
    with vm.inside(node, scope, item=item):
        vm.paths.landing("continue", lambda: vm.execute(node.body, scope))


def _exits_set_aside(vm: Interpreter) -> int:
    return sum(len(landing.exits) for landing in vm.paths.landings if landing.kind != "raise")


def _some_rounds(
    vm: Interpreter, rest: Unknown, at: Site, run_item: Callable[[Value], Value]
) -> None:
    """Runs one round as if it were certain, then allows for there being more, or none."""
    item = vm.unknown(rest.at, rest.why, rest)
    item.access = rest.access
    paths = vm.paths

    def run_round() -> None:
        mark, carried_over = paths.heap.mark(), vm.carried_over
        try:
            run_item(item)
            # What is decided about one item says nothing of the others.
            is_affordable = not vm.budget.is_spent  # Nested loops double it.
            if is_affordable and (vm.conditions.decisions or vm.carried_over > carried_over):
                other = item.derive("another")
                other.access = item.access
                paths.branch(other.derive("exists"), at, lambda: run_item(other), lambda: None)
        except Jump as jump:
            # What follows the loop is reached if there are no items.
            jump.assumptions += (Assumption(Test(rest.symbol), True, item, is_compound=False),)
            paths.set_aside(jump)
            paths.heap.roll_back(mark)
        else:
            paths.heap.repeat(mark, item)

    if rest.is_conditional:  # Whether there are items at all hangs on a condition.
        paths.branch(item, at, run_round, lambda: None)
    elif paths.decide(rest) is not False:
        vm.conditions.taken_as_filled[Test(rest.symbol)] = rest
        run_round()
