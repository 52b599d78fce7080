"""The subagents that an agent reaches through its `task` tool."""

from collections.abc import Iterator, Sequence

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Value, alternatives
from wflint.evaluate.wording import where
from wflint.facts.workflows import Gate, Subagent
from wflint.frameworks.langgraph.agents import Agent, ProfileChanged, layers_of
from wflint.frameworks.langgraph.middleware import FILE_TOOLS, Layer, gate_layer, named_in
from wflint.frameworks.langgraph.model import Runnable
from wflint.frameworks.langgraph.tools import tool_node

_BUILT_IN = "general-purpose"


def subagents_of(vm: Interpreter, agent: Agent) -> Iterator[Subagent]:
    specs = [spec for spec in agent.subagents if not spec.others and "graph_id" not in spec.slots]
    yield from (_subagent(vm, agent, spec) for spec in specs)
    is_replaced = any(spec.slots.get("name") == _BUILT_IN for spec in agent.subagents) or any(
        layer.name == "SubAgentMiddleware" for layer in agent.layers
    )
    if agent.inherited and not is_replaced and not vm.noted(ProfileChanged):
        yield _subagent(vm, agent, Dict({"name": _BUILT_IN}))._replace(is_built_in=True)


def _subagent(vm: Interpreter, agent: Agent, spec: Dict) -> Subagent:
    given, at = spec.slots, spec.at or agent.place.at
    name = given.get("name")
    plain = Subagent(at.location(), name if isinstance(name, str) else "?")
    if "runnable" in given:
        inner = [each for each in alternatives(given["runnable"]) if isinstance(each, Runnable)]
        return plain._replace(runs=tuple(each.reference for each in inner))
    call = Call(at, at)
    layers, are_known = layers_of(vm, given.get("middleware"), at)
    own = gate_layer(vm, call, given["interrupt_on"]) if "interrupt_on" in given else None
    layers += filter(None, [own or agent.inherited])
    if not agent.inherited:  # Older releases of the middleware hand down gates of their own.
        are_known &= not any(layer.has_defaults for layer in agent.layers)
    lists: list[Value] = [given.get("tools", agent.given_tools), *(each.tools for each in layers)]
    nodes = [tool_node(vm, call, each) for each in lists]
    tools = [tool for each in nodes for tool in each.tools]
    names = [each.name for each in tools if isinstance(each.name, str) and not each.pauses(vm)]
    if agent.inherited and not agent.has_permissions and "permissions" not in given:
        names += FILE_TOOLS
    return plain._replace(
        tools=tuple(names),
        decided=decided_by(vm, layers) if are_known else None,
        has_own_policy=own is not None,
        gates=gates_of(vm, own) if own and agent.inherited else (),
        shares_unknown_tools=lists[0] is agent.given_tools and not nodes[0].is_complete,
    )


def gates_of(vm: Interpreter, holder: Agent | Layer) -> tuple[Gate, ...]:
    return tuple(Gate(where(vm, each.place), *each[1:]) for each in holder.gates)


def decided_by(vm: Interpreter, layers: Sequence[Layer]) -> frozenset[str] | None:
    """The tools that some policy gates or lets pass by name. None if any tool may be held up."""
    if any(layer.may_pause(vm) for layer in layers):
        return None
    named = [named_in(layer.policy) for layer in layers]
    return None if None in named else frozenset[str]().union(*filter(None, named))
