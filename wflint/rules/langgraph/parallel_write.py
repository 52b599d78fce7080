import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.schedule import Schedule
from wflint.facts.state import Key, Update, Write
from wflint.facts.workflows import Node, Tool, Workflow
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.bypasses import bypasses
from wflint.rules.queries.state import keys_set_before, listing
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import schedule_of, workflows_outside_tests

_RAISES = "LangGraph raises InvalidUpdateError"


class _Writer(NamedTuple):
    """How a node or a tool writes one key, when nothing fails."""

    name: str
    update: Update
    write: Write
    always: bool


def check(facts: Facts) -> Iterator[Fault]:
    for workflow in workflows_outside_tests(facts):
        keys = [
            key for key in (workflow.state.keys if workflow.state else ()) if key.merging == "none"
        ]
        if not keys:
            continue
        for first, second in _sharing_a_step(schedule_of(facts, workflow)):
            yield from _of_nodes(facts, workflow, first, second, keys)
        if not workflow.calls_one_tool_a_turn:
            for key in keys:
                yield from _of_tools(workflow, key)


def _sharing_a_step(schedule: Schedule) -> Iterator[tuple[Node, Node]]:
    """Where an edge goes around an approval, that is the fault, and AWF504 reports it."""
    around = {each.edge for each in bypasses(schedule)}
    pairs = dict[tuple[str, str], None]()
    for step in schedule.steps:
        names = [each.name for each in step.running]
        names = [name for name in names if not schedule.nodes[name].is_deferred] or names
        if around.isdisjoint(step.edges):
            pairs |= dict.fromkeys(itertools.combinations(names, 2))
    return ((schedule.nodes[first], schedule.nodes[second]) for first, second in pairs)


def _writer(part: Node | Tool, key: str) -> _Writer | None:
    usual = [each for each in part.updates if not each.is_failure]
    found = [(update, write) for update in usual if (write := update.write_to(key))]
    if not found:
        return None
    always = len(found) == len(usual) and all(write.is_sure for _, write in found)
    update, write = min(found, key=lambda each: each[1].is_handed_back)
    return _Writer(part.name or "?", update, write, always)


def _of_nodes(
    facts: Facts, graph: Workflow, first: Node, second: Node, keys: Sequence[Key]
) -> Iterator[Fault]:
    names = (first.name, second.name)
    who = f"several Sends to {quoted(first.name)}" if first is second else listing(names)
    echoes: dict[str, list[_Writer]] = {}
    direct = []
    for key in keys:
        one, other = _writer(first, key.name), _writer(second, key.name)
        # Two nodes that each write only under a condition may well exclude each other.
        if not one or not other or not (one.always or other.always):
            continue
        if handing_back := [each for each in (one, other) if each.write.is_handed_back]:
            echoes[key.name] = handing_back
        else:
            direct.append((key, one, other))
    had = keys_set_before(facts, graph, first.name) if echoes else set()
    # With nothing seen, the graph's input is still bound to set some key that both hand back.
    shared = [name for name in echoes if name in had] or [
        name for name, writers in echoes.items() if len(writers) > 1
    ]
    if shared:
        writer = echoes[shared[0]][-1]
        is_subgraph = (second if writer.name == second.name else first).kind == "workflow"
        yield Fault(
            f"{who} run in one step, and {quoted(writer.name)} returns its whole state, so "
            f"{listing(shared)} would be written twice with no reducer",
            graph.where._replace(at=writer.update.at),
            _RAISES,
            is_guess=is_subgraph and shared[0] not in had,
            help="give the subgraph an output_schema with only the keys that it adds"
            if is_subgraph
            else "return only the keys that the node changes",
        )
    for key, one, other in direct:
        is_guess = not (one.always and other.always)
        story = f"{who} run in one step and {'may' if is_guess else 'each'} write"
        yield _fault(graph, key, story, (one, other))._replace(is_guess=is_guess)


def _of_tools(workflow: Workflow, key: Key) -> Iterator[Fault]:
    for hook in workflow.hooks:
        if hook.kind == "tool hook" and (writer := _writer(hook, key.name)):
            name = quoted(hook.name)
            story = f"the model may call several tools in one turn, and for each {name} writes"
            yield _fault(workflow, key, story, [writer])._replace(is_guess=True)
    for tools in (workflow.tools, *(node.tools for node in workflow.nodes)):
        # A tool that hands the run over is not called beside another.
        writers = [found for each in tools if not each.jumps and (found := _writer(each, key.name))]
        names = listing([each.name for each in writers]) if writers else ""
        if len(writers) > 1 and not workflow.may_offer_some_tools:
            story = f"the model may call the tools {names} in one turn, and each writes"
            yield _fault(workflow, key, story, writers)._replace(is_guess=True)
        elif len(writers) == 1 and writers[0].write.is_a_list:  # It is there to collect.
            story = f"the model may call the tool {names} twice in one turn, and each call writes"
            yield _fault(workflow, key, story, writers)._replace(is_guess=True)


def _fault(workflow: Workflow, key: Key, story: str, writers: Sequence[_Writer]) -> Fault:
    return Fault(
        f"{story} {quoted(key.name)}, which has no reducer",
        workflow.where._replace(at=key.at or writers[-1].update.at),
        f"takes one value a step, or {_RAISES}",
        tuple(Related(each.update.at, f"{quoted(each.name)} writes it") for each in writers),
        culprit=key.name,
    )


RULE = Rule(
    code="AWF513",
    name="parallel-write",
    what="""
        Nodes, `Send`s or tools of one step write the same key, and the key has no reducer.

        A node that returns its whole state writes every key, and so does a subgraph. It is a
        warning if one of two nodes writes only under a condition, or if it takes a model that
        makes two calls in one turn. What only an `except` clause returns is not counted, nor
        is a graph that a test builds.
    """,
    why="""
        Such a key takes one value a step. With two, even equal ones, LangGraph raises
        `InvalidUpdateError`, after both nodes have done their work. A fan-out that is tested with
        one item passes.
    """,
    example="""
        from typing import TypedDict

        from langgraph.graph import START, StateGraph


        class State(TypedDict):
            checks: list[str]


        builder = StateGraph(State)
        builder.add_node("fraud", lambda state: {"checks": ["fraud"]})
        builder.add_node("policy", lambda state: {"checks": ["policy"]})
        builder.add_edge(START, "fraud")
        builder.add_edge(START, "policy")
        graph = builder.compile()
    """,
    instead="""
        import operator
        from typing import Annotated, TypedDict

        from langgraph.graph import START, StateGraph


        class State(TypedDict):
            checks: Annotated[list[str], operator.add]


        builder = StateGraph(State)
        builder.add_node("fraud", lambda state: {"checks": ["fraud"]})
        builder.add_node("policy", lambda state: {"checks": ["policy"]})
        builder.add_edge(START, "fraud")
        builder.add_edge(START, "policy")
        graph = builder.compile()
    """,
    help="give the key a reducer, as in Annotated[list, operator.add], or give each its own key",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
