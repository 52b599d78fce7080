"""Session managers, and the ids that they make paths of."""

import dataclasses
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value
from wflint.facts.values import Constant, Data, Open, Text
from wflint.frameworks import describing
from wflint.frameworks.agents import hand_over, text_of
from wflint.frameworks.describing import describe
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.sessions import Conversation
from wflint.frameworks.stored_runs import InMemory
from wflint.frameworks.strands.model import FRAMEWORK

_MANAGERS = {
    "FileSessionManager": "file",
    "RepositorySessionManager": "repository",
    "S3SessionManager": "s3",
}
_LASTING = (".LocalFileStorage()", ".S3Storage()")

TABLE = Table()
NAMES = frozenset({*_MANAGERS, "SnapshotSessionManager"})


class Identified(NamedTuple):
    """An id is given that becomes part of a path."""

    place: Place
    option: str
    value: Data
    reserved: tuple[str, ...]


def note_id(vm: Interpreter, call: Call, option: str, value: Value, *reserved: str) -> None:
    if value is not None and not describing.entry(vm).is_test:
        place, key = unconditional_place(vm, call.sites.get(option, call.at)), describe(vm, value)
        if isinstance(key, Open) and key.name in ("os.path.join()", "posixpath.join()"):
            key = Text((key, Constant("/"), key))
        vm.events.append(Identified(place, option, key, reserved))


def session_of_agent(vm: Interpreter, call: Call) -> Conversation | None:
    """Each agent has its own messages in a session, under its `agent_id`."""
    agent_id = call.named.get("agent_id", call.more_named)
    note_id(vm, call, "agent_id", agent_id)
    manager = vm.paths.known.refine(call.named.get("session_manager"))
    # A manager without a storage takes the agent's.
    if not isinstance(manager, Conversation) or not (
        manager.address or _lasts(call.named.get("storage"))
    ):
        return None
    address = manager.address or (describe(vm, call.named.get("storage")),)
    return dataclasses.replace(manager, address=(*address, describe(vm, agent_id or "default")))


def _lasts(storage: Value) -> bool:
    """The default is a folder."""
    return storage is None or (
        isinstance(storage, Unknown) and storage.qualified_name.endswith(_LASTING)
    )


def _manager(name: str) -> Native:
    def make(
        vm: Interpreter, call: Call, /, session_id: Value, *given: Value, **options: Value
    ) -> Value:
        if "Repository" not in name:  # Only its repository could refuse an id.
            note_id(vm, call, "session_id", session_id)
        where = map(options.get, ("storage_dir", "bucket", "prefix", "session_repository"))
        address = tuple(describe(vm, each) for each in (*given, *where, call.more_named))
        key = describe(vm, session_id)
        return Conversation(FRAMEWORK, "session", call.at, key=key, address=address)

    return Native(name, make)


@TABLE.handles(
    "strands.storage.InMemoryStorage", "strands.storage.in_memory_storage.InMemoryStorage"
)
def _in_memory(vm: Interpreter, call: Call) -> Value:
    return InMemory(vm, unconditional_place(vm, call.at), "InMemoryStorage")


@TABLE.handles(
    "strands.session.SnapshotSessionManager",
    "strands.session.snapshot_session_manager.SnapshotSessionManager",
)
def _snapshots(
    vm: Interpreter, call: Call, /, session_id: Value = "default-session", **options: Value
) -> Value:
    blank = text_of(session_id) if text_of(session_id).isspace() else ""
    note_id(vm, call, "session_id", session_id, blank, ".", "..")
    storage = options.get("storage", call.more_named)
    memory = storage.memory if isinstance(storage, InMemory) else None
    if isinstance(storage, InMemory) and storage.memory.lifetime(vm, storage) == "request":
        return None  # It keeps nothing longer than its agent does.
    if not (memory or _lasts(storage)):
        return hand_over(vm, call, "strands.session.SnapshotSessionManager")
    key, address = describe(vm, session_id), () if storage is None else (describe(vm, storage),)
    return Conversation(FRAMEWORK, "session", call.at, key=key, address=address, store=memory)


for _name, _kind in _MANAGERS.items():
    for _module in ("strands.session", f"strands.session.{_kind}_session_manager"):
        TABLE[f"{_module}.{_name}"] = _manager(f"{_module}.{_name}")
