"""All that is known of pydantic-ai, by qualified name."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Class, Instance
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import Awaitable, Closure, Partial, awaited
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.types import Form
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.frameworks import agents, describing, retries
from wflint.frameworks.actions import note_asking
from wflint.frameworks.agents import GenericClass, Tool, gate_of, hand_over, listed, make_tool
from wflint.frameworks.histories import note_history
from wflint.frameworks.pausing import note_pause, try_function, unconditional_place
from wflint.frameworks.pydantic_ai import stores, wrappers
from wflint.source.file import Site

FRAMEWORK = stores.FRAMEWORK
ERRORS = wrappers.ERRORS

TABLE = Table(retries.TABLE | stores.TABLE)
# Programs are full of agents that never pause. The users of the others name one of the rest.
PARTS = frozenset({"Agent"})
ROOTS = frozenset(
    {*PARTS, *ERRORS, stores.STORE, "DeferredToolRequests", "DeferredToolResults"}
    | {"ApprovalRequiredToolset", "ExternalToolset", "FunctionToolset", "HandleDeferredToolCalls"}
    | {"WrapperToolset"}
)
ROOT_KEYS = frozenset({"deferred_tool_results", "message_history", "requires_approval"})

_LIBRARY = "pydantic_ai."
_RUNS = ("run", "run_sync")
_STREAMS = ("iter", "run_stream", "run_stream_events", "run_stream_sync")
_MAY_DECIDE = ("Combined", "Dynamic", "HandleDeferred", "Hooks", "Input", "Prefix", "Wrapper")
"""In the names of the built-in capabilities that may decide a pause, or hold one that does."""
_BRING_A_HISTORY = ("capabilities", "conversation", "message_history", "spec")
_MARKERS = (".StructuredDict()", ".TextOutput()", ".ToolOutput()")
_WRAPPERS = ("Prefixed", "Prepared", "Renamed")
_OF_AGENTS = Table()
_OF_TOOLSETS = Table()


@dataclass(eq=False)
class Agent(agents.Agent):
    methods = _OF_AGENTS

    fails_on_a_pause: bool = False
    may_load_history: bool = False

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        vm.events.append(Started(unconditional_place(vm, cause.at), self, None))
        return ()


@dataclass(eq=False)
class _Toolset(Tool):
    methods = _OF_TOOLSETS

    kind: str = "toolset"


class Started(NamedTuple):
    place: Place
    agent: Agent
    added: list[Tool] | None
    """The toolsets of this run alone. None if the run may have its own way to take a pause."""
    is_narrowed: bool = False
    """Its own `output_type` stands in for one that would take a pause."""


class AnsweredAfresh(NamedTuple):
    """A run is given decisions, and none of the messages that hold their calls."""

    place: Place
    ran: agents.Ran


def _names(name: str, *modules: str) -> list[str]:
    return [f"pydantic_ai.{name}", *(f"pydantic_ai.{each}.{name}" for each in modules)]


def _is_plain_output(kind: Value) -> bool:
    """Whether an `output_type` surely leaves out `DeferredToolRequests`."""
    if isinstance(kind, List | tuple):
        return all(map(_is_plain_output, kind.items if isinstance(kind, List) else kind))
    if isinstance(kind, Form):
        return all(map(_is_plain_output, kind.arguments))
    if isinstance(kind, External | Native):
        return kind.name.startswith("builtins.")
    if isinstance(kind, Unknown):  # Such as `ToolOutput(...)`, which cannot hold the requests.
        return kind.qualified_name.startswith(_LIBRARY) and kind.qualified_name.endswith(_MARKERS)
    return kind is None or isinstance(kind, Class | Closure)


def _may_decide_pauses(vm: Interpreter, call: Call) -> bool:
    given = listed(vm, call.at, call.named.get("capabilities"))
    names = (each.qualified_name if isinstance(each, Unknown) else "" for each in given)
    return bool(call.more_named or call.named.get("spec")) or any(
        not name.startswith(_LIBRARY) or any(part in name for part in _MAY_DECIDE) for name in names
    )


def _may_serialise(call: Call) -> bool:
    settings = call.named.get("model_settings")
    is_plain = isinstance(settings, Dict) and "parallel_tool_calls" not in settings.slots
    is_limited = not {"max_tool_concurrency", "sequential"}.isdisjoint(call.named)
    return is_limited or not (settings is None or is_plain)


def _function(vm: Interpreter, call: Call, function: Value, gate: Site | None = None) -> Tool:
    tool = make_tool(vm, FRAMEWORK, call.at, function, gate)
    tool.errors = ERRORS
    return tool


def _tools(vm: Interpreter, call: Call, *lists: Value) -> Iterator[Value]:
    for each in listed(vm, call.at, *lists):
        if isinstance(each, Instance) and (method := closure_of(each.cls.lookup("call_tool"))):
            toolset = _function(vm, call, vm.attribute(each, "call_tool", call.at))
            # One that goes by the run's `deps` may, like a hook, let all of an agent's calls pass.
            toolset.kind = "hook" if "deps" in method.node.usage.read else "toolset"
            toolset.members += wrappers.gates_inside(each)
            yield toolset
        elif wrapped := wrappers.unchanged_toolset(each):
            yield from _tools(vm, call, (wrapped,))
        else:
            yield _function(vm, call, each) if closure_of(each) else each


def _agent(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    agent = Agent(FRAMEWORK, unconditional_place(vm, call.at), lost=call.more_named)
    agent.add(_tools(vm, call, options.get("tools"), options.get("toolsets")), _LIBRARY)
    agent.name, agent.is_serial = agents.text_of(options.get("name")), _may_serialise(call)
    is_plain, is_open = _is_plain_output(options.get("output_type")), _may_decide_pauses(vm, call)
    agent.fails_on_a_pause = is_plain and not is_open and not describing.entry(vm).is_test
    agent.returns_pauses = not is_plain and not is_open
    agent.may_load_history = is_open or "capabilities" in options
    outputs = options.get("output_type")
    for each in filter(closure_of, [outputs, *listed(vm, call.at, outputs)]):
        make_tool(vm, FRAMEWORK, call.at, each)  # An output function may run another agent.
    agents.note_made(vm, agent)
    hand_over(vm, call, "pydantic_ai.Agent", "output_type", "tools", "toolsets")
    return agent


def _tool(vm: Interpreter, call: Call, /, function: Value, **options: Value) -> Tool:
    tool = _function(vm, call, function, gate_of(vm, call, "requires_approval"))
    tool.name, tool.is_serial = (
        agents.text_of(options.get("name")) or tool.name,
        _may_serialise(call),
    )
    if closure_of(validator := options.get("args_validator")):
        tool.members.append(_function(vm, call, validator))
    return tool


def _toolset(vm: Interpreter, call: Call, /, tools: Value = (), **options: Value) -> Value:
    toolset = _Toolset(FRAMEWORK, unconditional_place(vm, call.at), is_serial=_may_serialise(call))
    toolset.gate = gate_of(vm, call, "requires_approval")
    toolset.add(_tools(vm, call, tools, options.get("toolsets")), _LIBRARY)
    return toolset


def _gated(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    hand_over(vm, call, "pydantic_ai.ApprovalRequiredToolset")
    toolset = _Toolset(FRAMEWORK, unconditional_place(vm, call.at), call.at)
    toolset.add(each for each in call.values if isinstance(each, Tool))
    toolset.errors = ERRORS
    return toolset


def _external(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    return _Toolset(FRAMEWORK, unconditional_place(vm, call.at), call.at)


def _gated_outside(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    return _gated(vm, call) if callee.qualified_name.startswith(_LIBRARY) else MISSING


@_OF_TOOLSETS.handles("__enter__", "defer_loading", "include_return_schemas", "with_metadata")
@_OF_TOOLSETS.handles(*(each.lower() for each in _WRAPPERS))
def _same(vm: Interpreter, call: Call, /, wrapped: Value, *given: Value, **options: Value) -> Value:
    return wrapped


@_OF_TOOLSETS.handles("filtered")
def _filtered(vm: Interpreter, call: Call, /, wrapped: Value, filter_func: Value) -> Value:
    def is_hidden(tool: Tool) -> bool:
        definition = describing.Record("ToolDefinition", call.at, {"name": tool.name})
        given = call.with_arguments(vm.unknown(call.at, "is the context of a run"), definition)
        return vm.decide(awaited(vm.try_out(lambda: vm.call(filter_func, given))), call.at) is False

    tools = wrapped.with_members() if isinstance(wrapped, Tool) else []
    hidden = [each for each in tools if each.kind == "tool" and each.name and is_hidden(each)]
    return _without(wrapped, hidden) if hidden and isinstance(wrapped, Tool) else wrapped


def _without(toolset: Tool, hidden: list[Tool]) -> Tool:
    if not isinstance(toolset, _Toolset):
        return toolset
    members = [_without(each, hidden) for each in toolset.members if each not in hidden]
    # What asks for approval of some calls may do so only for those of the hidden tools.
    return replace(toolset, members=members, gate=None if toolset.errors else toolset.gate)


@_OF_AGENTS.handles("tool", "tool_plain")
@_OF_TOOLSETS.handles("add_function", "tool", "tool_plain")
def _register(
    vm: Interpreter, call: Call, owner: Tool, /, func: Value = None, **options: Value
) -> Value:
    if func is None:
        return Partial(_OF_AGENTS["tool"], call)
    owner.members.append(_tool(vm, call, func, **options))
    return func


@_OF_TOOLSETS.handles("add_tool")
def _add_tool(vm: Interpreter, call: Call, toolset: Tool, /, tool: Value) -> None:
    toolset.add([tool], _LIBRARY)


@_OF_AGENTS.handles("instructions", "on_event", "output_validator", "system_prompt")
def _keep(vm: Interpreter, call: Call, agent: Agent, /, func: Value = None, **rest: Value) -> Value:
    return (
        func
        if closure_of(func)
        else Partial(_OF_AGENTS["instructions"], call.with_arguments(agent))
    )


@_OF_AGENTS.handles("toolset")
def _dynamic(
    vm: Interpreter, call: Call, agent: Agent, /, func: Value = None, **options: Value
) -> Value:
    if func is None:
        return Partial(_OF_AGENTS["toolset"], call)
    made = awaited(try_function(vm, func, call.at).returned)
    agent.add(_tools(vm, call, (made,)), _LIBRARY)
    return func


def _run(vm: Interpreter, call: Call, agent: Agent | Unknown, method: str) -> Value:
    start, options = len(vm.events), call.named
    returns_pauses = isinstance(agent, Agent) and _note_start(vm, call, agent)
    ran, result = agents.note_run(
        vm,
        call,
        FRAMEWORK,
        agent,
        f"pydantic_ai.Agent().{method}",
        returns_pauses=returns_pauses,
        is_resume=options.get("deferred_tool_results") is not None,
        is_stream=method in _STREAMS,
    )
    note_history(vm, ran, options.get("message_history") or options.get("conversation"))
    agents.supply_context(vm, call, agent, "deps")
    if isinstance(agent, Agent) and ran.is_resume and _has_no_history(call, agent):
        vm.events.append(AnsweredAfresh(ran.place, ran))
    return Awaitable(result, vm.events[start:], call.at) if method == "run" else result


def _has_no_history(call: Call, agent: Agent) -> bool:
    is_open = call.more_named or agent.may_load_history
    return not is_open and call.named.keys().isdisjoint(_BRING_A_HISTORY)


def _note_start(vm: Interpreter, call: Call, agent: Agent) -> bool:
    """Returns whether a pause ends this run."""
    is_open, output = _may_decide_pauses(vm, call), call.named.get("output_type")
    may_defer = not _is_plain_output(output)
    added = _Toolset(FRAMEWORK, unconditional_place(vm, call.at))
    added.add(_tools(vm, call, call.named.get("toolsets")))
    if not describing.entry(vm).is_test:
        tools: list[Tool] | None = None if is_open or may_defer else [added]
        is_narrowed = output is not None and agent.returns_pauses
        vm.events.append(Started(added.place, agent, tools, is_narrowed))
    agent.is_serial |= _may_serialise(call)
    return not is_open and (agent.returns_pauses if output is None else may_defer)


def _runner(method: str) -> Native:
    def run(vm: Interpreter, call: Call, agent: Agent, /, *given: Value, **options: Value) -> Value:
        return _run(vm, call, agent, method)

    return Native(method, run)


def _run_outside(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """An unknown agent is known by the option that resumes it."""
    if "deferred_tool_results" not in call.named:
        return MISSING
    return _run(vm, call, callee, callee.qualified_name.rpartition(".")[2])


def _note_question(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    vm.memo[_note_question, call.whole] = call.named.get(
        "metadata", next(iter(call.positional), None)
    )
    return MISSING


def _raiser(error: str) -> Native:
    def raise_it(vm: Interpreter, call: Call) -> None:
        pause = note_pause(vm, call.at, FRAMEWORK, lineage=wrappers.lineage_of(error))
        if error == "ApprovalRequired":  # A deferred call is not made again.
            note_asking(vm, pause, vm.memo.get((_note_question, call.at)))

    return Native(error, raise_it)


_OF_AGENTS.update({method: _runner(method) for method in (*_RUNS, *_STREAMS)})
_OF_AGENTS["__enter__"] = _OF_TOOLSETS["__enter__"]
_OF_TOOLSETS["call_tool"] = Native("call_tool", wrappers.call_tool)
_OF_TOOLSETS["approval_required"] = Native("approval_required", _gated)
TABLE.update({f"*.{method}": _run_outside for method in (*_RUNS, *_STREAMS)})
TABLE.update({"*.approval_required": _gated_outside, "*.ApprovalRequired": _note_question})
TABLE["pydantic_ai.RunContext[]"] = "deps"
_FUNCTION_TOOLSET = _names("FunctionToolset", "toolsets", "toolsets.function")
_CLASSES: Iterable[tuple[Callable[..., Value], list[str]]] = (
    (_agent, _names("Agent", "agent")),
    (_tool, _names("Tool", "tools")),
    (_toolset, _FUNCTION_TOOLSET),
    (_toolset, _names("CombinedToolset", "toolsets", "toolsets.combined")),
    (_gated, _names("ApprovalRequiredToolset", "toolsets", "toolsets.approval_required")),
    (_external, _names("ExternalToolset", "toolsets", "toolsets.external")),
    (_filtered, _names("FilteredToolset", "toolsets", "toolsets.filtered")),
    *((_same, _names(f"{x}Toolset", "toolsets", f"toolsets.{x.lower()}")) for x in _WRAPPERS),
)
for _handler, _qualified in _CLASSES:
    TABLE.update({name: GenericClass(name, _handler) for name in _qualified})
for _name in _names("WrapperToolset", "toolsets", "toolsets.wrapper"):
    TABLE[_name] = wrappers.WrapperToolset()
agents.allow_subclasses(TABLE, *_names("Agent", "agent"))
agents.allow_subclasses(TABLE, *_FUNCTION_TOOLSET, unless_defined=("call_tool", "get_tools"))
for _error in ERRORS:
    TABLE.update({f"raise {name}": _raiser(_error) for name in _names(_error, "exceptions")})
