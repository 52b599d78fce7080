import difflib
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.schedule import Schedule
from wflint.facts.values import Mapping, Record, is_none, options
from wflint.facts.workflows import Gate, Node, Tool, ToolDefined, Workflow
from wflint.findings import DropCall, Related, RespellKey
from wflint.rules import Fault, Rule
from wflint.rules.queries.bypasses import bypasses
from wflint.rules.queries.runs import earlier_runs
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import schedule_of, workflow_of

_SURELY_MISSPELT = 0.88


def check(facts: Facts) -> Iterator[Fault]:
    for workflow in facts.of(Workflow):
        for gate in workflow.gates:
            yield from _gate_on_nothing(facts, workflow, gate)
        for subagent in workflow.subagents:
            tools = (*workflow.tools, *(Tool(workflow.where, name) for name in subagent.tools))
            for gate in subagent.gates:
                yield from _gate_on_nothing(facts, workflow._replace(tools=tools), gate)
        yield from _ways_around(schedule_of(facts, workflow))
    yield from _breakpoints_not_repeated(facts)


def _gate_on_nothing(facts: Facts, agent: Workflow, gate: Gate) -> Iterator[Fault]:
    # One policy may serve several agents, each of which has only some of the tools.
    defined = facts.derived(_tool_names)
    available = [tool.name for tool in agent.tools if tool.name]
    if gate.tool in defined or gate.tool in available:
        return
    if agent.is_complete:
        close = difflib.get_close_matches(gate.tool, available, 1)
    else:
        ungated = sorted({*available, *defined} - {each.tool for each in agent.gates})
        close = difflib.get_close_matches(gate.tool, ungated, 1, _SURELY_MISSPELT)
    if close or (agent.is_complete and gate.is_written_here):
        known = "tools" if agent.is_complete else "known tools"
        yield Fault(
            f"interrupt_on names {quoted(gate.tool)}, which is not one of the agent's {known}",
            gate.where,
            "guards nothing",
            notes=tuple(f"did you mean {quoted(each)}?" for each in close),
            culprit=gate.tool,
            fixes=tuple(RespellKey(gate.where.at, gate.tool, each) for each in close),
            is_guess=not agent.is_complete,
        )


def _tool_names(facts: Facts) -> set[str]:
    return {each.name for each in facts.of(ToolDefined)}


def _ways_around(schedule: Schedule) -> Iterator[Fault]:
    graph = schedule.graph
    for gate, edge, guarded, when, is_spare in bypasses(schedule):
        if is_spare or not _checks_the_answer(schedule.nodes[guarded], gate, when):
            removal = DropCall(edge.where.at, f"Remove the fixed edge to {quoted(guarded)}")
            yield Fault(
                f"{quoted(guarded)} runs {when} the answer that {quoted(gate.name)} asks for",
                edge.where.through(graph.where),
                "this edge is always taken",
                gate.pause.calls if gate.pause else (Related(graph.where.at, "stops here"),),
                (gate.pause.note,) if gate.pause else (),
                fixes=(removal,) if is_spare else (),
                help=f"remove this edge, and go to {quoted(guarded)} with a goto on approval"
                if when == "regardless of" and not is_spare
                else "",
            )


def _checks_the_answer(node: Node, gate: Node, when: str) -> bool:
    """It tests a key of the state that the gate writes."""
    updates = [
        each.fields.get("update") if isinstance(each, Record) else each
        for each in options(gate.returns)
    ]
    written = {key for each in updates if isinstance(each, Mapping) for key, _ in each.entries}
    tests = (use for use in node.state_uses if use.kind in ("truth", "compared") and use.steps)
    is_routed = when == "before" and any(isinstance(each, Record) for each in options(gate.returns))
    return not is_routed and any(use.steps and use.steps[0] in written for use in tests)


def _breakpoints_not_repeated(facts: Facts) -> Iterator[Fault]:
    for run in facts.of(Run):
        graph = workflow_of(facts, run.workflow) if run.takes_input and is_none(run.input) else None
        if (
            not graph
            or graph.breakpoints.may_stop
            or run.breakpoints.may_stop
            or run.options.others
        ):
            continue
        earlier = [each for each in earlier_runs(facts, run) if each.workflow == run.workflow]
        first = next((each for each in reversed(earlier) if each.takes_input), None)
        if first and _stops_twice(schedule_of(facts, graph), first):
            yield Fault(
                "breakpoints hold only for the call that is given them, so this one passes them",
                run.where,
                "is given none",
                (Related(first.where.at, "sets them for itself"),),
            )


def _stops_twice(schedule: Schedule, run: Run) -> bool:
    before, after, _ = run.breakpoints
    stops = {*before, *(name for each in after for name in schedule.following(each))}
    stops &= schedule.nodes.keys()
    return any(stops & schedule.reachable(schedule.following(name)) - {name} for name in stops)


RULE = Rule(
    code="AWF504",
    name="approval-bypassed",
    what="""
        A node that an approval guards can run before the answer, or whatever the answer is.

        That is a fixed edge beside `Command(goto=...)` or a router, another edge that reaches the
        node sooner, or an `interrupt_on` key that names none of the agent's tools. A `goto` to
        `END` does not hold back a fixed edge either.
    """,
    why="""
        Edges add up: LangGraph starts a node when any one of them fires. The person is asked and
        says no, and the action has run all the same.
    """,
    example="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def approve(state):
            return Command(goto="deploy" if interrupt("Deploy?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(approve)
        builder.add_node("deploy", lambda state: print("deployed"))
        builder.add_edge(START, "approve")
        builder.add_edge("approve", "deploy")
        graph = builder.compile()
    """,
    instead="""
        from langgraph.graph import END, START, StateGraph
        from langgraph.types import Command, interrupt


        def approve(state):
            return Command(goto="deploy" if interrupt("Deploy?") == "yes" else END)


        builder = StateGraph(dict)
        builder.add_node(approve)
        builder.add_node("deploy", lambda state: print("deployed"))
        builder.add_edge(START, "approve")
        graph = builder.compile()
    """,
    help="remove the extra edge, join with add_edge([a, b], c), or name the tool exactly",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
