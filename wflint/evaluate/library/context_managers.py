"""What `contextlib` makes."""

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.managers import Manager, Swallower, enter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import External, Value
from wflint.source.file import Site

TABLE = Table()


@TABLE.handles("contextlib.contextmanager", "contextlib.asynccontextmanager")
def _context_manager(vm: Interpreter, call: Call, function: Value, /) -> Value:
    return ManagerFactory(function)


class ManagerFactory(Model):
    """A generator function under `@contextmanager`."""

    __slots__ = ("function",)

    binds = True

    def __init__(self, function: Value) -> None:
        self.function = function

    def call(self, vm: Interpreter, call: Call) -> Value:
        return Manager(self.function, call)


class _ExitStack(Model):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("enter_context", "enter_async_context"):
            return Native(name, _enter_context)
        if name in ("__enter__", "__aenter__"):
            return Native(name, lambda vm, call: self)
        return External(at, f"contextlib.ExitStack.{name}")


def _enter_context(vm: Interpreter, call: Call, manager: Value, /) -> Value:
    return enter(vm, manager, call.at)


@TABLE.handles("contextlib.ExitStack", "contextlib.AsyncExitStack")
def _exit_stack(vm: Interpreter, call: Call, /) -> Value:
    return _ExitStack()


@TABLE.handles("contextlib.suppress")
def _suppress(vm: Interpreter, call: Call, /, *classes: Value) -> Value:
    return Swallower(classes, is_a_test=False)


class _Closing(Model):
    __slots__ = ("thing",)

    def __init__(self, thing: Value) -> None:
        self.thing = thing

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("__aenter__", "__enter__"):
            return Native(name, lambda vm, call: self.thing)
        return super().attribute(vm, name, at)


@TABLE.handles("contextlib.aclosing")
def _closing(vm: Interpreter, call: Call, thing: Value) -> Value:
    return _Closing(thing)
