"""Functions that the linter models itself: built-ins, the standard library and frameworks."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from wflint.evaluate.arguments import Call, bind, parameters_of
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.source.file import Site

Handler = TypeVar("Handler", bound=Callable[..., Value])


class Native(Model):
    """Calls `handler(vm, call, ...)` with the arguments bound to its remaining parameters."""

    __slots__ = ("handler", "name")

    binds = True

    def __init__(self, name: str, handler: Callable[..., Value]) -> None:
        self.name = name
        self.handler = handler

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.external(f"{self.name}.{name}", at)

    def call(self, vm: Interpreter, call: Call) -> Value:
        parameters = parameters_of(self.handler)[2:]
        bound = bind(parameters, call)
        if bound is None:
            return vm.call_unknown(self, call)
        values = bound.values
        takes_more = any(parameter.kind == "*" for parameter in parameters)
        extra = bound.extra_positional if takes_more else ()
        # Without more to follow, a value stays under its name, since one before it may be left out.
        leading = [
            values.pop(name)
            for name, kind, _ in parameters
            if name in values and (kind == "positional" or (kind == "either" and extra))
        ]
        call = call._replace(sites={**call.sites, **bound.sites})
        return self.handler(vm, call, *leading, *extra, **values, **bound.extra_named)


class Method(Model):
    """A function with its first argument."""

    __slots__ = ("function", "receiver")

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.attribute(self.function, name, at)

    def call(self, vm: Interpreter, call: Call) -> Value:
        return vm.call(self.function, call.with_leading(self.receiver))

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.function, self.receiver


class Table(dict[str, Any]):
    """What is known, by qualified name or by method name."""

    def handles(self, *names: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.update({name: Native(name, handler) for name in names})
            return handler

        return register

    @classmethod
    def of(cls, tables: Iterable[Mapping[str, Any]]) -> "Table":
        """Handlers for one pattern take turns, until one of them knows the call."""
        joined = cls()
        for table in tables:
            for name, model in table.items():
                assert name not in joined or "*" in name, f"{name} has two models"
                joined[name] = _in_turn(joined[name], model) if name in joined else model
        return joined


def _in_turn(first: Callable[..., Value], second: Callable[..., Value]) -> Callable[..., Value]:
    def handle(vm: Interpreter, call: Call, callee: Unknown) -> Value:
        value = first(vm, call, callee)
        return second(vm, call, callee) if value is MISSING else value

    return handle
