"""All that is known of Strands, by qualified name."""

from dataclasses import dataclass
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Awaitable, Partial, parameters_left
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.facts.values import Data
from wflint.frameworks import agents, describing, retries
from wflint.frameworks.actions import note_asking
from wflint.frameworks.agents import Tool, hand_over, listed, make_tool
from wflint.frameworks.concurrency import is_on_an_event_loop
from wflint.frameworks.describing import describe
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import note_pause, unconditional_place
from wflint.frameworks.sessions import Conversation, Rewritten, note_turn
from wflint.source.file import Site

FRAMEWORK = "strands"
CONTEXT = "context"
"""The kind of source that a tool's context and a hook's event are."""

_MANAGERS = {"FileSessionManager": "file", "S3SessionManager": "s3"}
_EVENTS = ("BeforeModelCallEvent", "BeforeNodeCallEvent", "BeforeToolCallEvent", "BeforeToolsEvent")
_INTERRUPTS = tuple(f".{name}().interrupt" for name in ("ToolContext", *_EVENTS))
_LASTING = (".LocalFileStorage()", ".S3Storage()")
_TOOL = "<tool>"
_OF_AGENTS = Table()

TABLE = Table(retries.TABLE)
ROOTS = frozenset({"Agent", "ToolContext", *_EVENTS, *_MANAGERS, "SnapshotSessionManager"})
ROOT_KEYS = frozenset[str]()


class Identified(NamedTuple):
    """An id is given that becomes part of a path."""

    place: Place
    option: str
    value: Data
    reserved: tuple[str, ...]


@dataclass(eq=False, kw_only=True)
class _Agent(agents.Agent):
    methods = _OF_AGENTS

    messages: Conversation
    session: Conversation | None = None
    is_reentrant: bool = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("load_snapshot", "messages"):
            vm.events.append(Rewritten(unconditional_place(vm, at), self.messages))
        return self if name == "hooks" else super().attribute(vm, name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        self.attribute(vm, name, at)
        super().assign(vm, name, value, at)

    def call(self, vm: Interpreter, call: Call) -> Value:
        # A call that blocks the event loop lets no other coroutine in.
        return self.run(vm, call, "__call__", may_overlap=not is_on_an_event_loop(vm))

    def run(self, vm: Interpreter, call: Call, method: str, *, may_overlap: bool = True) -> Value:
        may_overlap &= not self.is_reentrant and "idempotency_token" not in call.named
        for conversation in filter(None, (self.messages, self.session)):
            note_turn(vm, call.at, conversation, self, may_overlap=may_overlap)
        is_whole = method != "stream_async"
        name = f"strands.Agent().{method}"
        return agents.note_run(vm, call, self, name, returns_pauses=is_whole)[1]


def _note_id(vm: Interpreter, call: Call, option: str, value: Value, *reserved: str) -> None:
    if value is not None and not describing.entry(vm).is_test:
        place = vm.place(call.sites.get(option, call.at))
        vm.events.append(Identified(place, option, describe(vm, value), reserved))


@TABLE.handles("strands.Agent", "strands.agent.Agent", "strands.agent.agent.Agent")
def _agent(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    own = Conversation(FRAMEWORK, "agent", call.at, MemoryStore(vm, call.at), refuses_overlap=True)
    agent = _Agent(FRAMEWORK, unconditional_place(vm, call.at), messages=own)
    agent.name = name if isinstance(name := options.get("name"), str) else ""
    agent.is_reentrant = "concurrent_invocation_mode" in options
    agent_id = options.get("agent_id", call.more_named)
    _note_id(vm, call, "agent_id", agent_id)
    if isinstance(manager := vm.paths.known.refine(options.get("session_manager")), Conversation):
        address = (*manager.address, describe(vm, agent_id or "default"))
        agent.session = Conversation(FRAMEWORK, "session", manager.at, key=manager.key)
        agent.session.address = address
        if isinstance(agent_id, Unknown):  # It may be what tells users apart.
            vm.events.append(Rewritten(agent.place, agent.session))
    for each in listed(vm, call, options.get("tools")):
        closure = closure_of(each)
        tool = closure.slots.get(_TOOL) if closure else each
        agent.members += [tool] if isinstance(tool, Tool) else []
    for hook in listed(vm, call, options.get("hooks")):
        _add_hook(vm, call, agent, hook)
    agents.note_made(vm, agent)
    hand_over(vm, call, "strands.Agent")
    return agent


@_OF_AGENTS.handles("invoke_async")
def _invoke(vm: Interpreter, call: Call, agent: _Agent, /, *given: Value, **rest: Value) -> Value:
    start = len(vm.events)
    return Awaitable(agent.run(vm, call, "invoke_async"), vm.events[start:], call.at)


@_OF_AGENTS.handles("stream_async")
def _stream(vm: Interpreter, call: Call, agent: _Agent, /, *given: Value, **rest: Value) -> Value:
    return agent.run(vm, call, "stream_async")


@_OF_AGENTS.handles("as_tool")
def _as_tool(vm: Interpreter, call: Call, agent: _Agent, /, **options: Value) -> Value:
    return Tool(FRAMEWORK, unconditional_place(vm, call.at), members=[agent])


@_OF_AGENTS.handles("add_hook")
def _add_hook(
    vm: Interpreter, call: Call, agent: _Agent, /, callback: Value, event_type: Value = None
) -> None:
    if isinstance(callback, Instance):
        vm.call(vm.attribute(callback, "register_hooks", call.at), call.with_arguments(agent))
    elif closure_of(callback):
        name = event_type.qualified_name if isinstance(event_type, Unknown) else ""
        events = (parameters_left(callback) or ())[:1] if name.endswith(_EVENTS) else ()
        given = {each.name: _context(vm, call.at, name) for each in events}
        agent.members.append(hook := make_tool(vm, FRAMEWORK, call.at, callback, given=given))
        hook.is_hook = True


@_OF_AGENTS.handles("add_callback")
def _add_callback(
    vm: Interpreter, call: Call, agent: _Agent, /, event_type: Value, callback: Value, **rest: Value
) -> None:
    """An agent stands in for its own registry of hooks."""
    _add_hook(vm, call, agent, callback, event_type)


def _context(vm: Interpreter, at: Site, class_name: str) -> Value:
    return vm.tracked(Source(CONTEXT, at), "is given by Strands", f"{class_name}()")


@TABLE.handles("strands.tool", "strands.tools.tool", "strands.tools.decorator.tool")
def _tool(
    vm: Interpreter, call: Call, /, func: Value = None, context: Value = False, **options: Value
) -> Value:
    """The function can still be called, as a method too."""
    if func is None:
        return Partial(TABLE["strands.tool"], call)
    if closure := closure_of(func):
        name = "tool_context" if context is True else context
        given = (
            {name: _context(vm, call.at, "strands.ToolContext")} if isinstance(name, str) else {}
        )
        vm.heap.write(closure, _TOOL, make_tool(vm, FRAMEWORK, call.at, func, given=given))
    return func


def _interrupt(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    name = callee.qualified_name
    if not (name.startswith("strands.") and name.endswith(_INTERRUPTS)):
        return MISSING
    lineage = ("InterruptException", "Exception", "BaseException")
    note_asking(vm, note_pause(vm, call.at, FRAMEWORK, lineage=lineage))
    vm.risks += 1
    return vm.unknown(call.whole, "is a person's answer")


def _manager(name: str) -> Native:
    def make(
        vm: Interpreter, call: Call, /, session_id: Value, *given: Value, **options: Value
    ) -> Value:
        _note_id(vm, call, "session_id", session_id)
        where = (options.get(each) for each in ("storage_dir", "bucket", "prefix"))
        address = tuple(describe(vm, each) for each in (*given, *where, call.more_named))
        key = describe(vm, session_id)
        return Conversation(FRAMEWORK, "session", call.at, key=key, address=address)

    return Native(name, make)


@TABLE.handles(
    "strands.session.SnapshotSessionManager",
    "strands.session.snapshot_session_manager.SnapshotSessionManager",
)
def _snapshots(
    vm: Interpreter, call: Call, /, session_id: Value = "default-session", **options: Value
) -> Value:
    _note_id(vm, call, "session_id", session_id, "", ".", "..")
    storage = options.get("storage")
    if not (isinstance(storage, Unknown) and storage.qualified_name.endswith(_LASTING)):
        return hand_over(vm, call, "strands.session.SnapshotSessionManager")
    key, address = describe(vm, session_id), (describe(vm, storage),)
    return Conversation(FRAMEWORK, "session", call.at, key=key, address=address)


TABLE["*.interrupt"] = _interrupt
for _name, _kind in _MANAGERS.items():
    for _module in ("strands.session", f"strands.session.{_kind}_session_manager"):
        TABLE[f"{_module}.{_name}"] = _manager(f"{_module}.{_name}")
