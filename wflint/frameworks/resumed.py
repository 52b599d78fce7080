"""Calls a function with a person's answer, for a framework that pauses between functions."""

from collections.abc import Callable, Iterator

from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Native
from wflint.evaluate.sources import Source
from wflint.evaluate.values import External, Unknown, Value
from wflint.facts.actions import Asking
from wflint.frameworks.actions import Asked, askings_among, note_asking
from wflint.frameworks.pausing import Pause, try_hosted
from wflint.source.file import Site


def is_bool(kind: Value) -> bool:
    """An answer that is declared so is parsed, and "no" reaches the code as False."""
    return isinstance(kind, External | Native) and kind.name == "builtins.bool"


def undecorated(function: Value) -> Value:
    """What `functools.wraps` has hidden, by whose parameters a framework goes."""
    if isinstance(function, Method):
        return Method(undecorated(function.function), function.receiver)
    inner = function.slots.get("__wrapped__") if isinstance(function, Closure) else None
    return undecorated(inner) if isinstance(inner, Closure) and inner is not function else function


def handed_on(
    vm: Interpreter,
    pause: Pause,
    question: Value,
    function: Value,
    at: Site,
    go_on: Callable[[Unknown], Value],
) -> Iterator[Asking]:
    """`go_on` calls `function` with the answer, and gives what that returns.

    The pause may be declared in another file, which does not show what it is put together with.
    """

    def call() -> Value:
        answer = Source("answer", pause.place.at)
        note_asking(vm, pause, question, answer)
        return go_on(vm.tracked(answer, "is a person's answer"))

    start = len(vm.events)
    try_hosted(vm, function, at, call, (handed_on, pause.place))
    asked = [each for each in vm.events[start : start + 1] if isinstance(each, Asked)]
    del vm.events[start:]  # What else the function does is noted where it is tried on its own.
    return askings_among(vm, pause.framework, asked)
