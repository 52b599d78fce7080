"""Describes a graph, an agent or an entrypoint as plain data."""

from collections.abc import Iterator, Sequence

from wflint.evaluate.blind import closure_of
from wflint.evaluate.functions import awaited
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.values import MISSING, alternatives
from wflint.evaluate.wording import where
from wflint.facts import Where, workflows
from wflint.facts.pauses import Witness
from wflint.facts.state import Schema
from wflint.facts.workflows import Reference, Workflow
from wflint.frameworks import describing
from wflint.frameworks.calls import actions
from wflint.frameworks.langgraph.agents import Agent
from wflint.frameworks.langgraph.commands import may_make_a_command
from wflint.frameworks.langgraph.functional import Entrypoint
from wflint.frameworks.langgraph.graphs import Graph, Node
from wflint.frameworks.langgraph.middleware import AsksPerCall
from wflint.frameworks.langgraph.model import FRAMEWORK, Runnable
from wflint.frameworks.langgraph.nodes import as_declared, pauses_of, try_node
from wflint.frameworks.langgraph.routes import decisions_of, jumps_of
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.langgraph.savers import store_of
from wflint.frameworks.langgraph.state import state_of_agent, state_of_graph, updates_of
from wflint.frameworks.langgraph.subagents import decided_by, gates_of, subagents_of
from wflint.frameworks.langgraph.tools import OneCallATurn, Tool, ToolNode
from wflint.frameworks.langgraph.updates import updates_of_hook, updates_of_tool
from wflint.frameworks.pausing import Pause, Trial, try_function


def workflow_of(vm: Interpreter, made: Runnable) -> Workflow:
    whole = Workflow(
        where(vm, made.place),
        FRAMEWORK,
        "function",
        store_of(vm, made.checkpointer),
        made.breakpoints,
        _first(made.pauses(vm)),
        is_in_a_test=made.made_in.is_test,
        takes_only_decisions=_takes_only_decisions(vm, made.pauses(vm)),
    )
    if isinstance(made, Graph):
        state = state_of_graph(vm, made)
        nodes = tuple(
            _node(vm, node)._replace(updates=updates_of(vm, made, node, state))
            for node in made.nodes.values()
        )
        return whole._replace(
            kind="graph",
            is_complete=made.lost is None and not made.builder.has_own_edges,
            has_all_nodes=made.has_all_nodes and not made.builder.has_own_edges,
            state=state,
            nodes=nodes,
            edges=tuple(
                workflows.Edge(where(vm, each.place), each.sources, each.target)
                for each in made.edges
            ),
            decisions=tuple(decisions_of(vm, made, nodes, state)),
            calls_one_tool_a_turn=bool(vm.noted(OneCallATurn)),
        )
    if isinstance(made, Agent):
        built_in = (workflows.Tool(whole.where, name) for name in made.built_in_tools)
        state = state_of_agent(vm, made)
        return whole._replace(
            kind="agent",
            state=state,
            hooks=tuple(_hooks(vm, made, state)),
            subagents=tuple(subagents_of(vm, made)),
            decided=decided_by(vm, made.layers)
            if made.are_layers_known and not made.hooks
            else None,
            asks_for_all_calls=_asks_for_all_calls(vm, made),
            may_offer_some_tools=any(each.may_choose_tools for each in made.layers),
            is_complete=made.tools.is_complete,
            tools=(*(_tool(vm, each, is_tried=False) for each in made.tools.tools), *built_in),
            gates=gates_of(vm, made),
            calls_one_tool_a_turn=bool(vm.noted(OneCallATurn)),
            together=_witnesses(made.pausing_subagents(vm)),
            nodes=(_tool_node(vm, made.tools, whole.where),) if made.has_one_tool_node else (),
        )
    together = made.pausing_together(vm) if isinstance(made, Entrypoint) else ()
    return whole._replace(together=_witnesses(together), is_complete=isinstance(made, Entrypoint))


def _takes_only_decisions(vm: Interpreter, pauses: Sequence[Pause]) -> bool:
    def is_a_gate(pause: Pause) -> bool:
        if pause.inner:
            return is_a_gate(pause.inner)
        return not pause.frames and pause.place.at not in per_call

    per_call = {each.place.at for each in vm.noted(AsksPerCall)}
    return bool(pauses) and all(map(is_a_gate, pauses))


def _asks_for_all_calls(vm: Interpreter, agent: Agent) -> bool:
    """Other middleware may keep a turn to one call."""
    may_limit = any(
        each.may_choose_tools or each.updating_hooks or each.name == "ToolCallLimitMiddleware"
        for each in agent.layers
    )
    is_known = agent.are_layers_known and not agent.hooks
    return bool(agent.gates) and is_known and not may_limit and not vm.noted(AsksPerCall)


def _node(vm: Interpreter, node: Node) -> workflows.Node:
    action, at = node.action, node.place.at
    pause = _first(pauses_of(vm, action, at))
    plain = workflows.Node(where(vm, node.place), node.name, "unknown", node.is_deferred, pause)
    options = alternatives(action)
    if inner := [each for each in options if isinstance(each, Runnable)]:
        return plain._replace(kind="workflow", runs=tuple(each.reference for each in inner))
    if isinstance(action, ToolNode):
        made = _tool_node(vm, action, where(vm, action.place).through(plain.where))
        return made._replace(name=node.name, is_deferred=node.is_deferred)
    if not any(isinstance(each, Model) for each in options):
        return plain
    trial, state = try_node(vm, action, at)
    function = closure_of(as_declared(action))
    return plain._replace(
        kind="function",
        runs=_runs(trial),
        returns=None if trial.returned is MISSING else describing.describe(vm, trial.returned),
        state_uses=describing.uses(state),
        actions=actions(vm, trial.history),
        jumps=jumps_of(trial.returned),
        defined_at=function.node.at.location() if function else None,
    )


def _hooks(vm: Interpreter, agent: Agent, state: Schema) -> Iterator[workflows.Node]:
    at, made = agent.place.at, where(vm, agent.place)
    for wrapper in agent.tool_wrappers:
        if closure := closure_of(wrapper):
            updates = updates_of_tool(try_function(vm, wrapper, at), at)
            yield workflows.Node(made, closure.node.name, "tool hook", updates=updates)
    for hook in (hook for layer in agent.layers for hook in layer.updating_hooks):
        if state.is_complete and (closure := closure_of(hook)):
            updates = updates_of_hook(try_function(vm, hook, at), at, state)
            yield workflows.Node(made, closure.node.name, "hook", updates=updates)


def _tool_node(vm: Interpreter, node: ToolNode, made: Where) -> workflows.Node:
    pause = _first(node.pauses(vm))
    is_tried = bool(node.pauses_of_tools(vm))
    tools = tuple(_tool(vm, each, is_tried=is_tried) for each in node.tools)
    return workflows.Node(made, "tools", "tools", pause=pause, tools=tools)


def _tool(vm: Interpreter, tool: Tool, *, is_tried: bool) -> workflows.Tool:
    """One that reaches no workflow is run only where what it does could matter."""
    name = tool.name if isinstance(tool.name, str) else None
    is_tried = is_tried or tool.may_reach(vm) or may_make_a_command(tool.function)
    trial = tool.trial(vm) if is_tried else Trial()
    done = actions(vm, trial.history)
    made = workflows.Tool(where(vm, tool.place), name, _first(trial.pauses), done, _runs(trial))
    return made._replace(
        updates=updates_of_tool(trial, tool.place.at),
        jumps=jumps_of(awaited(trial.returned)),
        ends_the_run=tool.ends_the_run,
    )


def _runs(trial: Trial) -> tuple[Reference, ...]:
    runs = (each.runnable for each in trial.events if isinstance(each, Invoked))
    return tuple(dict.fromkeys(each.reference for each in runs if each))


def _first(pauses: Sequence[Pause]) -> Witness | None:
    return pauses[0].as_witness(_skip(pauses[0])) if pauses else None


def _skip(pause: Pause) -> int:
    return 1 if pause.place.callers else 0


def _witnesses(pauses: Sequence[tuple[str, Pause]]) -> tuple[tuple[str, Witness], ...]:
    return tuple((name, pause.as_witness(_skip(pause))) for name, pause in pauses)
