"""The services that keep sessions."""

from collections.abc import Iterable
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Template, Value, alternatives, join
from wflint.facts.values import Data
from wflint.frameworks import describing
from wflint.frameworks.fresh import RANDOM_ID
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.stored_runs import InMemory
from wflint.source.file import Site

TABLE = Table()

VERTEX = "VertexAiSessionService"
_LASTING = {
    "DatabaseSessionService": "database",
    "SqliteSessionService": "sqlite",
    VERTEX: "vertex_ai",
}
_METHODS = Table()


class Service(Model):
    __slots__ = ("address", "at", "forgets", "name", "store")

    def __init__(self, vm: Interpreter, call: Call, name: str) -> None:
        self.name = name
        self.at = call.at
        place = unconditional_place(vm, call.at)
        self.store = None if name in _LASTING else InMemory(vm, place, "session service")
        given = (self.store,) if self.store else call.values
        self.address = tuple(describing.describe(vm, each) for each in given)
        self.forgets = False
        """The project deletes sessions, so one id may stand for a new session each time."""

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        self.forgets |= name.startswith("delete_session")
        if self.store and name in ("append_event", "sessions"):
            self.store.is_refilled = True
        method = _METHODS.get(name.removesuffix("_sync"))
        return Method(method, self) if method else super().attribute(vm, name, at)

    def parts(self) -> Iterable[Value]:
        return (self.store,)


class _Session(describing.Record):
    __slots__ = ()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "events":
            vm.events.append(HistoryRead(unconditional_place(vm, at)))
        return super().attribute(vm, name, at)


class HistoryRead(NamedTuple):
    """The events of a session are read, where a pause shows too."""

    place: Place


class Identified(NamedTuple):
    """Vertex AI is given an id for a new session."""

    place: Place
    key: Data


def note_id(vm: Interpreter, call: Call, service: Service, session_id: Value) -> None:
    if service.name != VERTEX or describing.entry(vm).is_test:
        return
    place = vm.place(call.sites.get("session_id", call.at))
    # Of a resource name, which ends in `sessions/ID`, the service takes the last part.
    for each in alternatives(vm.paths.known.refine(session_id)):
        if isinstance(each, str):
            *path, last = each.split("/")
            key = describing.describe(vm, last if last and path[-1:] == ["sessions"] else each)
            vm.events.append(Identified(place, key))
        elif isinstance(each, Template) and not any("sessions/" in x for x in each.literals):
            vm.events.append(Identified(place, describing.describe(vm, each)))


@_METHODS.handles("create_session")
def _create(
    vm: Interpreter, call: Call, service: Service, /, session_id: Value = None, **options: Value
) -> Value:
    note_id(vm, call, service, session_id)
    if session_id is None:
        session_id = vm.tracked(describing.FreshValue(vm, RANDOM_ID, call.at), "is new each time")
    return _session(vm, call, session_id)


@_METHODS.handles("get_session")
def _get(
    vm: Interpreter, call: Call, service: Service, /, session_id: Value, **options: Value
) -> Value:
    return join([_session(vm, call, session_id), None], vm.unknown(call.whole, "may find none"))


def _session(vm: Interpreter, call: Call, session_id: Value) -> _Session:
    vm.risks += 1
    given = {name: call.named[name] for name in ("app_name", "user_id") if name in call.named}
    return _Session("Session", call.at, {**given, "id": session_id})


def _maker(name: str) -> Native:
    def make(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Service:
        return Service(vm, call, name)

    return Native(f"google.adk.sessions.{name}", make)


for _name, _module in {**_LASTING, "InMemorySessionService": "in_memory"}.items():
    TABLE[f"google.adk.sessions.{_name}"] = _maker(_name)
    TABLE[f"google.adk.sessions.{_module}_session_service.{_name}"] = _maker(_name)
