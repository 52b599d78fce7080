"""Finds the loops over a stream's chunks that pass over a pause."""

import functools

from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Action
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import Source, Steps, Stream
from wflint.evaluate.state import Root
from wflint.evaluate.values import Value
from wflint.source import syntax

_ENDS_THE_ROUND = "the round has ended"


def entries_without_the_pause(vm: Interpreter, stream: Source) -> set[Steps]:
    """The steps to each `items()` of which no loop does anything with the pause's entry."""
    loops = stream.loops.items() if isinstance(stream, Stream) else ()
    outcomes = [(steps, _passes_over_it(vm, *loop)) for (steps, _), loop in loops]
    return {steps for steps, _ in outcomes if (steps, False) not in outcomes}


def _passes_over_it(vm: Interpreter, loop: syntax.For | syntax.Clause, scope: Scope) -> bool:
    key = _passes_over_it, loop.iterable.at
    if key not in vm.memo:
        events = len(vm.events)
        with vm.afresh(Root(loop.iterable.at, is_hosted=True)):
            vm.memo[key] = vm.try_out(lambda: _leaves_no_trace(vm, loop, scope)) is True
        del vm.events[events:]
    return bool(vm.memo[key])


def _leaves_no_trace(vm: Interpreter, loop: syntax.For | syntax.Clause, scope: Scope) -> bool:
    """Runs one round with the entry of a pause. A line in a log reaches no client."""
    pause = Source("pause", loop.iterable.at)
    vm.bind_target(loop.target, ("__interrupt__", (vm.tracked(pause, "is a pause"),)), scope)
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
