"""The containers and providers of the dependency-injector package."""

from collections.abc import Iterable

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Base
from wflint.evaluate.functions import awaited, entering
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.managers import Manager, enter
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.values import Unknown, Value
from wflint.frameworks.web.parameters import Depends
from wflint.source.file import Site

TABLE = Table({"dependency_injector.containers.DeclarativeContainer": Base()})

_MADE, _OVERRIDE = "made", "override"


class _Provider(Cell, Model):
    """Calls a function with what other providers give."""

    __slots__ = ("function", "given", "is_shared")

    def __init__(self, function: Value, given: Call, *, is_shared: bool) -> None:
        super().__init__()
        self.function = function
        self.given = given
        self.is_shared = is_shared

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "override":
            return Method(Native(name, _override), self)
        return vm.unknown(at, "is part of a provider").part(name)

    def call(self, vm: Interpreter, call: Call) -> Value:
        if _OVERRIDE in self.slots:
            return _provided(vm, self.slots[_OVERRIDE], call)
        if not self.is_shared:
            return self._make(vm, call)
        if _MADE not in self.slots:
            with vm.filling_a_cache():
                vm.heap.write(self, _MADE, self._make(vm, call))
        return self.slots[_MADE]

    def _make(self, vm: Interpreter, call: Call) -> Value:
        given = self.given
        arguments = given._replace(
            positional=[
                *(_provided(vm, each, call) for each in given.positional),
                *call.positional,
            ],
            named={
                **{k: _provided(vm, each, call) for k, each in given.named.items()},
                **call.named,
            },
        )
        closure = closure_of(self.function)
        if closure and closure.node.is_generator:  # A resource, which is what it yields.
            with entering(vm, closure):
                return vm.call(self.function, arguments)
        made = vm.call(self.function, arguments)
        if made is None:
            return vm.unknown(call.whole, "is a placeholder, to be overridden")
        return enter(vm, made, call.at) if isinstance(made, Manager) else awaited(made)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.slots.values()


def _provided(vm: Interpreter, value: Value, call: Call) -> Value:
    return value.call(vm, Call(call.at, call.whole)) if isinstance(value, _Provider) else value


def _override(vm: Interpreter, call: Call, provider: _Provider, other: Value, /) -> Value:
    vm.heap.write(provider, _OVERRIDE, other)
    return vm.unknown(call.whole, "overrides a provider")


def _register(*kinds: str, is_shared: bool) -> None:
    @TABLE.handles(*(f"dependency_injector.providers.{kind}" for kind in kinds))
    def provider(
        vm: Interpreter, call: Call, function: Value, /, *given: Value, **named: Value
    ) -> Value:
        return _Provider(function, call._replace(positional=given, sites={}), is_shared=is_shared)


_register("Callable", "Coroutine", "Factory", is_shared=False)
_register("Resource", "Singleton", "ThreadSafeSingleton", is_shared=True)


class _Provide(Subscriptable):
    __slots__ = ()

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return Depends(key, is_shared=False)


@TABLE.handles("dependency_injector.wiring.inject")
def _inject(vm: Interpreter, call: Call, function: Value, /) -> Value:
    return function


TABLE["dependency_injector.wiring.Provide"] = _Provide()
