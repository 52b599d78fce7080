"""All that is known of the OpenAI Agents SDK, by qualified name."""

import dataclasses

from wflint.evaluate.arguments import Call
from wflint.evaluate.functions import Awaitable, Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.values import Value
from wflint.frameworks import agents
from wflint.frameworks.agents import GenericClass, Tool, gate_of, hand_over, listed, make_tool
from wflint.frameworks.describing import describe
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.sessions import Conversation, note_history, note_turn

FRAMEWORK = "openai-agents"

_SESSIONS = {
    "SQLiteSession": ("", ".memory", ".memory.sqlite_session"),
    **{
        name: (".extensions.memory", f".extensions.memory.{module}_session")
        for name, module in {
            "AdvancedSQLiteSession": "advanced_sqlite",
            "AsyncSQLiteSession": "async_sqlite",
            "DaprSession": "dapr",
            "MongoDBSession": "mongodb",
            "RedisSession": "redis",
            "SQLAlchemySession": "sqlalchemy",
        }.items()
    },
}
_ON_A_SERVER = "OpenAIConversationsSession"
_OF_AGENTS = Table()

TABLE = Table()
ROOTS = frozenset({*_SESSIONS, _ON_A_SERVER, "Runner"})
ROOT_KEYS = frozenset({"needs_approval"})


class _Agent(agents.Agent):
    methods = _OF_AGENTS


def _members(vm: Interpreter, call: Call) -> list[Tool]:
    lists = (call.named.get(name) for name in ("tools", "handoffs", "mcp_servers"))
    return [each for given in lists for each in listed(vm, call, given) if isinstance(each, Tool)]


def _agent(vm: Interpreter, call: Call, /, name: Value, *given: Value, **options: Value) -> Value:
    agent = _Agent(FRAMEWORK, unconditional_place(vm, call.at), members=_members(vm, call))
    agent.name = name if isinstance(name, str) else ""
    agents.note_made(vm, agent)
    hand_over(vm, call, "agents.Agent")
    return agent


TABLE.update({name: GenericClass(name, _agent) for name in ("agents.Agent", "agents.agent.Agent")})


@_OF_AGENTS.handles("clone")
def _clone(vm: Interpreter, call: Call, agent: _Agent, /, **options: Value) -> Value:
    is_changed = call.more_named or options.keys() & {"handoffs", "mcp_servers", "tools"}
    members: list[Tool] = _members(vm, call) if is_changed else [agent]
    return dataclasses.replace(agent, place=unconditional_place(vm, call.at), members=members)


@TABLE.handles("agents.handoff", "agents.handoffs.handoff")
@_OF_AGENTS.handles("as_tool")
def _wrapped(
    vm: Interpreter, call: Call, /, agent: Value, *given: Value, **options: Value
) -> Value:
    """The outer run returns the inner agent's pauses."""
    hand_over(vm, call, "agents.handoff")
    gate = gate_of(vm, call, "needs_approval")
    members = [agent] if isinstance(agent, Tool) else []
    return Tool(FRAMEWORK, unconditional_place(vm, call.at), gate, members=members)


@TABLE.handles("agents.function_tool", "agents.tool.function_tool", "agents.decorators.tool")
def _function_tool(vm: Interpreter, call: Call, /, func: Value = None, **options: Value) -> Value:
    if func is None:
        return Partial(TABLE["agents.function_tool"], call)
    return make_tool(vm, FRAMEWORK, call.at, func, gate_of(vm, call, "needs_approval"))


@TABLE.handles(
    *(
        f"agents{module}.{name}"
        for module in ("", ".tool")
        for name in ("ApplyPatchTool", "CustomTool", "FunctionTool", "ShellTool")
    )
)
def _tool(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    is_decided = call.more_named or options.get("on_approval") is not None
    gate = None if is_decided else gate_of(vm, call, "needs_approval")
    hand_over(vm, call, "agents.FunctionTool")
    return make_tool(vm, FRAMEWORK, call.at, options.get("on_invoke_tool"), gate)


def _session(name: str) -> Native:
    def make(
        vm: Interpreter, call: Call, /, session_id: Value, *given: Value, **options: Value
    ) -> Value:
        made = Conversation(FRAMEWORK, "session", call.at, key=describe(vm, session_id))
        path = next(iter(given), options.get("db_path", call.more_named or ":memory:"))
        if "SQLite" in name and path == ":memory:":
            made.memory = MemoryStore(vm, call.at)
        values = (name, *given, *(options[each] for each in sorted(options)), call.more_named)
        made.address = tuple(describe(vm, each) for each in values)
        return made

    return Native(name, make)


for _name, _modules in _SESSIONS.items():
    for _constructor in (_name, f"{_name}.from_url"):
        TABLE.update({f"agents{each}.{_constructor}": _session(_name) for each in _modules})


@TABLE.handles(f"agents.{_ON_A_SERVER}", f"agents.memory.{_ON_A_SERVER}")
def _on_a_server(
    vm: Interpreter, call: Call, /, conversation_id: Value = None, **options: Value
) -> Conversation:
    if conversation_id is None:  # The object makes one when it is first used, and keeps to it.
        return Conversation(FRAMEWORK, "session", call.at, MemoryStore(vm, call.at))
    key = describe(vm, conversation_id)
    return Conversation(FRAMEWORK, "session", call.at, key=key, key_name="conversation_id")


def _runner(method: str) -> Native:
    def run(
        vm: Interpreter, call: Call, /, starting_agent: Value, input: Value, **options: Value
    ) -> Value:
        start, agent = len(vm.events), vm.paths.known.refine(starting_agent)
        if not isinstance(agent, _Agent):
            agent = _Agent(FRAMEWORK, unconditional_place(vm, call.at))
        session = vm.paths.known.refine(options.get("session"))
        if (key := options.get("conversation_id")) is not None and session is None:
            session = _on_a_server(vm, call, key)
        if isinstance(session, Conversation):
            note_turn(vm, call.at, session, session, may_overlap=True)
        ran, result = agents.note_run(vm, call, agent, f"agents.Runner.{method}")
        note_history(vm, call.at, FRAMEWORK, input, ran.result, "to_input_list")
        return Awaitable(result, vm.events[start:], call.at) if method == "run" else result

    return Native(method, run)


for _method in ("run", "run_streamed", "run_sync"):
    TABLE[f"agents.Runner.{_method}"] = TABLE[f"agents.run.Runner.{_method}"] = _runner(_method)
