"""All that is known of Strands, by qualified name."""

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Instance
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.values import Unknown, Value
from wflint.facts.versions import Release
from wflint.frameworks import agents, retries
from wflint.frameworks.agents import Tool, hand_over, listed, text_of
from wflint.frameworks.describing import Record
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.sessions import Conversation
from wflint.frameworks.strands import interrupts, model, sessions
from wflint.frameworks.strands.interrupts import LIBRARIES, add_hook, as_tool
from wflint.frameworks.strands.model import Runnable

FRAMEWORK = model.FRAMEWORK

_AGENT = ("strands.Agent", "strands.agent.Agent", "strands.agent.agent.Agent")
_WINDOW_MODULES = (
    "",
    ".conversation_manager",
    ".conversation_manager.sliding_window_conversation_manager",
)
_HOOKS = ("hooks", "interventions", "plugins")
_REFUSES_OVERLAP = Release("strands-agents", (1, 22, 0))
_OF_BUILDERS = Table()

TABLE = Table(retries.TABLE | interrupts.TABLE | sessions.TABLE)
ROOTS = frozenset(
    {"Agent", "GraphBuilder", "Swarm", "Confirm", "HumanInTheLoop"}
    | {*interrupts.GUARDED, *interrupts.MIDDLEWARE.values(), *sessions.NAMES}
)
ROOT_KEYS = frozenset[str]()


class _Builder(Runnable):
    methods = _OF_BUILDERS

    naming: tuple[Call, Value] | None = None
    checks_ids = False


def _new(vm: Interpreter, call: Call, kind: str, of: type[Runnable] = Runnable) -> Runnable:
    place, memory = unconditional_place(vm, call.at), MemoryStore(vm, call.at)
    made = of(FRAMEWORK, place, kind=kind, memory=memory, lost=call.more_named)
    if kind == "agent":
        made.messages = Conversation(FRAMEWORK, kind, call.at, memory, refuses_overlap=True)
        made.messages.refuses_since = _REFUSES_OVERLAP
    made.is_stored = bool(call.more_named) or call.named.get("session_manager") is not None
    for hook in listed(vm, call.at, *map(call.named.get, _HOOKS)):
        made.is_stored |= isinstance(hook, Conversation)  # A session manager is a hook too.
        add_hook(vm, call, made, hook)
    return made


def _is_built_in(option: Value) -> bool:
    return option is None or (
        isinstance(option, Unknown)
        and option.qualified_name.startswith("strands.handlers.")
        and "Composite" not in option.qualified_name
    )


def _may_clear(manager: Value) -> bool:
    """Whether a conversation manager may leave no message after a run."""
    is_empty = isinstance(manager, Record) and manager.fields["window_size"] == 0
    return is_empty or isinstance(manager, Instance)


@TABLE.handles(
    *(f"strands.agent{each}.SlidingWindowConversationManager" for each in _WINDOW_MODULES)
)
def _window(
    vm: Interpreter, call: Call, /, window_size: Value = None, *given: Value, **options: Value
) -> Value:
    return Record("SlidingWindowConversationManager", call.at, {"window_size": window_size})


@TABLE.handles(*_AGENT)
def _agent(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    agent = _new(vm, call, "agent")
    agent.name = text_of(options.get("name"))
    agent.is_reentrant = "concurrent_invocation_mode" in options
    agent.is_serial = "tool_executor" in options
    agent.is_watched |= not _is_built_in(options.get("callback_handler"))
    if _may_clear(options.get("conversation_manager")):
        agent.forget_messages(vm)
    agent.session = sessions.session_of_agent(vm, call)
    at = call.sites.get("tools", call.at)
    agent.add((as_tool(vm, at, each) for each in listed(vm, at, options.get("tools"))), *LIBRARIES)
    agents.note_made(vm, agent)
    hand_over(vm, call, "strands.Agent", "tools", *_HOOKS)
    return agent


def _node(vm: Interpreter, call: Call, executor: Value, name: Value = None) -> Tool:
    name = text_of(name) or (executor.name if isinstance(executor, Tool) else "")
    node = Tool(FRAMEWORK, unconditional_place(vm, call.at), kind="node", name=name)
    node.add([agents.model_of(executor)])
    return node


@TABLE.handles("strands.multiagent.Swarm", "strands.multiagent.swarm.Swarm")
def _swarm(vm: Interpreter, call: Call, /, nodes: Value, **options: Value) -> Value:
    swarm = _new(vm, call, "swarm")
    swarm.members += [_node(vm, call, each) for each in listed(vm, call.at, nodes)]
    for each in swarm.speakers():  # A swarm clears an agent's messages before each of its turns.
        each.forget_messages(vm)
    if isinstance(options.get("session_manager"), Conversation):
        sessions.note_id(vm, call, "id", options.get("id"))
    agents.note_made(vm, swarm)
    return swarm


@TABLE.handles("strands.multiagent.GraphBuilder", "strands.multiagent.graph.GraphBuilder")
def _builder(vm: Interpreter, call: Call) -> Value:
    return _new(vm, call, "graph", _Builder)


@_OF_BUILDERS.handles("add_node")
def _add_node(
    vm: Interpreter, call: Call, builder: _Builder, /, executor: Value, node_id: Value = None
) -> Value:
    builder.members.append(node := _node(vm, call, executor, node_id))
    return node


def _name_of(node: Value) -> str:
    return node.name if isinstance(node, Tool) else text_of(node)


@_OF_BUILDERS.handles("add_edge")
def _add_edge(
    vm: Interpreter,
    call: Call,
    builder: _Builder,
    /,
    from_node: Value,
    to_node: Value,
    condition: Value = None,
) -> None:
    label = "" if condition is None else "if chosen"
    builder.edges.append((_name_of(from_node), _name_of(to_node), label))


@_OF_BUILDERS.handles("set_entry_point")
def _set_entry(vm: Interpreter, call: Call, builder: _Builder, /, node_id: Value) -> Value:
    builder.edges.append(("START", _name_of(node_id), ""))
    return builder


@_OF_BUILDERS.handles("set_hook_providers", "set_plugins")
def _set_hooks(
    vm: Interpreter, call: Call, builder: _Builder, /, *given: Value, **named: Value
) -> Value:
    # Providers register with what has the methods of an agent.
    registry = _new(vm, call.with_arguments(hooks=(*given, *named.values(), None)[0]), "graph")
    builder.members += registry.members
    return builder


@_OF_BUILDERS.handles("set_session_manager")
def _set_manager(
    vm: Interpreter, call: Call, builder: _Builder, /, session_manager: Value
) -> Value:
    builder.is_stored = session_manager is not None
    builder.checks_ids = isinstance(session_manager, Conversation)
    return builder


@_OF_BUILDERS.handles("set_graph_id")
def _set_id(vm: Interpreter, call: Call, builder: _Builder, /, graph_id: Value) -> Value:
    builder.naming = call, graph_id
    return builder


@_OF_BUILDERS.handles("reset_on_revisit", "set_max_node_executions")
@_OF_BUILDERS.handles("set_execution_timeout", "set_node_timeout")
def _set(vm: Interpreter, call: Call, builder: _Builder, /, *given: Value, **named: Value) -> Value:
    return builder


@_OF_BUILDERS.handles("build")
def _build(vm: Interpreter, call: Call, builder: _Builder, /) -> Value:
    graph = _new(vm, call, "graph")
    graph.members, graph.edges = list(builder.members), list(dict.fromkeys(builder.edges))
    graph.is_stored = builder.is_stored or builder.is_handed_on
    if builder.naming and builder.checks_ids:
        sessions.note_id(vm, builder.naming[0], "graph_id", builder.naming[1])
    agents.note_made(vm, graph)
    return graph


@TABLE.handles(
    *(f"strands.types.interrupt.InterruptResponse{each}" for each in ("", "Content")),
    "strands.types.content.ContentBlock",
)
def _typed_dict(vm: Interpreter, call: Call, /, **entries: Value) -> Value:
    return Dict(entries, at=call.at)


agents.allow_subclasses(TABLE, *_AGENT)
