"""Tries callbacks on an unknown context, to learn what they return and which results they read."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wfengine import shape
from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import blind_call
from wflint.evaluate.functions import Closure
from wflint.evaluate.history import Moment
from wflint.evaluate.interpreter import Interpreter, Model, Outcome
from wflint.evaluate.paths import Jump
from wflint.evaluate.state import Root
from wflint.evaluate.values import Choice, Template, Unknown, Value
from wflint.frameworks.wfengine.model import Callback
from wflint.frameworks.wfengine.tasks import TaskRun
from wflint.source.file import Site


class Read(NamedTuple):
    at: Site
    target: Value


class _Context(Model):
    __slots__ = ("reads",)

    def __init__(self) -> None:
        self.reads: list[Read] = []

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "result":
            return _Result(self)
        return Unknown(at, "is only known when the workflow runs", hash((id(self), name)))


class _Result(Model):
    __slots__ = ("context",)

    def __init__(self, context: _Context) -> None:
        self.context = context

    def call(self, vm: Interpreter, call: Call) -> Value:
        self.context.reads.append(Read(call.at, call.values[0]))
        return vm.unknown(call.whole, "is only known when the workflow runs")


def computed_keys(vm: Interpreter, step: shape.Node) -> list[Any]:
    """What a step's key callback can return, as far as that is text that source shows."""
    callback = getattr(step, "resumable", None)
    if not isinstance(callback, Callback):
        return []
    at = step.origin.site_of("resumable")

    def call_if_pure() -> Value:
        mark = vm.heap.mark()
        key = vm.call(callback.function, Call(at, at, (_Context(),)))
        return None if vm.heap.changed_since(mark) else key

    key = _without_events(vm, call_if_pure)
    return [
        shape.Unknown(each.reason, each.literals)
        if isinstance(each, Template)
        else each
        if isinstance(each, str)
        else None
        for each in (key.holds if isinstance(key, Choice) else (key,))
    ]


def results_read(vm: Interpreter, callback: Callback, at: Site, *, is_step: bool) -> list[Read]:
    context, function = _Context(), callback.function
    if isinstance(function, Closure) and not _may_read_results(function):
        return []
    call = blind_call(vm, function, at, ctx=context) if is_step else Call(at, at, (context,))
    if context in call.values:
        _without_events(vm, lambda: vm.call(function, call))
    return context.reads


def try_callback(vm: Interpreter, function: Value, at: Site) -> tuple[Value, Sequence[Moment]]:
    """What it returns, and all that happens on the way."""
    with vm.afresh(Root(at, function, is_hosted=True)):
        returned = _without_events(vm, lambda: vm.call(function, Call(at, at, (_Context(),))))
        return returned, vm.paths.history.moments


def tasks_run(vm: Interpreter, step: shape.Node) -> list[TaskRun]:
    """The tasks that a function step runs, itself or through what it calls."""
    callback = getattr(step, "fn", None)
    if not isinstance(callback, Callback):
        return []
    function, count = callback.function, len(vm.events)
    # The file's own functions have all been run, so most files need no second look.
    is_own = isinstance(function, Closure) and function.node.at.file is vm.entry_site.file
    if is_own and not vm.carried_over:
        return []

    def run() -> list[TaskRun]:
        with contextlib.suppress(Jump):
            vm.call(function, blind_call(vm, function, at))
        runs = [each for each in vm.events[count:] if isinstance(each, TaskRun)]
        return [each for each in runs if each.place.callers[:1] == (at,)]  # Not those of imports.

    at = step.origin.place.at
    runs = _without_events(vm, run)
    return [] if isinstance(runs, Unknown) else runs


def _may_read_results(function: Closure) -> bool:
    """Spares running most functions: the context must be asked for a result, or handed on."""
    usage = function.node.usage
    is_step = any(each.name == "ctx" for each in function.parameters)
    return "result" in usage.read or ("ctx" in usage.passed if is_step else bool(usage.passed))


def _without_events(vm: Interpreter, action: Callable[[], Outcome]) -> Outcome | Unknown:
    count = len(vm.events)
    try:
        return vm.try_out(action)
    finally:
        del vm.events[count:]
