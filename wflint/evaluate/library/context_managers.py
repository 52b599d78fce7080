"""What `contextlib` makes."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.managers import Closing, Manager, Swallower, as_manager, decorate, enter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import External, Unknown, Value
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


class _ContextDecorator(Base):
    __slots__ = ()
    members: ClassVar[Mapping[str, Value]] = {
        "__call__": Native("__call__", lambda vm, call, *given: decorate(vm, call)),
        "__init__": Native("__init__", lambda vm, call, owner: None),
    }


TABLE["contextlib.ContextDecorator"] = _ContextDecorator()


class _ExitStack(Model):
    __slots__ = ("entered",)

    def __init__(self) -> None:
        self.entered: list[Value] = []

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("enter_context", "enter_async_context"):
            return Native(name, self._enter_context)
        if name in ("__enter__", "__aenter__"):
            return Native(name, lambda vm, call: self)
        if name == "pop_all":
            self.entered.clear()
        return External(at, f"contextlib.ExitStack.{name}")

    def _enter_context(self, vm: Interpreter, call: Call, manager: Value, /) -> Value:
        self.entered.append(manager := as_manager(manager))
        return enter(vm, manager, call.at)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.entered.clear()  # Unknown code may take them over.
        return ()

    def leave(self, vm: Interpreter, *, has_waited: bool) -> None:
        for manager in self.entered:
            if isinstance(manager, Model):
                manager.leave(vm, has_waited=has_waited)


@TABLE.handles("contextlib.ExitStack", "contextlib.AsyncExitStack")
def _exit_stack(vm: Interpreter, call: Call, /) -> Value:
    return _ExitStack()


@TABLE.handles("contextlib.suppress")
def _suppress(vm: Interpreter, call: Call, /, *classes: Value) -> Value:
    return Swallower(classes, is_a_test=False)


@TABLE.handles("contextlib.aclosing", "contextlib.closing")
def _closing(vm: Interpreter, call: Call, thing: Value) -> Value:
    return Closing(thing)
