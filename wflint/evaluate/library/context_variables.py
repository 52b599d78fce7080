"""`contextvars.ContextVar`."""

from collections.abc import Hashable, Iterable, Sequence

from wflint.evaluate import lasting
from wflint.evaluate.arguments import Call
from wflint.evaluate.heap import Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Table
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import MISSING, Unknown, Value, alternatives, join
from wflint.source.file import Site

TABLE = Table()
_METHODS = Table()

_HELD = "held"


class _Variable(Cell, Model):
    __slots__ = ("home",)

    def __init__(self, home: Scope | None) -> None:
        super().__init__()
        self.home = home

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return Method(_METHODS[name], self) if name in _METHODS else super().attribute(vm, name, at)

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        """On a way that does not set it, it has what some caller set."""
        earlier = cause.derive(key).as_lost()
        return join([earlier if each is MISSING else each for each in values], cause, key)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return self.slots.values()


@TABLE.handles("contextvars.ContextVar")
def _variable(vm: Interpreter, call: Call, name: Value, /, default: Value = None) -> Value:
    return _Variable(vm.scope)


@_METHODS.handles("set")
def _set(vm: Interpreter, call: Call, variable: _Variable, value: Value, /) -> Value:
    vm.heap.write(variable, _HELD, value)
    return vm.unknown(call.whole, "is a token")


@_METHODS.handles("reset")
def _reset(vm: Interpreter, call: Call, variable: _Variable, token: Value, /) -> None:
    vm.heap.write(variable, _HELD, _set_by_a_caller(vm, call, variable))


@_METHODS.handles("get")
def _get(vm: Interpreter, call: Call, variable: _Variable, default: Value = None, /) -> Value:
    if vm.heap.has_written(variable, _HELD) and _HELD in variable.slots:
        return variable.slots[_HELD]
    if home := variable.home:
        path = str(home.source.file.path)
        names = [name for name, each in home.slots.items() if each is variable]
        setters = [each for name in names for each in vm.program.writers(path, name)]
        lasting.run_writers_of(vm, variable, _HELD, setters)
    return _set_by_a_caller(vm, call, variable)


def _set_by_a_caller(vm: Interpreter, call: Call, variable: _Variable) -> Value:
    """Only parts of a workflow are the same for every request."""
    unknown = vm.unknown(call.whole, "is set by a caller")
    held = alternatives(variable.slots.get(_HELD))
    parts = [each for each in held if isinstance(each, Model) and not isinstance(each, Cell)]
    return join(parts, unknown.as_lost()) if parts else unknown
