"""Finds the code that waits for a pause as an exception, which a root run never raises."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.asides import aside
from wflint.evaluate.exceptions import caught_by
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.places import Enclosure, Place
from wflint.evaluate.scopes import Scope
from wflint.evaluate.sources import Source
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.runs import PauseAwaited, Run
from wflint.facts.values import Use
from wflint.findings import Location
from wflint.frameworks import describing
from wflint.frameworks.pausing import unconditional_place
from wflint.source import syntax

_PAUSE_CLASSES = ("GraphBubbleUp", "GraphInterrupt", "NodeInterrupt", "Interrupt")
_REGISTER_A_HANDLER = (
    *("add_exception_handler", "exception_handler"),
    *("errorhandler", "register_error_handler"),
)


class Expectation(NamedTuple):
    """An `except` clause that is written for a pause."""

    at: Location
    body: tuple[Location, ...]

    def holds(self, run: Run) -> bool:
        return any(
            at.path == each.path and each.line <= at.line <= each.end_line
            for at in (run.where.at, *run.where.callers)
            for each in self.body
        )


class Awaited(NamedTuple):
    place: Place
    fact: PauseAwaited


def _register_a_handler(vm: Interpreter, call: Call, method: Unknown) -> Value:
    kind = next(iter(call.positional), None)
    if isinstance(kind, External) and _is_a_pause_class(kind.name):
        place = unconditional_place(vm, call.whole)
        vm.events.append(Awaited(place, PauseAwaited(where(vm, place))))
    return MISSING


TABLE = Table({f"*.{name}": _register_a_handler for name in _REGISTER_A_HANDLER})


def expectation_around(vm: Interpreter, enclosures: Sequence[Enclosure]) -> Expectation | None:
    for node, scope, *_ in reversed(enclosures):
        for handler in node.handlers if isinstance(node, syntax.Try) else ():
            key = expectation_around, handler.at
            if key not in vm.memo:
                vm.memo[key] = _is_written_for_a_pause(vm, handler, scope)
            if vm.memo[key]:
                body = tuple(each.at.location() for each in handler.body)
                return Expectation(handler.at.location(), body)
    return None


def _is_written_for_a_pause(vm: Interpreter, handler: syntax.Handler, scope: Scope) -> bool:
    """It names the pause's class or tests the exception for it, and does not just raise or pass."""
    last = handler.body[-1] if handler.body else None
    error = Source("error", handler.at)

    def run() -> None:
        vm.assign(scope, handler.name or "", vm.tracked(error, "is an exception"))
        vm.execute(handler.body, scope)

    with aside(vm, handler.at):
        names = [each.name for each in caught_by(vm, handler, scope) if isinstance(each, External)]
        if names and all(map(_is_a_pause_class, names)):
            is_raised = isinstance(last, syntax.Jump) and last.kind == "raise" and not last.value
            return last is not None and not is_raised
        if handler.name and any(isinstance(each, syntax.If) for each in handler.body):
            vm.try_out(run)
    return any(map(_tests_for_a_pause, describing.uses(error)))


def _is_a_pause_class(name: str) -> bool:
    return name.startswith("langgraph.") and name.rpartition(".")[2] in _PAUSE_CLASSES


def _tests_for_a_pause(use: Use) -> bool:
    details = use.detail if isinstance(use.detail, tuple) else (use.detail,)
    if use.kind == "matched":
        return _is_a_pause_class(str(use.detail))
    return use.kind in ("compared", "sought") and any(
        each in (*_PAUSE_CLASSES, "interrupt") for each in details
    )
