import difflib
from collections.abc import Hashable, Iterable, Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import Run
from wflint.facts.values import Mapping, Record, Use, options
from wflint.facts.workflows import Workflow
from wflint.findings import Location, Related, RespellKey
from wflint.rules import Fault, Rule
from wflint.rules.queries.pausing import own_runs
from wflint.rules.queries.replies import restarts
from wflint.rules.queries.state import in_words, listing, parts_of
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import (
    faults_in_every_graph,
    workflow_of,
    workflows_outside_tests,
)


def check(facts: Facts) -> Iterator[Fault]:
    undeclared = faults_in_every_graph(
        ((update.at, write.key), state if state.is_complete and not state.key(write.key) else None)
        for workflow in facts.of(Workflow)
        if (state := workflow.state)
        for part in parts_of(workflow)
        for update in part.updates
        for write in update.writes
    )
    lost = {write for write, _ in undeclared}
    for workflow in workflows_outside_tests(facts):
        yield from _dropped(workflow, lost)
    yield from _dropped_from_updates(facts)


def _dropped_from_updates(facts: Facts) -> Iterator[Fault]:
    """What a caller writes."""
    replies = {each.run.where.at for each in facts.derived(restarts)}  # They have AWF509.
    own = (run for run in facts.derived(own_runs) if run.where.at not in replies)
    runs = ((run, workflow_of(facts, run.workflow)) for run in own)
    writes = [
        ((run.where.at, key), None if _keeps(graph, key) else (run, graph))
        for run, graph in runs
        if run.takes_input or not run.may_be_of_a_subgraph
        for key in _keys_given(run, graph)
        if isinstance(key, str)
    ]
    seen = set[Hashable]()
    for (_, key), (run, graph) in faults_in_every_graph(writes):
        state = graph.state if graph else None
        if not state or (state.at, key) in seen:
            continue
        seen.add((state.at, key))
        close = difflib.get_close_matches(key, [each.name for each in state.keys], 1, 0.75)
        yield Fault(
            f"this call writes {quoted(key)}, which `{state.name}` does not declare, so "
            "LangGraph drops it",
            run.where,
            "is not kept",
            (Related(state.at, "the state is declared here"),) if state.at else (),
            tuple(f"did you mean {quoted(each)}?" for each in close),
        )


def _keys_given(run: Run, graph: Workflow | None) -> Iterator[Hashable]:
    """Those of an update. Of an input, only those that the graph goes on to read."""
    for given in options(run.input):
        update = given.fields.get("update") if isinstance(given, Record) else None
        if isinstance(given, Record) and given.kind == "Command" and isinstance(update, Mapping):
            yield from (key for key, _ in update.entries)
        elif isinstance(given, Mapping):
            keys = (key for key, _ in given.entries)
            is_an_update = run.method.endswith("update_state")
            yield from (key for key in keys if is_an_update or not graph or _is_read(graph, key))


def _is_read(graph: Workflow, key: Hashable) -> bool:
    """By a node that is given the state. What a `Send` gives has keys of its own."""
    sent = {e.name for each in graph.decisions for route in each.routes for e in route if e.is_sent}
    uses = (use for node in graph.nodes if node.name not in sent for use in node.state_uses)
    return any(use.steps == (key,) for use in uses)


def _keeps(graph: Workflow | None, key: str) -> bool:
    """Or it may, or a node writes the key too, and has the finding."""
    if not (graph and graph.kind == "graph" and graph.is_complete and graph.state):
        return True
    updates = (update for part in parts_of(graph) for update in part.updates)
    return (
        not graph.state.is_complete
        or graph.state.key(key) is not None
        or any(write.key == key for update in updates for write in update.writes)
        or any(_is_for_the_router(graph, node.name, key) for node in graph.nodes)
    )


def _dropped(workflow: Workflow, lost: set[tuple[Location, str]]) -> Iterator[Fault]:
    """A key is reported once for its schema, since one declaration mends all its writes."""
    state, seen = workflow.state, set[str]()
    if state is None:
        return
    # A node that is not known may bring a schema of its own.
    is_guess = workflow.kind == "graph" and not workflow.is_complete
    for part in parts_of(workflow):
        for update in sorted(part.updates):
            keys = [each.key for each in update.writes if not each.is_handed_back]
            keys = [key for key in keys if key not in seen and (update.at, key) in lost]
            keys = [key for key in keys if not _is_for_the_router(workflow, part.name, key)]
            if not keys:
                continue
            seen.update(keys)
            close = difflib.get_close_matches(keys[0], [each.name for each in state.keys], 1, 0.75)
            them = "it" if len(keys) == 1 else "them"
            yield Fault(
                f"{in_words(part)} writes {listing(keys)}, which `{state.name}` does not declare, "
                f"so LangGraph {'most likely ' * is_guess}drops {them}",
                part.where._replace(at=update.at, callers=(*part.where.callers, part.where.at)),
                "is not kept",
                (Related(state.at, "the state is declared here"),) if state.at else (),
                tuple(f"did you mean {quoted(each)}?" for each in close),
                culprit=keys[0],  # Several nodes may return through one helper.
                fixes=tuple(RespellKey(update.at, keys[0], each) for each in close),
                is_guess=is_guess,
                help=f"declare {them} in `{state.name}`, or write a key that it has"
                if state.at
                else f"declare {them} in a subclass of `{state.name}`, and make that the schema",
            )


def _is_for_the_router(graph: Workflow, node: str | None, key: str) -> bool:
    def reads(uses: Iterable[Use]) -> bool:
        return any(use.steps and use.steps[0] == key for use in uses)

    own = (each for each in graph.decisions if each.source == node and each.sees_the_update)
    is_read_later = any(reads(each.state_uses) for each in graph.nodes)
    return any(reads(each.state_uses) for each in own) and not is_read_later


RULE = Rule(
    code="AWF512",
    name="undeclared-state-key",
    what="""
        A node, a tool or a caller writes a key that no schema of its graph has. A caller does so
        with `update_state`, with `Command(update=...)`, or in an input of which a node reads that
        key.

        The state, input and output schemas count, and so do those that nodes and routers name for
        their first parameter. The rule is silent for `StateGraph(dict)`, for a schema with a base
        that it does not know, and in tests. A router that names no schema is given the node's whole
        update, so a key that only it reads is fine. Each key is reported once, where it is first
        written.
    """,
    why="""
        LangGraph drops such a key without a word. The next node reads nothing, so an approval
        that was given counts as a refusal, or a refusal as none.
    """,
    example="""
        from typing import TypedDict

        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt


        class State(TypedDict):
            approved: bool


        builder = StateGraph(State)
        builder.add_node("review", lambda state: {"is_approved": interrupt("Pay?")})
        builder.add_edge(START, "review")
        graph = builder.compile()
    """,
    instead="""
        from typing import TypedDict

        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt


        class State(TypedDict):
            approved: bool


        builder = StateGraph(State)
        builder.add_node("review", lambda state: {"approved": interrupt("Pay?")})
        builder.add_edge(START, "review")
        graph = builder.compile()
    """,
    help="declare the key in the state, or write one that it has",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
