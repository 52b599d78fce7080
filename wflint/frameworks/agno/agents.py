"""Agents and teams."""

from collections.abc import Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import Dict
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.values import Value
from wflint.frameworks.agno.model import AgentBuilt, Component, through
from wflint.frameworks.agno.tools import Tools, items_of, tools_in
from wflint.frameworks.composing import conditions_here
from wflint.frameworks.fresh import MemoryStore
from wflint.frameworks.pausing import try_function, unconditional_place

TABLE = Table()


def configure(vm: Interpreter, call: Call, runnable: Component) -> Component:
    """Keeps the options that say where the sessions of an agent, a team or a workflow go."""
    runnable.options, runnable.more_options = call.named, call.more_named
    if not call.named.keys().isdisjoint(("cache_session", "db", "storage")):
        runnable.messages = MemoryStore(vm, call.at)
    return runnable


@TABLE.handles("agno.agent.Agent", "agno.agent.agent.Agent")
def _agent(vm: Interpreter, call: Call, /, **options: Value) -> Component:
    return _with_tools(vm, call, "Agent", [])


@TABLE.handles("agno.team.Team", "agno.team.team.Team")
def _team(vm: Interpreter, call: Call, /, members: Value = None, **options: Value) -> Component:
    return _with_tools(vm, call, "Team", items_of(vm, call, members))


def _with_tools(vm: Interpreter, call: Call, kind: str, members: Sequence[Value]) -> Component:
    made = configure(
        vm, call, Component(kind, call.named.get("name"), unconditional_place(vm, call.at))
    )
    made.conditions = conditions_here(vm)
    tools = call.named.get("tools")
    if closure_of(tools):  # Agno calls it for each run.
        tools = awaited(try_function(vm, tools, call.at).returned)
    _equip(call, made, [*tools_in(vm, call, tools), *members])
    vm.events.append(AgentBuilt(made.place, made))
    return made


def _equip(call: Call, agent: Component, tools: Sequence[Value]) -> None:
    agent.tools = tools
    if agent.options.get("tool_choice") != "none":
        agent.gates = [gate for x in tools if isinstance(x, Tools) for gate in x.all_gates()]
        members = (each.pause for each in tools if isinstance(each, Component) and each.pause)
        found = [*(gate.pause for gate in agent.gates), *members]
        agent.pause = through(call.at, found[0]) if found else None


@Component.methods.handles("deep_copy")
def _copy(vm: Interpreter, call: Call, original: Component, /, *, update: Value = None) -> Value:
    changes = Dict() if update is None else update
    if original.kind == "Workflow" or not isinstance(changes, Dict) or changes.others:
        return vm.call_unknown(original, call)
    options = {**original.options, **original.assigned.slots, **changes.slots}
    again = call.with_arguments(**options)._replace(more_named=original.more_options)
    return vm.call(TABLE[f"agno.{original.kind.lower()}.{original.kind}"], again)


@Component.methods.handles("add_tool")
def _add_tool(vm: Interpreter, call: Call, agent: Component, /, tool: Value) -> None:
    if not vm.paths.assumptions:
        _equip(call, agent, [*agent.tools, *tools_in(vm, call, (tool,))])


@Component.methods.handles("set_tools")
def _set_tools(vm: Interpreter, call: Call, agent: Component, /, tools: Value) -> None:
    members = (each for each in agent.tools if isinstance(each, Component))
    _equip(call, agent, [*tools_in(vm, call, () if vm.paths.assumptions else tools), *members])
