"""Agents, teams and the tools that make them pause."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.frameworks.agno.gates import gate_at, gates_in
from wflint.frameworks.agno.model import Component, Gate, Hosted, through
from wflint.frameworks.pausing import Pause, unconditional_place

TABLE = Table()

TOOL_GATES = ("requires_confirmation", "requires_user_input", "external_execution")
TOOLKIT_GATES = ("requires_confirmation_tools", "external_execution_required_tools")
_TOOLS = "<tools>"


@dataclass(eq=False)
class _Tools(Model):
    """One tool, or a toolkit."""

    gates: Sequence[Gate]
    function: Value = None


def host(vm: Interpreter, call: Call, function: Value) -> Value:
    """Notes a function that Agno will call. Returns what is then called."""
    if isinstance(function, Instance):
        function = vm.attribute(function, "__call__", call.at)
    if isinstance(function, Closure | Method | Partial):
        vm.events.append(Hosted(unconditional_place(vm, call.at), function))
    return function


def items_of(vm: Interpreter, call: Call, given: Value) -> Sequence[Value]:
    """Asks for replays only where a condition decides something of Agno's."""
    given = vm.paths.known.refine(given)
    if given is None:
        return ()
    is_listed = isinstance(given, List | tuple | Unknown)
    items = vm.iterate(given, call.at) if is_listed else (given,)
    for item in items:
        if isinstance(item, Unknown) and item.is_conditional and _holds_a_part(item):
            vm.demand(item)
    return items


def _holds_a_part(value: Value, depth: int = 3) -> bool:
    held = value.holds if isinstance(value, Unknown) else getattr(value, "items", ())
    return isinstance(value, Component | _Tools) or (
        depth > 0 and any(_holds_a_part(each, depth - 1) for each in held)
    )


def _gates_of(vm: Interpreter, call: Call, tools: Value) -> Iterator[Gate]:
    for tool in items_of(vm, call, tools):
        if isinstance(tool, Instance):
            tool = tool.slots.get(_TOOLS)
        if isinstance(tool, _Tools):
            yield from tool.gates
        elif not isinstance(tool, Unknown):
            host(vm, call, tool)


@TABLE.handles("agno.tools.tool", "agno.tools.decorator.tool")
def _tool(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
    if function is None:
        return Partial(TABLE["agno.tools.tool"], call)
    approvals = function.gates if isinstance(function, _Tools) else ()
    function = function.function if isinstance(function, _Tools) else function
    return _Tools([*gates_in(vm, call, TOOL_GATES), *approvals], host(vm, call, function))


@TABLE.handles("agno.tools.Function", "agno.tools.function.Function")
def _function(vm: Interpreter, call: Call, /, entrypoint: Value = None, **options: Value) -> Value:
    return _Tools(gates_in(vm, call, TOOL_GATES), host(vm, call, entrypoint))


@TABLE.handles("agno.approval.approval", "agno.approval.decorator.approval")
def _approval(vm: Interpreter, call: Call, tool: Value = None, /, **options: Value) -> Value:
    """Whatever its `type`, the tool pauses: an audit is refused on a tool that would not."""
    if tool is None:
        return Partial(TABLE["agno.approval.approval"], call)
    if isinstance(tool, _Tools):
        return _Tools(tool.gates or [gate_at("approval", call.at)], tool.function)
    return _Tools([gate_at("approval", call.at)], tool)


@TABLE.handles(
    "agno.tools.user_control_flow.UserControlFlowTools",
    "agno.tools.user_feedback.UserFeedbackTools",
)
def _asking_toolkit(vm: Interpreter, call: Call, /, *given: Value, **options: Value) -> Value:
    may_be_off = any(name.startswith("enable_") and on is not True for name, on in options.items())
    return _Tools([] if may_be_off else [gate_at("requires_user_input", call.at)])


def _toolkit(vm: Interpreter, call: Call) -> _Tools:
    return _Tools(
        [*gates_in(vm, call, TOOLKIT_GATES), *_gates_of(vm, call, call.named.get("tools"))]
    )


def _init_toolkit(
    vm: Interpreter, call: Call, toolkit: Value, /, *given: Value, **options: Value
) -> None:
    if isinstance(toolkit, Instance):
        vm.heap.write(toolkit, _TOOLS, _toolkit(vm, call))


class _Toolkit(Base):
    __slots__ = ()

    members: ClassVar[Mapping[str, Value]] = {"__init__": Native("__init__", _init_toolkit)}

    def call(self, vm: Interpreter, call: Call) -> Value:
        return _toolkit(vm, call)


TABLE["agno.tools.Toolkit"] = TABLE["agno.tools.toolkit.Toolkit"] = _Toolkit()


def _other_toolkit(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """Agno has over a hundred toolkits, and all hand these options to their common base."""
    gates = gates_in(vm, call, TOOLKIT_GATES)
    return _Tools(gates) if gates else MISSING


TABLE["agno.tools.*"] = _other_toolkit


@TABLE.handles("agno.agent.Agent", "agno.agent.agent.Agent")
def _agent(vm: Interpreter, call: Call, /, **options: Value) -> Component:
    return _with_tools(vm, call, "Agent", [])


@TABLE.handles("agno.team.Team", "agno.team.team.Team")
def _team(vm: Interpreter, call: Call, /, members: Value = None, **options: Value) -> Component:
    agents = [each for each in items_of(vm, call, members) if isinstance(each, Component)]
    return _with_tools(vm, call, "Team", [each.pause for each in agents if each.pause])


def _with_tools(vm: Interpreter, call: Call, kind: str, of_members: list[Pause]) -> Component:
    own = [gate.pause for gate in _gates_of(vm, call, call.named.get("tools"))]
    found = [] if call.named.get("tool_choice") == "none" else [*own, *of_members]
    pause = through(call.at, found[0]) if found else None
    return Component(kind, call.named.get("name"), unconditional_place(vm, call.at), pause=pause)
