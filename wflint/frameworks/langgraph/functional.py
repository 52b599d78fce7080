"""The functional API: `@entrypoint` and `@task`."""

from collections.abc import Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.functions import Awaitable, Closure, Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Value
from wflint.frameworks.langgraph.model import FRAMEWORK, Hosted
from wflint.frameworks.langgraph.runs import Runnable
from wflint.frameworks.pausing import Pause, note_pause, try_function, unconditional_place
from wflint.source.file import Site

TABLE = Table()


class Entrypoint(Runnable):
    __slots__ = ("function",)

    def __init__(self, place: Place, function: Value, checkpointer: Value) -> None:
        super().__init__(place, checkpointer)
        self.function = function

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return try_function(vm, self.function, self.place.at).pauses

    def pausing_together(self, vm: Interpreter) -> Sequence["Future"]:
        """Two tasks that pause, the second started before the first is waited for."""
        events = try_function(vm, self.function, self.place.at).events
        started = (each for each in events if isinstance(each, _Started) and each.beside)
        return next(((each.beside[0], each.future) for each in started), ())


class Task(Model):
    """Each task has answers of its own, and a stored result that a replay does not make again."""

    __slots__ = ("at", "function")

    def __init__(self, function: Value, at: Site) -> None:
        self.function = function
        self.at = at

    def call(self, vm: Interpreter, call: Call) -> Value:
        result = vm.unknown(call.whole, "is run by LangGraph", *call.values)
        pauses = try_function(vm, self.function, self.at).pauses if vm.is_hosted else ()
        if not pauses or not isinstance(self.function, Closure):
            return result
        place = unconditional_place(vm, call.at)
        beside = [
            each.future
            for each in vm.noted(_Started)
            if each.place.callers == place.callers and not each.future.is_awaited
        ]
        future = Future(self.function.node.name, pauses[0], result, call.at)
        vm.events.append(_Started(place, future, beside))
        vm.carried_over += 1  # A second round shows that a loop starts more than one.
        if self.function.node.is_async:
            future.events = [note_pause(vm, call.at, FRAMEWORK, future.pause)]
        return future


class Future(Awaitable):
    """Of a task that pauses. Waiting for it raises the pause."""

    __slots__ = ("name", "pause")

    def __init__(self, name: str, pause: Pause, result: Value, at: Site) -> None:
        super().__init__(result, (), at)
        self.name = name
        self.pause = pause

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "result":
            return Method(Native(name, _result), self)
        return super().attribute(vm, name, at)


class _Started(NamedTuple):
    place: Place
    future: Future
    beside: Sequence[Future]


def _result(vm: Interpreter, call: Call, future: Future, /, timeout: Value = None) -> Value:
    future.is_awaited = True
    note_pause(vm, call.at, FRAMEWORK, future.pause)
    vm.risks += 1
    return future.value


@TABLE.handles("langgraph.func.task")
def _task(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
    if function is None:
        return TABLE["langgraph.func.task"]
    vm.events.append(Hosted(unconditional_place(vm, call.at), function))
    return Task(function, call.at)


@TABLE.handles("langgraph.func.entrypoint")
def _entrypoint(vm: Interpreter, call: Call, checkpointer: Value = None, **options: Value) -> Value:
    saver = call.more_named if checkpointer is None else checkpointer
    return Partial(Native("entrypoint", _decorate), call.with_arguments(saver))


def _decorate(vm: Interpreter, call: Call, checkpointer: Value, function: Value, /) -> Entrypoint:
    place = unconditional_place(vm, call.at)
    vm.events.append(Hosted(place, function))
    return Entrypoint(place, function, checkpointer)
