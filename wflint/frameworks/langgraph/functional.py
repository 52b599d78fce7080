"""The functional API: `@entrypoint` and `@task`."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.functions import Awaitable, Closure, Partial, awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.outside import note_call
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.uses import is_of_an_answer
from wflint.evaluate.values import Value
from wflint.frameworks.actions import Asked, note_asking
from wflint.frameworks.calls import actions
from wflint.frameworks.changes import changes_made, note_changes
from wflint.frameworks.langgraph.model import FRAMEWORK, Hosted, Runnable
from wflint.frameworks.pausing import Pause, Trial, note_pause, try_function, unconditional_place
from wflint.source.file import Site

TABLE = Table()


class Entrypoint(Runnable):
    def __init__(self, vm: Interpreter, call: Call, checkpointer: Value, function: Value) -> None:
        super().__init__(vm, call, checkpointer)
        self.function = function

    def trial(self, vm: Interpreter) -> Trial:
        return try_function(vm, self.function, self.place.at)

    def own_pauses(self, vm: Interpreter) -> Sequence[Pause]:
        return self.trial(vm).pauses

    def pausing_together(self, vm: Interpreter) -> Sequence[tuple[str, Pause]]:
        """Two tasks that pause, the second started before the first is waited for."""
        events = self.trial(vm).events
        started = (each for each in events if isinstance(each, _Started) and each.beside)
        futures = next(((each.beside[0], each.future) for each in started), ())
        return [(each.name, each.pause) for each in futures if each.pause]


class Task(Model):
    """Each task has answers of its own, and a stored result that a replay does not make again."""

    __slots__ = ("at", "function")
    binds = True

    def __init__(self, function: Value, at: Site) -> None:
        self.function = function
        self.at = at

    def call(self, vm: Interpreter, call: Call) -> Value:
        result = vm.unknown(call.whole, "is run by LangGraph")
        if vm.stack.watches:  # After a pause, it may bring the decision.
            result.influences = frozenset([Source("task", call.whole)])
        closure = closure_of(self.function)
        trial = try_function(vm, self.function, self.at) if vm.is_hosted else Trial()
        pauses = trial.pauses
        if closure:
            vm.events.append(TaskCalled(unconditional_place(vm, call.at), closure, bool(pauses)))
        changes = changes_made(vm, self.function, call) if closure and vm.is_hosted else ()
        name = closure.node.name if closure else ""
        finish = functools.partial(note_changes, vm, changes, name, call)
        vm.escape(call.values, result, name="langgraph.func.task")
        done = actions(vm, trial.history) if vm.stack.watches else ()
        if effect := next((each.effect for each in done if each.effect.changes_something), None):
            note_call(vm, "", call, result, effect._replace(kind="task"))
        if not pauses or closure is None:
            finish()
            return Future("", None, result, call.at)
        place = unconditional_place(vm, call.at)
        beside = [
            each.future
            for each in vm.noted(_Started)
            if each.place.callers == place.callers and not each.future.is_awaited
        ]
        future = Future(closure.node.name, pauses[0], result, call.at)
        if inner := _handed_back(trial):
            future.inner, future.answer = inner, Source("answer", call.whole)
            future.value = vm.tracked(future.answer, "is a person's answer")
        vm.events.append(_Started(place, future, beside))
        vm.carried_over += 1  # A second round shows that a loop starts more than one.
        if closure.node.is_async:
            future.events = [future.raise_pause(vm, call.at)]
            finish()
        else:
            future.finish = finish
        return future


def _handed_back(trial: Trial) -> Asked | None:
    """A task's one pause, if it does nothing with the answer but return it."""
    asked = [each for each in trial.events if isinstance(each, Asked)]
    returned = awaited(trial.returned)
    answer = asked[0].answer if len(asked) == 1 else None
    is_whole = is_of_an_answer(returned) and returned.access == (answer, "", ())
    return asked[0] if answer and is_whole and not answer.uses else None


class Future(Awaitable):
    """Of a task. Waiting for it raises the task's pause, if it has one."""

    __slots__ = ("answer", "finish", "inner", "name", "pause")

    def __init__(self, name: str, pause: Pause | None, result: Value, at: Site) -> None:
        super().__init__(result, (), at)
        self.name = name
        self.pause = pause
        self.finish: Callable[[], None] = lambda: None
        """Notes what the task has changed, once it is past its own pause."""
        self.inner: Asked | None = None
        self.answer: Source | None = None
        """Stands for the answer to `inner`, if that is the task's result."""

    def raise_pause(self, vm: Interpreter, at: Site) -> Pause:
        pause = note_pause(vm, at, FRAMEWORK, self.pause)
        note_asking(vm, pause, answer=self.answer, inner=self.inner)
        return pause

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "result":
            return Method(Native(name, _result), self)
        return super().attribute(vm, name, at)


class TaskCalled(NamedTuple):
    place: Place
    function: Closure
    may_pause: bool


class _Started(NamedTuple):
    place: Place
    future: Future
    beside: Sequence[Future]


def _result(vm: Interpreter, call: Call, future: Future, /, timeout: Value = None) -> Value:
    if future.pause:
        future.raise_pause(vm, call.at)
    future.finish()
    vm.risks += 1
    return awaited(future)


@TABLE.handles("langgraph.func.task")
def _task(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
    if function is None:
        return Partial(TABLE["langgraph.func.task"], call)
    vm.events.append(Hosted(unconditional_place(vm, call.at), function))
    return Task(function, call.at)


@TABLE.handles("langgraph.func.entrypoint")
def _entrypoint(vm: Interpreter, call: Call, checkpointer: Value = None, **options: Value) -> Value:
    saver = call.more_named if checkpointer is None else checkpointer
    return Partial(Native("entrypoint", _decorate), call.with_arguments(saver))


def _decorate(vm: Interpreter, call: Call, checkpointer: Value, function: Value, /) -> Entrypoint:
    return Entrypoint(vm, call, checkpointer, function)
