"""`with`, and the context managers that `@contextmanager` makes."""

import contextlib
import itertools
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Closure, Wrapped, awaited, entering
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter, Model, swallowed_by
from wflint.evaluate.native import Method, Native
from wflint.evaluate.places import Enclosure
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

_MAY_SERVE = re.compile(r"\.(launch|run|run_app|run_forever|serve|serve_forever|sleep|start|wait)$")
_ENTERS = ("__enter__", "__aenter__")
# The `with` of sqlite3 and psycopg2 only ends a transaction.
_CONNECTIONS = frozenset(
    {"aiosqlite.connect()", "psycopg.connect()"}
    | {"psycopg.AsyncConnection.connect()", "psycopg.Connection.connect()"}
    | {"psycopg_pool.AsyncConnectionPool()", "psycopg_pool.ConnectionPool()"}
)


class Manager(Model):
    """A call of a generator function under `@contextmanager`, which has not run yet."""

    __slots__ = ("around_the_yield", "function", "given")

    def __init__(self, function: Value, given: Call) -> None:
        self.function = function
        self.given = given
        self.around_the_yield: list[Enclosure] = []

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _ENTERS:
            return Method(Native(name, _enter_manager), self)
        return super().attribute(vm, name, at)

    def call(self, vm: Interpreter, call: Call) -> Value:
        return decorate(vm, call.with_leading(self))

    def leave(self, vm: Interpreter, *, has_waited: bool) -> None:
        for each in self.around_the_yield:
            if isinstance(each.manager, Model):
                each.manager.leave(vm, has_waited=has_waited)


class _Within(Wrapped):
    """A function under a context manager that is used as a decorator."""

    __slots__ = ("manager",)
    recovers = True

    def __init__(self, result: Unknown, function: Value, manager: Value) -> None:
        super().__init__(result, function)
        self.manager = manager

    def call(self, vm: Interpreter, call: Call) -> Value:
        if isinstance(self.manager, Manager):
            enter(vm, self.manager, call.at)
        with _inside(vm, *unwritten_block(vm, self.at), self.manager):
            return vm.call(self.function, call)


def unwritten_block(vm: Interpreter, at: Site) -> tuple[syntax.With, Scope]:
    """For what stands around a call as a `with` would."""
    scope = vm.scope or Scope(vm.program.parsed(str(vm.entry_site.file.path)))
    return syntax.With(at, syntax.Unsupported(at), None, ()), scope


def decorate(vm: Interpreter, call: Call) -> Value:
    """Is given a manager and a function. A coroutine or a generator runs after a sync block."""
    manager, function, *_ = *call.positional, None, None
    closure = closure_of(function)
    if closure is None:
        return vm.call_unknown(None, call)
    generator = closure_of(manager.function) if isinstance(manager, Manager) else None
    is_async = generator is not None and generator.node.is_async
    if closure.node.is_generator or closure.node.is_async != is_async:
        return function
    return _Within(vm.unknown(call.at, "is a decorator"), function, manager)


class Closing(Model):
    """Gives something, and closes it when the block ends."""

    __slots__ = ("thing",)

    def __init__(self, thing: Value) -> None:
        self.thing = thing

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in _ENTERS:
            return Native(name, self._open)
        return super().attribute(vm, name, at)

    def _open(self, vm: Interpreter, call: Call, /) -> Value:
        vm.risks += 1
        vm.memo.pop((note_closed, _identity(self.thing)), None)
        return self.thing

    def leave(self, vm: Interpreter, *, has_waited: bool) -> None:
        note_closed(vm, self.thing, has_waited=has_waited)


def note_closed(vm: Interpreter, thing: Value, *, has_waited: bool) -> None:
    """A block that has waited in one root may have been serving the others all the while."""
    vm.memo[note_closed, _identity(thing)] = vm.stack.root if has_waited else True


def is_closed(vm: Interpreter, thing: Value) -> bool:
    return vm.memo.get((note_closed, _identity(thing))) in (vm.stack.root, True)


def _identity(thing: Value) -> Hashable:
    return thing.symbol if isinstance(thing, Unknown) else thing


def as_manager(value: Value) -> Value:
    """Says of a new connection that its block closes it."""
    is_one = isinstance(value, Unknown) and value.access and value.qualified_name in _CONNECTIONS
    return Closing(value) if is_one else value


class Swallower(Model):
    """A context manager that expects or suppresses exceptions of some classes."""

    __slots__ = ("is_a_test", "swallows")

    def __init__(self, classes: Iterable[Value], *, is_a_test: bool = True) -> None:
        self.swallows = tuple(classes)
        self.is_a_test = is_a_test


def _enter_manager(vm: Interpreter, call: Call, manager: Manager, /) -> Value:
    """Its way out is not run, so whatever it changed on its way in may have been changed back."""
    closure = closure_of(manager.function)
    if closure is None or not closure.node.is_generator:
        return vm.call_unknown(manager.function, manager.given)
    mark = vm.heap.mark()
    with entering(vm, closure) as entrance:
        value = vm.call(manager.function, manager.given)
    manager.around_the_yield = entrance.enclosures
    cause = vm.unknown(call.whole, "changes things for a while")
    vm.heap.blur_older(mark, cause.as_lost())
    return value


def enter(vm: Interpreter, manager: Value, at: Site) -> Value:
    """What `with manager as ...` binds."""
    if isinstance(manager, Unknown) and manager.access and not manager.holds:
        vm.risks += 1
        entered = manager.derive("entered")
        entered.access = manager.access  # Most clients and connections give themselves.
        return entered
    is_async = isinstance(manager, Instance) and manager.cls.lookup("__enter__") is MISSING
    return awaited(vm.call(vm.attribute(manager, _ENTERS[is_async], at), Call(at, at)))


def run_with(vm: Interpreter, node: syntax.With, scope: Scope) -> None:
    manager = vm.evaluate(node.manager, scope)
    if node.target:
        manager = as_manager(manager)
        vm.bind_target(node.target, enter(vm, manager, node.at), scope)
    elif isinstance(manager, Manager):
        enter(vm, manager, node.at)
    with _inside(vm, node, scope, manager) as managers:
        if any(map(swallowed_by, managers)):  # As `pytest.raises` does.
            vm.paths.landing("raise", lambda: vm.execute(node.body, scope))
        elif isinstance(manager, Model) and _closes_something(manager):
            _run_and_leave(vm, node, scope, manager)
        else:
            vm.execute(node.body, scope)


@contextlib.contextmanager
def _inside(
    vm: Interpreter, node: syntax.With, scope: Scope, manager: Value
) -> Iterator[Sequence[Value]]:
    """An exception in the block is raised at the `yield`, inside whatever stands around that."""
    around = manager.around_the_yield if isinstance(manager, Manager) else []
    with contextlib.ExitStack() as stack:
        for each in around:
            stack.enter_context(vm.inside(each.node, each.scope, each.manager))
        stack.enter_context(vm.inside(node, scope, manager))
        yield manager, *(each.manager for each in around)


def _closes_something(manager: Value) -> bool:
    if isinstance(manager, Manager):
        return any(_closes_something(each.manager) for each in manager.around_the_yield)
    return isinstance(manager, Model) and type(manager).leave is not Model.leave


def _run_and_leave(vm: Interpreter, node: syntax.With, scope: Scope, manager: Model) -> None:
    """A generator is run to its end at once, so a block that yields may really be open yet."""
    moments = vm.paths.history.moments
    start, yields = len(moments), vm.stack.yields
    try:
        vm.execute(node.body, scope)
    finally:
        if vm.stack.yields == yields or not (scope.function and scope.function.is_generator):
            happenings = (each.happening for each in moments[start:])
            calls = [each for each in happenings if isinstance(each, OutsideCall)]
            manager.leave(vm, has_waited=_may_have_waited(node, calls))


def _may_have_waited(node: syntax.With, calls: Sequence[OutsideCall]) -> bool:
    """A block that only sets something up ends by storing or returning it, logs apart."""
    places = [each.place for each in calls if each.effect.kind != "log"]
    sites = (site for each in places for site in (*each.callers, each.at))
    starts = [each.start for each in sites if each.file is node.at.file]

    def only_logs(statement: syntax.Statement) -> bool:
        at = statement.at
        return type(statement) is syntax.Chain and not any(at.start <= n < at.end for n in starts)

    last = next(itertools.filterfalse(only_logs, reversed(node.body)), None)
    is_set_up = isinstance(last, syntax.Assign | syntax.Jump)
    return not is_set_up or any(map(_may_serve, calls))


def _may_serve(outside: OutsideCall) -> bool:
    is_given_a_handler = any(isinstance(each, Closure) for each in outside.call.values)
    return is_given_a_handler or _MAY_SERVE.search(outside.name) is not None
