"""Works out what the loops over a stream's chunks do with the entry of a pause."""

import functools
from collections.abc import Iterator
from typing import TypeAlias

from wflint.evaluate.asides import aside
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Action
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import Source, Steps, Stream
from wflint.evaluate.values import Value
from wflint.facts.values import Use
from wflint.frameworks import describing
from wflint.frameworks.langgraph.misreadings import KEY
from wflint.source import syntax

_Loop: TypeAlias = syntax.For | syntax.Clause

_ENDS_THE_ROUND = "the round has ended"


def entries_without_the_pause(vm: Interpreter, stream: Source) -> set[Steps]:
    """The steps to each `items()` of which no loop does anything with the pause's entry."""
    loops = stream.loops.items() if isinstance(stream, Stream) else ()
    outcomes = [(steps, _passes_over_it(vm, *loop)) for (steps, _), loop in loops]
    return {steps for steps, _ in outcomes if (steps, False) not in outcomes}


def uses_of_the_entry(vm: Interpreter, stream: Source) -> Iterator[Use]:
    """What the loops that do not pass over it do with the list of pauses."""
    for (_, at), (loop, scope) in list(stream.loops.items()) if isinstance(stream, Stream) else ():
        key = uses_of_the_entry, at
        if key not in vm.memo:
            pauses = Source("pause", at)
            entry = vm.tracked(pauses, "is a list of pauses")
            _try_a_round(vm, loop, scope, entry)
            vm.memo[key] = describing.uses(pauses)
        yield from vm.memo[key]


def _passes_over_it(vm: Interpreter, loop: _Loop, scope: Scope) -> bool:
    key = _passes_over_it, loop.iterable.at
    if key not in vm.memo:
        pause = vm.tracked(Source("pause", loop.iterable.at), "is a pause")
        vm.memo[key] = _try_a_round(vm, loop, scope, (pause,))
    return bool(vm.memo[key])


def _try_a_round(vm: Interpreter, loop: _Loop, scope: Scope, pauses: Value) -> bool:
    with aside(vm, loop.iterable.at):
        return vm.try_out(lambda: _leaves_no_trace(vm, loop, scope, pauses)) is True


def _leaves_no_trace(vm: Interpreter, loop: _Loop, scope: Scope, pauses: Value) -> bool:
    """Runs one round with the entry of a pause. A line in a log reaches no client."""
    vm.bind_target(loop.target, (KEY, pauses), scope)
    if isinstance(loop, syntax.Clause):
        return any(vm.truth(vm.evaluate(each, scope), each.at) is False for each in loop.filters)

    def run_round() -> Value:
        vm.paths.landing("continue", lambda: vm.execute(loop.body, scope))
        return _ENDS_THE_ROUND

    run: Action = run_round
    for kind in ("break", "return", "raise"):
        run = functools.partial(vm.paths.landing, kind, run)
    mark, vm.stack.changes = vm.heap.mark(), []
    if run() is not _ENDS_THE_ROUND or vm.stack.yields or vm.stack.changes:
        return False
    happenings = (each.happening for each in vm.paths.history.moments if each.happening)
    return not vm.heap.changed_since(mark) and all(
        isinstance(each, OutsideCall) and each.effect.kind == "log" for each in happenings
    )
