from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.pauses import Witness
from wflint.facts.runs import Run, is_no_map_of_ids
from wflint.facts.values import options
from wflint.facts.workflows import Node, Workflow
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import schedule_of, workflow_of


def check(facts: Facts) -> Iterator[Fault]:
    for run in facts.of(Run):
        is_plain = any(all(map(is_no_map_of_ids, options(each))) for each in run.answers)
        workflow = workflow_of(facts, run.workflow) if is_plain else None
        # Code that counts the pending pauses may give a plain answer only to a lone one.
        if workflow and not run.is_after_a_count and (crowd := _crowd(facts, workflow, run)):
            who, pause = crowd
            message = f"{who} in the same step, but the resume value is no map of interrupt ids"
            label = "raises if several are pending"
            yield Fault(
                message,
                run.where,
                label,
                pause.calls,
                (pause.note,),
                is_guess=workflow.kind == "agent",
            )


def _crowd(facts: Facts, workflow: Workflow, run: Run) -> tuple[str, Witness] | None:
    """Who pauses together, in words, and one of their pauses."""
    # In a test or a notebook, the author has seen what the model does with the one prompt.
    is_tried = run.situation.entry.is_test or run.situation.entry.is_notebook
    if workflow.kind == "agent" and workflow.together and not workflow.calls_one_tool_a_turn:
        if is_tried:
            return None
        name, pause = workflow.together[0]
        return f"several calls of the subagent {quoted(name)} can pause", pause
    if workflow.kind == "function" and workflow.together:
        (first, pause), (second, _) = workflow.together
        return _in_words("call of", first, second), pause
    steps = list(_pausing_by_step(facts, workflow, depth=8))
    crowds = [nodes for nodes in steps if len(nodes) > 1]
    crowded = {node.where for nodes in crowds for node in nodes}
    # This resume may be meant for a pause that has its step to itself; one in a loop meets all.
    has_lone_pause = any(node.where not in crowded for nodes in steps for node in nodes)
    if not crowds or (has_lone_pause and not run.situation.loops):
        return None
    one, other = crowds[0][:2]
    return one.pause and (_in_words("Send to", one.name, other.name), one.pause)


def _in_words(repeated_by: str, first: str, second: str) -> str:
    if first == second:
        return f"each {repeated_by} {quoted(first)} pauses"
    return f"{quoted(first)} and {quoted(second)} pause"


def _pausing_by_step(facts: Facts, graph: Workflow, depth: int) -> Iterator[list[Node]]:
    schedule = schedule_of(facts, graph)
    for step in schedule.steps:
        running = [schedule.nodes[each.name] for each in step.running]
        pausing = [node for node in running if node.pause and not node.is_deferred]
        is_subgraph = len(pausing) == 1 and pausing[0].kind == "workflow" and depth
        inner = workflow_of(facts, pausing[0].runs[0]) if is_subgraph else None
        if inner and inner.kind == "graph":
            yield from _pausing_by_step(facts, inner, depth - 1)
        else:
            yield pausing


RULE = Rule(
    code="AWF503",
    name="resume-without-ids",
    what="""
        Several pauses share a step, and the resume value provably is no map of interrupt ids.

        Pausing in parallel nodes or `Send` branches is fine when each is resumed by its id.
    """,
    why="""
        With more than one pause pending, LangGraph raises on any other value. A fan-out that is
        tested with one item passes, and fails in production with two.
    """,
    example="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict)
        for team in ("legal", "finance"):
            builder.add_node(team, lambda state: interrupt("Sign off?") and None)
            builder.add_edge(START, team)
        graph = builder.compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "deal-1"}}
        paused = graph.invoke({}, config)
        graph.invoke(Command(resume="yes"), config)
    """,
    instead="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict)
        for team in ("legal", "finance"):
            builder.add_node(team, lambda state: interrupt("Sign off?") and None)
            builder.add_edge(START, team)
        graph = builder.compile(checkpointer=InMemorySaver())

        config = {"configurable": {"thread_id": "deal-1"}}
        paused = graph.invoke({}, config)
        graph.invoke(Command(resume={each.id: "yes" for each in paused["__interrupt__"]}), config)
    """,
    help="resume with {interrupt.id: answer} for each pending interrupt",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
