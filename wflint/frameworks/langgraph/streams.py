"""Works out what the loops over a stream's chunks do with the entry of a pause."""

import functools
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from wflint.evaluate import sources
from wflint.evaluate.asides import aside
from wflint.evaluate.containers import Dict
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.paths import Action
from wflint.evaluate.reachable import contents
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import Source, Steps, Stream
from wflint.evaluate.values import Value
from wflint.facts.values import FOR_EACH, Use
from wflint.frameworks import describing
from wflint.frameworks.langgraph.misreadings import KEY
from wflint.source import syntax
from wflint.source.file import Site

_Loop: TypeAlias = syntax.For | syntax.Clause

_ENDS_THE_ROUND = "the round has ended"


def entries_without_the_pause(vm: Interpreter, stream: Source) -> set[Steps]:
    """The steps to each `items()` of which no loop does anything with the pause's entry."""
    loops = _loops_over(stream).items()
    outcomes = [(steps, _passes_over_it(vm, *loop)) for (steps, _), loop in loops if steps]
    return {steps for steps, _ in outcomes if (steps, False) not in outcomes}


def passes_over_the_chunk(vm: Interpreter, stream: Stream) -> bool:
    """A generator's one loop over a stream of updates does nothing with the chunk of a pause."""
    match [each for (steps, _), each in stream.loops.items() if not steps]:
        case [(syntax.For() as loop, scope)] if scope.function and scope.function.is_generator:
            chunk = Dict({KEY: (vm.tracked(Source("pause", loop.at), "is a pause"),)})
            item = ("updates", chunk) if stream.labels else chunk
            names = [each.detail for each in stream.uses if each.kind == "sought"]
            is_read_later = not all(map(_is_yielded, list(stream.uses)[stream.uses_in_the_loop :]))
            idle = [KEY, *contents([item]), *names]
            return not is_read_later and _try_a_round(vm, loop, scope, item, idle)
    return False


def _is_yielded(use: sources.Use) -> bool:
    """It only hands on something that is made of a chunk, and not the last chunk itself."""
    steps = [each for each in use.steps or () if not isinstance(each, int)]
    return FOR_EACH in steps or (use.kind in ("passed", "returned") and len(steps) != 1)


def uses_of_the_entry(vm: Interpreter, stream: Source) -> Iterator[Use]:
    """What the loops that do not pass over it do with the list of pauses."""
    for (steps, at), (loop, scope) in _loops_over(stream).items():
        key = uses_of_the_entry, at
        if steps and key not in vm.memo:
            pauses = Source("pause", at)
            _try_a_round(vm, loop, scope, (KEY, vm.tracked(pauses, "is a list of pauses")))
            vm.memo[key] = describing.uses(pauses)
        yield from vm.memo.get(key, ())


def _loops_over(stream: Source) -> dict[tuple[Steps, Site], tuple[_Loop, Scope]]:
    return dict(stream.loops) if isinstance(stream, Stream) else {}


def _passes_over_it(vm: Interpreter, loop: _Loop, scope: Scope) -> bool:
    key = _passes_over_it, loop.iterable.at
    if key not in vm.memo:
        pause = vm.tracked(Source("pause", loop.iterable.at), "is a pause")
        vm.memo[key] = _try_a_round(vm, loop, scope, (KEY, (pause,)))
    return bool(vm.memo[key])


def _try_a_round(
    vm: Interpreter, loop: _Loop, scope: Scope, item: Value, idle: Sequence[object] = ()
) -> bool:
    with aside(vm, loop.iterable.at):
        return vm.try_out(lambda: _leaves_no_trace(vm, loop, scope, item, idle)) is True


def _leaves_no_trace(
    vm: Interpreter, loop: _Loop, scope: Scope, item: Value, idle: Sequence[object]
) -> bool:
    """Runs one round with the entry or the chunk of a pause.

    A line in a log reaches no client, nor does a variable that is left with an `idle` value.
    """
    vm.bind_target(loop.target, item, scope)
    if isinstance(loop, syntax.Clause):
        return any(vm.truth(vm.evaluate(each, scope), each.at) is False for each in loop.filters)

    def run_round() -> Value:
        vm.paths.landing("continue", lambda: vm.execute(loop.body, scope))
        return _ENDS_THE_ROUND

    run: Action = run_round
    for kind in ("break", "return", "raise"):
        run = functools.partial(vm.paths.landing, kind, run)
    mark, vm.stack.changes, before = vm.heap.mark(), [], dict(scope.slots)
    if run() is not _ENDS_THE_ROUND or vm.stack.yields or vm.stack.changes:
        return False
    happenings = (each.happening for each in vm.paths.history.moments if each.happening)
    changed = vm.heap.changed_since(mark)
    assigned = (value for name, value in scope.slots.items() if value is not before.get(name))
    if idle and all(each in idle for each in assigned):
        changed -= {scope}
    return not changed and all(
        isinstance(each, OutsideCall) and each.effect.kind == "log" for each in happenings
    )
