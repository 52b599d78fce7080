"""Where hosts let an application keep things: for the process, for a user or for one request."""

from collections.abc import Hashable, Iterable, Sequence

from wflint.evaluate import lasting
from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.heap import BEGINNING, Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.outside import influences_on
from wflint.evaluate.sources import PARAMETER, Access, Source
from wflint.evaluate.values import MISSING, External, Unknown, Value, alternatives, join
from wflint.frameworks.describing import FreshValue
from wflint.source.file import Site

TABLE = Table()
_METHODS = Table()

_MAPPINGS = ("config", "extensions", "state")


class _Entries(Cell):
    __slots__ = ()
    is_bookkeeping = True

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        """An entry that only some ways set has, on the others, what an earlier run left."""
        known = [each for each in values if each is not MISSING]
        if any(isinstance(each, Model) for value in known for each in alternatives(value)):
            return join(values, cause, key)
        earlier = cause.derive(key).as_lost()
        return join([earlier if each is MISSING else each for each in values], cause, key)


class _Session(Subscriptable):
    """Entries by name, which read as attributes too."""

    __slots__ = ("name", "outlives_a_run")

    def __init__(self, name: str, *, outlives_a_run: bool) -> None:
        self.name = name
        self.outlives_a_run = outlives_a_run

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return Method(_METHODS[name], self) if name in _METHODS else self.item(vm, name, at)

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        value = self.find(vm, key)
        if value is not MISSING:
            return value
        whole = External(at, self.name)
        return whole.part(key) if isinstance(key, str) else whole.derive("entry", key)

    def contains(self, vm: Interpreter, key: Value, at: Site) -> bool | Unknown:
        if self.find(vm, key) is MISSING and isinstance(key, str) and not self.outlives_a_run:
            return False
        return vm.unknown(at, "may have been set by an earlier run").as_lost()

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        self.put(vm, name, value, at)

    def put(self, vm: Interpreter, key: Value, value: Value, at: Site) -> None:
        if not isinstance(key, str):
            vm.escape([value], vm.unknown(at, "is stored under a key that is not known"))
            return
        vm.heap.write(self._entries(vm), key, value)
        # What a page sets on every way through it is replaced at the next click.
        if self.outlives_a_run and (vm.stack.root.function or any(vm.paths.circumstances())):
            keep(vm, value)
        vm.note_use(value, "stored", at)

    def find(self, vm: Interpreter, key: Value) -> Value:
        """MISSING unless the project is seen to put something there."""
        entries = self._entries(vm)
        if not isinstance(key, str):
            return MISSING
        if key not in entries.slots:
            setters = set(vm.program.users("set")) if "set" in self.methods else set()
            holder = self.name.rpartition(".")[2]
            others = [each for each in vm.program.users(holder) if each in setters]
            lasting.run_writers_of(vm, entries, key, others)
        return entries.slots.get(key, MISSING)

    @property
    def methods(self) -> Iterable[str]:
        return ("set",) if self.name.startswith("chainlit") else ()

    def _entries(self, vm: Interpreter) -> Cell:
        if self not in vm.memo:
            vm.memo[self] = _Entries()
            vm.memo[self].born = BEGINNING
        entries: Cell = vm.memo[self]
        return entries


def keep(vm: Interpreter, value: Value) -> None:
    """Notes that a later run can find a value, and the ids in it."""
    holder = Cell()
    holder.born = BEGINNING
    vm.heap.write(holder, keep, value)
    for source in influences_on(value):
        if isinstance(source, FreshValue):
            source.made = None


@_METHODS.handles("get", "pop")
def _get(
    vm: Interpreter, call: Call, session: _Session, /, key: Value, default: Value = None
) -> Value:
    is_absent = session.find(vm, key) is MISSING
    if is_absent and not session.outlives_a_run:
        return default
    value = session.item(vm, key, call.whole)
    if is_absent and default is not None and isinstance(value, Unknown):
        return join([value, default], value.as_lost())
    return value


@_METHODS.handles("set")
def _set(vm: Interpreter, call: Call, session: _Session, /, key: Value, value: Value) -> None:
    session.put(vm, key, value, call.whole)


@_METHODS.handles("setdefault")
def _set_default(
    vm: Interpreter, call: Call, session: _Session, /, key: Value, default: Value = None
) -> Value:
    is_there = session.contains(vm, key, call.whole)
    vm.paths.branch(is_there, call.at, lambda: None, lambda: session.put(vm, key, default, call.at))
    return session.item(vm, key, call.whole)


@_METHODS.handles("update")
def _update(
    vm: Interpreter, call: Call, session: _Session, given: Value = None, /, **named: Value
) -> None:
    entries = given.slots if isinstance(given, Dict) else {}
    for key, value in {**entries, **named}.items():
        session.put(vm, key, value, call.whole)


TABLE["streamlit.session_state"] = _Session("streamlit.session_state", outlives_a_run=True)
TABLE["chainlit.user_session"] = _Session("chainlit.user_session", outlives_a_run=True)
for _package in ("flask", "quart"):
    TABLE[f"{_package}.g"] = _Session(f"{_package}.g", outlives_a_run=False)


def _application(at: Site, package: str, name: str) -> Unknown:
    """It is named as an attribute of the package, which makes it a store like any other."""
    application = Unknown(at, "is the application", hash((package, name)))
    application.access = Access(None, package, (name,))
    return application


class _CurrentApplication(Model):
    __slots__ = ("package",)

    def __init__(self, package: str) -> None:
        self.package = package

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return vm.attribute(_application(at, self.package, "current_app"), name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        if not lasting.store_outside(
            vm, _application(at, self.package, "current_app"), name, value
        ):
            super().assign(vm, name, value, at)


class _CurrentRequest(Model):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        key = self, vm.stack.root.began
        if key not in vm.memo:
            vm.memo[key] = vm.tracked(Source(PARAMETER, at), "is a request", "flask.request")
        return vm.attribute(vm.memo[key], name, at)


def _flask(package: str, name: str) -> Native:
    def make(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
        return _application(call.whole, package, f"{name}()")

    return Native(f"{package}.{name}", make)


for _package in ("flask", "quart"):
    TABLE[f"{_package}.{_package.title()}"] = _flask(_package, _package.title())
    TABLE[f"{_package}.current_app"] = _CurrentApplication(_package)
    TABLE[f"{_package}.request"] = _CurrentRequest()


def _mapping_of(method: Unknown) -> Unknown | None:
    """The `app.config` or the like that this is a method of."""
    access = method.access
    if access is None or len(access.steps) < 2 or access.steps[-2] not in _MAPPINGS:
        return None
    mapping = method.derive("mapping")
    mapping.access = access._replace(steps=access.steps[:-1])
    return mapping


def _get_stored(vm: Interpreter, call: Call, method: Unknown) -> Value:
    mapping = _mapping_of(method) if call.positional else None
    return lasting.stored_outside(vm, mapping, call.positional[0]) if mapping else MISSING


def _yielded_by_a_lifespan(vm: Interpreter, call: Call, state: Unknown) -> Value:
    """The mapping that a lifespan yields becomes the `state` of each request."""
    name = call.positional[0]
    naming = set(vm.program.users(str(name)))
    for lifespan in vm.program.users("asynccontextmanager"):
        for yielded in lasting.started_up(vm, lifespan) if lifespan in naming else ():
            if isinstance(yielded, Dict) and name in yielded.slots:
                return yielded.slots[name]
    return MISSING


def _parse_body(vm: Interpreter, call: Call, function: Unknown) -> Value:
    body = next(iter(call.positional), None)
    source = body.access.source if isinstance(body, Unknown) and body.access else None
    if function.qualified_name != "json.loads" or source is None or source.kind != PARAMETER:
        return MISSING
    vm.risks += 1
    return vm.tracked(Source(PARAMETER, call.whole), "is what a client sent")


TABLE.update({"*.get": _get_stored, "*.state[]": _yielded_by_a_lifespan, "*.loads": _parse_body})
