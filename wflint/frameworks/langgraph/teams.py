"""The graphs that `create_supervisor` and `create_swarm` build from agents."""

from collections.abc import Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.values import Value, possible_items
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.graphs import Builder, Node
from wflint.frameworks.langgraph.model import Runnable, listed
from wflint.frameworks.langgraph.tools import Tool
from wflint.frameworks.pausing import unconditional_place

TABLE = Table()


@TABLE.handles(
    "langgraph_supervisor.create_supervisor", "langgraph_supervisor.supervisor.create_supervisor"
)
def _supervisor(
    vm: Interpreter, call: Call, agents: Value, *, tools: Value = None, **options: Value
) -> Value:
    given = {"name": options.get("supervisor_name", "supervisor")}
    given |= {name: value for name, value in options.items() if name.endswith("_model_hook")}
    lead = Agent(vm, call.with_arguments(**given), tools, (), is_complete=False)
    return _team(vm, call, [lead, *listed(vm, agents, call.at)[0]])


@TABLE.handles("langgraph_swarm.create_swarm", "langgraph_swarm.swarm.create_swarm")
def _swarm(vm: Interpreter, call: Call, agents: Value, **options: Value) -> Value:
    return _team(vm, call, listed(vm, agents, call.at)[0])


def _team(vm: Interpreter, call: Call, members: Sequence[Value]) -> Builder:
    """A model chooses who goes next, so the edges are not known."""
    builder, place = Builder(call.with_arguments()), unconditional_place(vm, call.at)
    for position, member in enumerate(possible_items(members)):
        name = member.name if isinstance(member, Runnable) else None
        text = name if isinstance(name, str) else f"agent {position}"
        builder.add(vm, call, Node(place, text, member, is_deferred=False))
    builder.has_own_edges = True
    return builder


@TABLE.handles(
    *(
        f"{package}{module}.create_handoff_tool"
        for package in ("langgraph_supervisor", "langgraph_swarm")
        for module in ("", ".handoff")
    )
)
def _handoff(
    vm: Interpreter, call: Call, *, agent_name: Value, name: Value = None, **options: Value
) -> Value:
    if name is None and isinstance(agent_name, str):
        name = f"transfer_to_{'_'.join(agent_name.lower().split())}"
    return Tool(None, name or agent_name, unconditional_place(vm, call.at))
