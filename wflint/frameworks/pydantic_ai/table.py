"""All that is known of pydantic-ai, by qualified name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Class
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.types import Form
from wflint.evaluate.values import MISSING, External, Unknown, Value
from wflint.frameworks import agents, describing, retries
from wflint.frameworks.actions import note_asking
from wflint.frameworks.agents import GenericClass, Tool, gate_of, hand_over, listed, make_tool
from wflint.frameworks.pausing import note_pause, unconditional_place
from wflint.frameworks.sessions import note_history

FRAMEWORK = "pydantic-ai"

TABLE = Table(retries.TABLE)
# wfengine's programs are full of agents. Those that matter here name one of these.
ROOTS = frozenset(
    {"ApprovalRequired", "CallDeferred", "DeferredToolRequests", "HandleDeferredToolCalls"}
    | {"ApprovalRequiredToolset", "ExternalToolset", "FunctionToolset"}
)
ROOT_KEYS = frozenset({"message_history", "requires_approval"})

_RUNS = ("run", "run_sync")
_STREAMS = ("iter", "run_stream", "run_stream_events", "run_stream_sync")
_OF_AGENTS = Table()
_OF_TOOLSETS = Table()


@dataclass(eq=False)
class Agent(agents.Agent):
    methods = _OF_AGENTS

    fails_on_a_pause: bool = False

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        vm.events.append(Started(unconditional_place(vm, cause.at), self, None))
        return ()


class _Toolset(Tool):
    methods = _OF_TOOLSETS


class Started(NamedTuple):
    place: Place
    agent: Agent
    added: list[Tool] | None
    """The toolsets of this run alone. None if the run may have its own way to take a pause."""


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
    return kind is None or isinstance(kind, Class | Closure)


def _may_handle_pauses(vm: Interpreter, call: Call) -> bool:
    return bool(call.more_named) or vm.truth(call.named.get("capabilities"), call.at) is not False


def _tools(vm: Interpreter, call: Call, *lists: Value) -> Iterator[Tool]:
    for each in [item for given in lists for item in listed(vm, call, given)]:
        if isinstance(each, Tool):
            yield each
        elif closure_of(each):
            yield make_tool(vm, FRAMEWORK, call.at, each)


def _agent(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    agent = Agent(FRAMEWORK, unconditional_place(vm, call.at))
    agent.members += _tools(vm, call, options.get("tools"), options.get("toolsets"))
    agent.name = name if isinstance(name := options.get("name"), str) else ""
    is_plain, is_open = _is_plain_output(options.get("output_type")), _may_handle_pauses(vm, call)
    agent.fails_on_a_pause = is_plain and not is_open and not describing.entry(vm).is_test
    agent.returns_pauses = not is_plain and not is_open
    agents.note_made(vm, agent)
    hand_over(vm, call, "pydantic_ai.Agent")
    return agent


def _tool(vm: Interpreter, call: Call, /, function: Value, **options: Value) -> Value:
    return make_tool(vm, FRAMEWORK, call.at, function, gate_of(vm, call, "requires_approval"))


def _toolset(vm: Interpreter, call: Call, /, tools: Value = (), **options: Value) -> Value:
    toolset = _Toolset(FRAMEWORK, unconditional_place(vm, call.at))
    toolset.gate = gate_of(vm, call, "requires_approval")
    toolset.members += _tools(vm, call, tools, options.get("toolsets"))
    return toolset


def _gated_toolset(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    hand_over(vm, call, "pydantic_ai.ApprovalRequiredToolset")
    return _Toolset(FRAMEWORK, unconditional_place(vm, call.at), call.at)


def _gated_outside(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    return _gated_toolset(vm, call) if callee.qualified_name.startswith("pydantic_ai.") else MISSING


@_OF_AGENTS.handles("tool", "tool_plain")
@_OF_TOOLSETS.handles("add_function", "tool", "tool_plain")
def _register(
    vm: Interpreter, call: Call, owner: Tool, /, func: Value = None, **options: Value
) -> Value:
    if func is None:
        return Partial(_OF_AGENTS["tool"], call)
    gate = gate_of(vm, call, "requires_approval")
    owner.members.append(make_tool(vm, FRAMEWORK, call.at, func, gate))
    return func


@_OF_AGENTS.handles("instructions", "output_validator", "system_prompt")
def _keep(vm: Interpreter, call: Call, agent: Agent, /, func: Value = None, **rest: Value) -> Value:
    return Partial(_OF_AGENTS["instructions"], call) if func is None else func


def _runner(method: str) -> Native:
    def run(vm: Interpreter, call: Call, agent: Agent, /, *given: Value, **options: Value) -> Value:
        is_open = _may_handle_pauses(vm, call)
        output, returns_pauses = options.get("output_type"), agent.returns_pauses
        if output is not None:
            is_open |= not _is_plain_output(output)
            returns_pauses = not _is_plain_output(output)
        added = None if is_open else list(_tools(vm, call, options.get("toolsets")))
        if not describing.entry(vm).is_test:
            vm.events.append(Started(unconditional_place(vm, call.at), agent, added))
        returns_pauses &= method in _RUNS and not _may_handle_pauses(vm, call)
        call = call._replace(positional=given)
        name = f"pydantic_ai.Agent().{method}"
        ran, result = agents.note_run(vm, call, agent, name, returns_pauses=returns_pauses)
        history = options.get("message_history")
        note_history(vm, call.at, FRAMEWORK, history, ran.result, "all_messages", "new_messages")
        return result

    return Native(method, run)


def _raiser(error: str) -> Native:
    def raise_it(vm: Interpreter, call: Call) -> None:
        pause = note_pause(vm, call.at, FRAMEWORK, lineage=(error, "Exception", "BaseException"))
        if error == "ApprovalRequired":  # A deferred call is not made again.
            note_asking(vm, pause)

    return Native(error, raise_it)


_OF_AGENTS.update({method: _runner(method) for method in (*_RUNS, *_STREAMS)})
_OF_TOOLSETS["approval_required"] = Native("approval_required", _gated_toolset)
TABLE["*.approval_required"] = _gated_outside
for _handler, _qualified in (
    (_agent, _names("Agent", "agent")),
    (_tool, _names("Tool", "tools")),
    (_toolset, _names("FunctionToolset", "toolsets", "toolsets.function")),
    (_toolset, _names("CombinedToolset", "toolsets", "toolsets.combined")),
    (_gated_toolset, _names("ApprovalRequiredToolset", "toolsets", "toolsets.approval_required")),
    (_gated_toolset, _names("ExternalToolset", "toolsets", "toolsets.external")),
):
    TABLE.update({name: GenericClass(name, _handler) for name in _qualified})
for _error in ("ApprovalRequired", "CallDeferred"):
    TABLE.update({f"raise {name}": _raiser(_error) for name in _names(_error, "exceptions")})
