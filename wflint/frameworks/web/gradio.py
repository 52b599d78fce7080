"""Gradio, which calls a function with the values of the components that are its inputs."""

from collections.abc import Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Table
from wflint.evaluate.reachable import contents
from wflint.evaluate.text import is_text
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.frameworks.web.handlers import Hosting
from wflint.frameworks.web.routes import register
from wflint.source.file import Site

TABLE = Table()


class _State(Model):
    """Each user starts with a copy of its one value."""

    __slots__ = ("initial", "may_change")

    def __init__(self, initial: Value) -> None:
        self.initial = initial
        self.may_change = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return External(at, f"gradio.State().{name}")

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.may_change = True
        return ()


@TABLE.handles("gradio.State")
def _state(vm: Interpreter, call: Call, value: Value = None, **options: Value) -> Value:
    return _State(value)


def fixed_input(vm: Interpreter, function: Closure, parameter: str) -> Value:
    """The text that a parameter always gets from a `State` that no event changes, or MISSING."""
    given: list[Value] = vm.memo.get((_State, function, parameter), [])
    state = given[0] if len({id(each) for each in given}) == 1 else None
    if isinstance(state, _State) and not state.may_change and is_text(state.initial):
        return state.initial or MISSING
    return MISSING


def _listen(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """Any function that an interface or a component is given is called for a user."""
    if not register(vm, call, Hosting("gradio", "request")):
        return MISSING
    function, inputs = (
        call.named.get(name, next(iter(call.positional[n:]), None))
        for n, name in enumerate(("fn", "inputs"))
    )
    others = list(call.values)
    if inputs in others:  # The same list may be the outputs too.
        others.remove(inputs)
    for each in contents(others):
        if isinstance(each, _State):
            each.may_change = True
    if isinstance(function, Closure) and isinstance(inputs, List | _State):
        components = inputs.items if isinstance(inputs, List) else [inputs]
        for parameter, component in zip(function.parameters, components, strict=False):
            vm.memo.setdefault((_State, function, parameter.name), []).append(component)
    is_a_decorator = callee.qualified_name.endswith("()")
    return call.positional[0] if is_a_decorator and call.positional else callee.part("()")


TABLE["gradio.*"] = _listen
