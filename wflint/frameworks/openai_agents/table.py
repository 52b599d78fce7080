"""All that is known of the OpenAI Agents SDK, by qualified name."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Awaitable, Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import contents
from wflint.evaluate.values import Unknown, Value, alternatives
from wflint.frameworks import agents, describing
from wflint.frameworks.agents import GenericClass, Tool, gate_of, hand_over, listed, make_tool
from wflint.frameworks.describing import Record
from wflint.frameworks.histories import note_history
from wflint.frameworks.openai_agents import sessions
from wflint.frameworks.pausing import unconditional_place
from wflint.frameworks.sessions import Conversation, note_turn
from wflint.source.file import Site

FRAMEWORK = sessions.FRAMEWORK

TABLE = Table(sessions.TABLE)
PARTS = frozenset({"Agent", "SandboxAgent"})
ROOTS = frozenset({*sessions.NAMES, *PARTS, "Runner"})
ROOT_KEYS = frozenset({"needs_approval", "require_approval"})
# Every run names `Runner`, so code that only holds an agent or a session can be left alone.
RUN_METHODS = frozenset({"run_streamed"})
OTHER_METHODS = frozenset({"as_tool"})

_LISTS = {"tools": "tools", "handoffs": "handoffs", "mcp_servers": "servers"}
_OF_AGENTS = Table()
_OF_LISTS = Table()
_OF_SERVERS = Table()


class SessionGiven(NamedTuple):
    place: Place
    lost: Unknown | None


class _Members(Tool):
    """One of an agent's lists, which code may add to later, as for a handoff back."""

    methods = _OF_LISTS

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        return [*self.members, *([self.lost.as_gap()] if self.lost else [])]


class _Agent(agents.Agent):
    methods = _OF_AGENTS

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "name" and self.name:
            return self.name
        return self._list(name) if name in _LISTS else super().attribute(vm, name, at)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        if name in _LISTS:
            items = _listed(vm, at, value)
            self.members = [each for each in self.members if each.kind != _LISTS[name]]
            self._list(name).add(items, "agents.")
        self.is_serial |= name == "model_settings"

    def _list(self, name: str) -> Tool:
        kind = _LISTS[name]
        if not any(each.kind == kind for each in self.members):
            self.members.append(_Members(FRAMEWORK, self.place, kind=kind))
        return next(each for each in self.members if each.kind == kind)


class _Function(Tool):
    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        if name == "needs_approval":
            self.gate = at if vm.decide(value, at) is True else None


class _Server(Tool):
    methods = _OF_SERVERS


def _names(module: str, *names: str) -> Iterable[str]:
    return (f"{owner}.{name}" for owner in ("agents", f"agents.{module}") for name in names)


def _listed(vm: Interpreter, at: Site, given: Value) -> list[Value]:
    return listed(vm, at, List(given.iterate(vm, at)) if isinstance(given, _Members) else given)


def _configure(vm: Interpreter, call: Call, agent: _Agent) -> _Agent:
    for name in _LISTS:
        if name in call.named:
            agent.assign(vm, name, call.named[name], call.at)
    agent.lost = call.more_named
    agent.is_serial |= _may_serialise(call.named.get("model_settings"))
    agents.note_made(vm, agent)
    hand_over(vm, call, "agents.Agent", *_LISTS)
    return agent


def _may_serialise(settings: Value) -> bool:
    is_known = isinstance(settings, Record) and "parallel_tool_calls" not in settings.fields
    return settings is not None and not is_known


def _agent(vm: Interpreter, call: Call, /, name: Value, *given: Value, **options: Value) -> Value:
    place = unconditional_place(vm, call.at)
    return _configure(vm, call, _Agent(FRAMEWORK, place, name=agents.text_of(name)))


@_OF_AGENTS.handles("clone")
def _clone(vm: Interpreter, call: Call, agent: _Agent, /, **options: Value) -> Value:
    twin = dataclasses.replace(agent, place=unconditional_place(vm, call.at))
    twin.members = [] if call.more_named else list(agent.members)
    twin.name = agents.text_of(options.get("name", agent.name))
    return _configure(vm, call, twin)


@_OF_LISTS.handles("append", "insert")
def _append(vm: Interpreter, call: Call, members: _Members, /, *given: Value) -> None:
    members.add(listed(vm, call.at, given[-1:]), "agents.")


@_OF_LISTS.handles("extend")
def _extend(vm: Interpreter, call: Call, members: _Members, given: Value, /) -> None:
    members.add(_listed(vm, call.at, given), "agents.")


@TABLE.handles(*_names("model_settings", "ModelSettings"))
def _settings(vm: Interpreter, call: Call, /, **options: Value) -> Value:
    return call.more_named or Record("ModelSettings", call.at, options)


@TABLE.handles(*_names("handoffs", "handoff"))
def _handoff(
    vm: Interpreter, call: Call, /, agent: Value, *given: Value, **options: Value
) -> Value:
    hand_over(vm, call, "agents.handoff", "agent")
    return agents.model_of(agent)


@_OF_AGENTS.handles("as_tool")
def _as_tool(
    vm: Interpreter, call: Call, agent: _Agent, /, tool_name: Value, *given: Value, **options: Value
) -> Value:
    """The outer run returns the inner agent's pauses."""
    hand_over(vm, call, "agents.Agent().as_tool")
    place, gate = unconditional_place(vm, call.at), gate_of(vm, call, "needs_approval")
    return _Function(FRAMEWORK, place, gate, members=[agent], name=agents.text_of(tool_name))


@TABLE.handles(*_names("tool", "function_tool"), "agents.decorators.tool")
def _function_tool(vm: Interpreter, call: Call, /, func: Value = None, **options: Value) -> Value:
    if func is None:
        return Partial(TABLE["agents.function_tool"], call)
    return _function(vm, call, func, gate_of(vm, call, "needs_approval"))


def _function(vm: Interpreter, call: Call, function: Value, gate: Site | None) -> Tool:
    is_offered = call.named.get("is_enabled") is not False
    tool = make_tool(vm, FRAMEWORK, call.at, function, gate if is_offered else None, of=_Function)
    tool.name = agents.text_of(call.named.get("name_override", call.named.get("name"))) or tool.name
    return tool


@TABLE.handles(*_names("tool", "tool_namespace"))
def _namespace(vm: Interpreter, call: Call, /, *, tools: Value, **options: Value) -> Value:
    return tools


@TABLE.handles(*_names("tool", "ApplyPatchTool", "CustomTool", "FunctionTool", "ShellTool"))
def _tool(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    is_decided = call.more_named or options.get("on_approval") is not None
    gate = None if is_decided else gate_of(vm, call, "needs_approval")
    hand_over(vm, call, "agents.FunctionTool")
    return _function(vm, call, options.get("on_invoke_tool"), gate)


def _asks(vm: Interpreter, policy: Value, at: Site) -> bool:
    """Whether a `require_approval` surely gates some tool of a server."""
    if isinstance(policy, Dict):
        return "always" in policy.slots or any(x in ("always", True) for x in policy.slots.values())
    return policy != "never" and not isinstance(policy, Unknown) and vm.decide(policy, at) is True


@TABLE.handles(*_names("tool", "HostedMCPTool"))
def _hosted_server(
    vm: Interpreter, call: Call, /, tool_config: Value, on_approval_request: Value = None
) -> Value:
    policy = tool_config.slots.get("require_approval") if isinstance(tool_config, Dict) else None
    asks = on_approval_request is None and _asks(vm, policy, call.at)
    gate = call.sites.get("tool_config", call.at) if asks else None
    return Tool(FRAMEWORK, unconditional_place(vm, call.at), gate, kind="server")


@TABLE.handles(
    *(
        f"agents.mcp{module}.MCPServer{transport}"
        for module in ("", ".server")
        for transport in ("Sse", "Stdio", "StreamableHttp")
    )
)
def _server(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    asks = _asks(vm, options.get("require_approval"), call.at)
    gate = call.sites.get("require_approval", call.at) if asks else None
    name = agents.text_of(options.get("name"))
    return _Server(FRAMEWORK, unconditional_place(vm, call.at), gate, kind="server", name=name)


@_OF_SERVERS.handles("__enter__")
def _enter(vm: Interpreter, call: Call, server: _Server, /) -> Value:
    return server


def _is_a_state(given: Value) -> bool:
    """Whether a run's input is that of a run which has paused."""
    found = (each for each in contents([given]) if isinstance(each, Unknown))
    return any(".to_state()" in x.qualified_name or ".RunState" in x.qualified_name for x in found)


def _to_run(vm: Interpreter, call: Call, given: Value) -> agents.Agent | Unknown:
    found = map(agents.model_of, alternatives(vm.paths.known.refine(given)))
    known: list[Tool] = [each for each in found if isinstance(each, _Agent)]
    if len(known) == 1 and isinstance(known[0], _Agent):
        return known[0]
    if known:
        return _Agent(FRAMEWORK, unconditional_place(vm, call.at), members=known)
    return (
        given if isinstance(given, Unknown) else vm.unknown(call.whole, "runs a class of its own")
    )


def _note_session(vm: Interpreter, call: Call, options: dict[str, Value]) -> None:
    given = vm.paths.known.refine(options.get("session"))
    if (key := options.get("conversation_id")) is not None and given is None:
        given = sessions.on_a_server(vm, call, key)
    found = [sessions.model_of(vm, each) for each in alternatives(given) if each is not None]
    for session in (each for each in found if isinstance(each, Conversation)):
        # Of several that it may be, each call may get another.
        note_turn(vm, call.at, session, session, may_overlap=len(found) == 1)
    if found and not describing.entry(vm).is_test:
        is_known = any(isinstance(each, Conversation) for each in found)
        own = vm.unknown(call.sites.get("session", call.at), "is of a class that is not followed")
        lost = None if is_known else given if isinstance(given, Unknown) else own
        vm.events.append(SessionGiven(unconditional_place(vm, call.at), lost))


@TABLE.handles(*_names("run", "Runner"))
def _instance(vm: Interpreter, call: Call) -> Value:
    """All its methods are the class's."""
    return vm.external("agents.Runner", call.at)


def _runner(method: str) -> Native:
    def run(
        vm: Interpreter, call: Call, /, starting_agent: Value, input: Value, **options: Value
    ) -> Value:
        start, agent = len(vm.events), _to_run(vm, call, starting_agent)
        _note_session(vm, call, options)
        if isinstance(agent, _Agent) and "run_config" in options:
            agent.is_serial = True  # It may say so.
        ran, result = agents.note_run(
            vm,
            call,
            FRAMEWORK,
            agent,
            f"agents.Runner.{method}",
            is_resume=_is_a_state(input),
            is_stream=method == "run_streamed",
        )
        note_history(vm, ran, options.get("previous_response_id") or input)
        agents.supply_context(vm, call, agent, "context")
        return Awaitable(result, vm.events[start:], call.at) if method == "run" else result

    return Native(method, run)


for _name in (*_names("agent", "Agent"), *_names("sandbox", "SandboxAgent")):
    TABLE[_name] = GenericClass(_name, _agent)
    agents.allow_subclasses(TABLE, _name)
for _method in ("run", "run_streamed", "run_sync"):
    TABLE.update(dict.fromkeys(_names("run", f"Runner.{_method}"), _runner(_method)))
