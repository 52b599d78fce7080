"""Checkpointers."""

from collections.abc import Iterable, Sequence
from typing import Literal

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base, Class, Instance
from wflint.evaluate.functions import YIELDED, Awaitable
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.iterators import OnePass
from wflint.evaluate.library.built_ins import narrowed_by_class
from wflint.evaluate.managers import Manager, is_closed, note_closed
from wflint.evaluate.native import Native, Table
from wflint.evaluate.sources import Source
from wflint.evaluate.values import (
    MISSING,
    Choice,
    External,
    Template,
    Unknown,
    Value,
    alternatives,
    source_of,
)
from wflint.facts.workflows import Store
from wflint.frameworks.describing import describe, origin
from wflint.frameworks.fresh import MemoryStore, is_kept
from wflint.source.file import Site

TABLE = Table()

_PACKAGE = "langgraph.checkpoint."
_IN_MEMORY = "langgraph.checkpoint.memory.InMemorySaver"
_RECONNECTING = "langgraph.checkpoint.redis."
_WRITING = frozenset({"delete_thread", "get_next_version", "put", "put_writes"})
_CLASSES = [
    f"langgraph.checkpoint.{name}Saver"
    for name in (
        *("sqlite.Sqlite", "sqlite.aio.AsyncSqlite", "postgres.Postgres"),
        *("postgres.aio.AsyncPostgres", "postgres.shallow.ShallowPostgres"),
        *("redis.Redis", "redis.AsyncRedis", "redis.aio.AsyncRedis", "mongodb.MongoDB"),
        *("mysql.pymysql.PyMySQL", "mysql.aio.AIOMySQL"),
    )
]
_INTERFACES: dict[str, Literal["both", "sync", "async"]] = {
    **dict.fromkeys(("PostgresSaver", "PyMySQLSaver", "RedisSaver"), "sync"),
    **dict.fromkeys(("ShallowPostgresSaver", "SqliteSaver"), "sync"),
    **dict.fromkeys(("AIOMySQLSaver", "AsyncPostgresSaver", "AsyncRedisSaver"), "async"),
    "AsyncSqliteSaver": "async",
}
# All that these take. Code that passes another often falls back on a different saver.
_KEYWORDS = {
    "AsyncPostgresSaver.from_conn_string": ("conn_string", "pipeline", "serde"),
    "AsyncSqliteSaver.from_conn_string": ("conn_string",),
    "PostgresSaver.from_conn_string": ("conn_string", "pipeline"),
    "RedisSaver": (
        *("redis_url", "redis_client", "connection_args", "ttl"),
        *("checkpoint_prefix", "checkpoint_write_prefix"),
    ),
    "SqliteSaver.from_conn_string": ("conn_string",),
}


class MemorySaver(Model):
    __slots__ = ("source",)

    def __init__(self, source: MemoryStore) -> None:
        self.source = source

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("__enter__", "__aenter__"):
            return _Itself(self)
        self.source.made = None  # It may be filled from somewhere else.
        return External(at, f"{_IN_MEMORY}.{name}")

    def is_instance(self, kind: Value) -> bool | None:
        return _is_of_class(_IN_MEMORY, kind)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.source.made = None
        return ()


def _is_of_class(name: str, kind: Value) -> bool | None:
    if _is_the_base_class(kind):
        return True
    if not isinstance(kind, _SaverClass | _InMemoryClass) or not kind.name.startswith(_PACKAGE):
        return None
    return _class_name(name) == _class_name(kind.name)


def _is_the_base_class(kind: Value) -> bool:
    return isinstance(kind, External) and kind.name == f"{_PACKAGE}base.BaseCheckpointSaver"


def _class_name(name: str) -> str:
    """A class may be imported from several modules, and `MemorySaver` is another name for one."""
    return name.rpartition(".")[2].removeprefix("In")


class _Itself(Model):
    __slots__ = ("saver",)

    def __init__(self, saver: Model) -> None:
        self.saver = saver

    def call(self, vm: Interpreter, call: Call) -> Value:
        return self.saver


class _InMemoryClass(Base):
    __slots__ = ()

    name = _IN_MEMORY

    def call(self, vm: Interpreter, call: Call) -> Value:
        if "factory" in call.named or call.more_named:  # That is how it is made to write to disk.
            return vm.unknown(call.whole, "keeps its checkpoints in its own way")
        return MemorySaver(MemoryStore(vm, call.at))

    def derive_class(self, vm: Interpreter, cls: Class, at: Site) -> Value:
        """One that only changes how checkpoints are written cannot get them from anywhere else."""
        if len(cls.ancestors) == 2 and {name.removeprefix("a") for name in cls.slots} <= _WRITING:
            return self
        return vm.unknown(at, "is a checkpointer that may keep its checkpoints in its own way")


TABLE.update(dict.fromkeys((_IN_MEMORY, f"{_PACKAGE}memory.MemorySaver"), _InMemoryClass()))


class _Saver(Model):
    """One that keeps its checkpoints in a database."""

    __slots__ = ("connection", "in_memory", "is_closed_under_a_stream", "name", "source")

    def __init__(self, vm: Interpreter, name: str, call: Call) -> None:
        self.name = name
        self.in_memory = next((each for each in call.values if _is_in_memory(vm, each)), None)
        """Its database, if that is in memory."""
        self.source = MemoryStore(vm, call.at) if self.in_memory else Source("store", call.at)
        self.connection = next(iter(call.positional), call.named.get("conn"))
        self.is_closed_under_a_stream = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return External(at, f"{self.name}().{name}")

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        _note_patch(vm, self, name)
        super().assign(vm, name, value, at)

    def is_instance(self, kind: Value) -> bool | None:
        return _is_of_class(self.name, kind)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        if isinstance(self.source, MemoryStore):
            self.source.made = None
        return ()

    def is_open(self, vm: Interpreter) -> bool:
        reconnects = self.name.startswith(_RECONNECTING)
        return reconnects or not (is_closed(vm, self) or is_closed(vm, self.connection))

    def may_be_kept(self, vm: Interpreter) -> bool:
        """A connection may outlive the saver that is made on it."""
        return is_kept(vm, self) or (
            isinstance(self.in_memory, Unknown) and is_kept(vm, self.in_memory)
        )


def _note_patch(vm: Interpreter, patched: _Saver | str, attribute: str) -> None:
    """Some code gives a saver, or its class, the methods that it lacks."""
    vm.memo[_note_patch, patched, attribute] = True


def _interface_of(vm: Interpreter, saver: _Saver) -> Literal["both", "sync", "async"]:
    interface = _INTERFACES.get(_class_name(saver.name), "both")
    lacking = "aget_tuple" if interface == "sync" else "get_tuple"
    is_patched = any((_note_patch, each, lacking) in vm.memo for each in (saver, saver.name))
    return "both" if is_patched else interface


def _is_in_memory(vm: Interpreter, database: Value) -> bool:
    """SQLite's name for such a database, or a connection that was just made to it."""
    if not isinstance(database, Unknown):
        return database == ":memory:"
    calls = (each.happening for each in vm.earlier())
    return any(
        isinstance(each, OutsideCall) and each.result is database and ":memory:" in each.call.values
        for each in calls
    )


class _Opener(Model):
    """The context manager that `from_conn_string` gives."""

    __slots__ = ("is_ever_entered", "saver")

    def __init__(self, saver: _Saver) -> None:
        self.saver = saver
        self.is_ever_entered = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("__enter__", "__aenter__"):
            self.is_ever_entered = True
            return _Itself(self.saver)
        return External(at, f"{self.saver.name}.from_conn_string().{name}")

    def is_instance(self, kind: Value) -> bool | None:
        is_a_savers = _is_the_base_class(kind) or isinstance(kind, _SaverClass | _InMemoryClass)
        return False if is_a_savers else None

    def leave(self, vm: Interpreter, *, has_waited: bool) -> None:
        note_closed(vm, self.saver, has_waited=has_waited)


class _SaverClass(Model):
    __slots__ = ("name",)
    is_class = True

    def __init__(self, name: str) -> None:
        self.name = name

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "from_conn_string":
            return Native(name, self._open)
        return External(at, f"{self.name}.{name}")

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        _note_patch(vm, self.name, name)

    def call(self, vm: Interpreter, call: Call) -> Value:
        vm.risks += 1
        unknown = (each for each in call.values if isinstance(each, Unknown))
        if any(each.qualified_name.startswith("psycopg2.") for each in unknown):
            return vm.unknown(call.whole, "cannot be set up on a connection of psycopg2")
        return self._refusal(vm, call) or _Saver(vm, self.name, call)

    def _open(self, vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
        vm.risks += 1
        return self._refusal(vm, call, ".from_conn_string") or _Opener(_Saver(vm, self.name, call))

    def _refusal(self, vm: Interpreter, call: Call, method: str = "") -> Unknown | None:
        if call.named.keys() - _KEYWORDS.get(_class_name(self.name) + method, call.named):
            return vm.unknown(call.whole, "raises TypeError for a keyword that it does not take")
        return None


TABLE.update({name: _SaverClass(name) for name in _CLASSES})


def _stream_a_response(vm: Interpreter, call: Call, response: Unknown) -> Value:
    """Its generator is run only after the handler has returned, and has left its blocks."""
    body = next(iter(call.positional), call.named.get("content"))
    used = vm.memo.get((_stream_a_response, body), ())
    still_open = [each for each in used if each.is_open(vm)]

    def look() -> None:
        for saver in still_open:
            saver.is_closed_under_a_stream = not saver.is_open(vm)

    vm.stack.endings.append(look)
    return MISSING


TABLE.update(dict.fromkeys(("*.EventSourceResponse", "*.StreamingResponse"), _stream_a_response))


def store_of(vm: Interpreter, saver: Value) -> Store:
    saver = vm.paths.known.refine(saver)
    if isinstance(saver, Choice):
        return _any_store(vm, saver)
    if saver is None or isinstance(saver, bool):
        return Store("none" if saver is None else "parent's" if saver else "off")
    if isinstance(saver, MemorySaver):
        made = origin(vm, saver.source)
        made = made._replace(made=None) if is_kept(vm, saver) else made
        lifetime, made_by = saver.source.lifetime(vm, saver), saver.source.made_by
        return Store("memory", _IN_MEMORY, made, lifetime, made_by=made_by)
    if isinstance(saver, _Saver):
        flaw: Literal["", "closed"] = "" if saver.is_open(vm) else "closed"
        for frame in vm.stack.frames:
            if isinstance(generator := frame.scope.slots.get(YIELDED), OnePass):
                vm.memo.setdefault((_stream_a_response, generator), set()).add(saver)
        interface = _interface_of(vm, saver)
        made = origin(vm, saver.source)
        if isinstance(saver.source, MemoryStore):
            made = made._replace(made=None) if saver.may_be_kept(vm) else made
            lifetime = saver.source.lifetime(vm, saver)
            return Store("memory", saver.name, made, lifetime, flaw, interface)
        # Each user may have a file or a database of their own.
        is_named = "Sqlite" in saver.name or isinstance(saver.connection, Template)
        address = (describe(vm, saver.connection),) if is_named else ()
        return Store("durable", saver.name, made, "unknown", flaw, interface, address=address)
    if isinstance(saver, _Opener):
        return Store(
            "durable", saver.saver.name, origin(vm, saver.saver.source), flaw="not entered"
        )
    if isinstance(saver, Manager | Awaitable):
        is_a_manager = isinstance(saver, Manager)
        return Store("unknown", flaw="not entered" if is_a_manager else "not awaited")
    if isinstance(saver, _InMemoryClass | _SaverClass):
        return Store("unknown", saver.name, flaw="not made")
    name = saver.qualified_name if isinstance(saver, Unknown) else ""
    is_given = source_of(saver) is not None
    if name.startswith("langgraph.store.") and not is_given:
        return Store("unknown", name, flaw="no saver")
    is_known = name.startswith(_PACKAGE) and not is_given
    is_known &= name.rpartition(".")[0] not in _CLASSES  # Made in a way that is not modelled.
    return Store("durable" if is_known else "unknown", name)


def is_a_call_on(saver: Value, call: OutsideCall) -> bool:
    """Whether it is a method of a saver, or of this one's connection."""
    connection = saver.connection if isinstance(saver, _Saver) else None
    name = connection.qualified_name if isinstance(connection, Unknown) else ""
    return call.name.startswith(_PACKAGE) or (bool(name) and call.name.startswith(f"{name}."))


def as_it_ended(store: Store, saver: Value) -> Store:
    """The store of a run, given what became of it afterwards."""
    if isinstance(saver, _Saver) and saver.is_closed_under_a_stream:
        return store._replace(flaw="closed")
    savers = (each for each in alternatives(saver) if isinstance(each, MemorySaver | _Saver))
    sources = (each.source for each in savers)
    is_kept_later = any(isinstance(each, MemoryStore) and each.is_kept_later for each in sources)
    return store._replace(lifetime="unknown") if is_kept_later else store


def _any_store(vm: Interpreter, savers: Choice) -> Store:
    """Known if all are of one kind. One that start-up code sets is taken to have been set."""
    possible = narrowed_by_class(vm, savers)
    options = [each for each in possible if each is not None or not savers.is_lost]
    if not options or any(isinstance(each, Choice) for each in options):
        return Store("unknown")
    stores = [store_of(vm, each) for each in options]
    common = _in_common(stores, is_lost=savers.is_lost)
    # Code that enters a saver on only one way has most likely tested whether it needs that.
    is_entered = any(isinstance(each, _Opener) and each.is_ever_entered for each in options)
    weakest = None if is_entered else _weakest(stores)
    # A sync saver that start-up code sets may be meant for another way of starting the program.
    if weakest is None or (savers.is_lost and not weakest.flaw):
        return common
    made = weakest.origin and weakest.origin._replace(made=None)
    return weakest._replace(kind=common.kind, origin=made, lifetime=common.lifetime)


def _weakest(stores: Sequence[Store]) -> Store | None:
    """One that fails where the others would serve."""
    if unopened := next((each for each in stores if each.flaw == "not entered"), None):
        return unopened
    if any(each.flaw or each.interface == "async" for each in stores):
        return None
    return next((each for each in stores if each.interface == "sync"), None)


def _in_common(stores: Sequence[Store], *, is_lost: bool) -> Store:
    first, *others = stores
    if any(each.kind != first.kind for each in others) or (first.is_absent and is_lost):
        return _of_several_kinds(stores)
    # One of them may be new, but not on every way.
    origin = first.origin and first.origin._replace(made=None)
    if all(each._replace(origin=None) == first._replace(origin=None) for each in others):
        return first._replace(origin=origin)
    return Store(first.kind, first.name * all(each.name == first.name for each in others), origin)


def _of_several_kinds(stores: Sequence[Store]) -> Store:
    """A fallback to memory leaves the database there for all requests."""
    database = next((each for each in stores if each.kind == "durable" and not each.flaw), None)
    if database is None:
        return Store("unknown")
    if all(each.kind in ("durable", "memory") for each in stores):
        return Store("durable", address=database.address)
    return Store("unknown", lifetime="process", address=database.address)


def saver_at_hand(vm: Interpreter) -> Site | None:
    """Where one is made that the running function surely has, in a variable or in its object."""
    if not vm.stack.frames or vm.stack.handlers_running:
        return None
    held = list(vm.stack.frames[-1].scope.slots.values())
    held += [each for one in held if isinstance(one, Instance) for each in one.slots.values()]
    savers = (vm.paths.known.refine(each) for each in held)
    return next((each.source.at for each in savers if isinstance(each, MemorySaver | _Saver)), None)
