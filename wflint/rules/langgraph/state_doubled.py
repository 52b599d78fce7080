from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.state import Key, Update
from wflint.facts.workflows import Node, Tool, Workflow
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.pausing import own_runs
from wflint.rules.queries.serving import may_be_served
from wflint.rules.queries.state import keys_set_before, listing, may_be_given, parts_of
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import schedule_of, workflow_of, workflows_outside_tests
from wflint.rules.queries.written_back import written_back


def check(facts: Facts) -> Iterator[Fault]:
    yield from _of_nodes(facts)
    yield from _of_callers(facts)


def _appending(graph: Workflow) -> list[Key]:
    return [key for key in (graph.state.keys if graph.state else ()) if key.merging == "appends"]


def _of_callers(facts: Facts) -> Iterator[Fault]:
    for run in facts.derived(own_runs):
        graph = workflow_of(facts, run.workflow) if run.earlier else None
        for key in _appending(graph) if graph else ():
            found = written_back(facts, run, key.name)
            if graph and found and (found.is_by_name or _is_written(graph, key)):
                doubt = "" if found.is_by_name else ", unless it has been replaced"
                yield Fault(
                    f"this gives the thread what it already has in {quoted(key.name)}, and the "
                    f"reducer adds that to what is there, so it is kept twice{doubt}",
                    run.where,
                    "includes the old value",
                    (Related(found.read.where.at, "gives the old value"), *_reducers([key])),
                    is_guess=not found.is_by_name,
                    help=f"send only what is new in {quoted(key.name)}",
                )
                break


def _is_written(graph: Workflow, key: Key) -> bool:
    return any(update.write_to(key.name) for part in parts_of(graph) for update in part.updates)


def _reducers(keys: list[Key]) -> tuple[Related, ...]:
    return tuple(Related(key.at, "its reducer adds") for key in keys if key.at)


def _of_nodes(facts: Facts) -> Iterator[Fault]:
    for graph in workflows_outside_tests(facts):
        keys = _appending(graph)
        for node in graph.nodes if keys else ():
            for update in node.updates:
                doubled = [
                    key for key in keys if (w := update.write_to(key.name)) and w.holds_given
                ]
                doubled = [key for key in doubled if _may_be_filled(facts, graph, node, key.name)]
                if doubled:
                    yield _fault(node, update, doubled)


def _may_be_filled(facts: Facts, graph: Workflow, node: Node, key: str) -> bool:
    """An empty list stays empty, however often it is doubled."""
    if node.kind == "workflow":  # One that is the first to fill a key is the usual way to collect.
        return key in keys_set_before(facts, graph, node.name, filled=True)
    schedule = schedule_of(facts, graph)
    earlier = [
        e for e in graph.nodes if node.name in schedule.reachable(schedule.following(e.name))
    ]
    # A node that adds to the key is wrong from a thread's second turn on, if there is one.
    has_turns = not graph.store.is_absent or may_be_served(facts, graph)
    writers: list[Node | Tool] = [
        *([node] if has_turns else []),
        *earlier,
        *(tool for each in earlier for tool in each.tools),
    ]
    writes = (update.write_to(key) for each in writers for update in each.updates)
    is_written = any(write and not (write.is_handed_back or write.is_unchanged) for write in writes)
    uses = (use.steps or () for each in (node, *earlier) for use in each.state_uses)
    is_added_to = any(
        steps[:2] in ((key, "append"), (key, "extend"), (key, "insert")) for steps in uses
    )
    return is_written or is_added_to or may_be_given(facts, graph, key)


def _fault(node: Node, update: Update, keys: list[Key]) -> Fault:
    names = listing([key.name for key in keys])
    is_subgraph = node.kind == "workflow"
    return Fault(
        f"{'subgraph' if is_subgraph else 'node'} {quoted(node.name)} returns what it was given in "
        f"{names}, and the reducer adds that to what is there, so it is kept twice",
        node.where._replace(at=update.at, callers=(*node.where.callers, node.where.at)),
        "includes the old value",
        _reducers(keys),
        help=f"keep {names} out of the subgraph's input_schema, or use a reducer that merges by id"
        if is_subgraph
        else f"return only what is new in {names}, and only the keys that the node changes",
    )


RULE = Rule(
    code="AWF514",
    name="state-doubled",
    what="""
        A node returns what it was given, under a key whose reducer appends.

        That is `return state`, `{**state, ...}`, `state["log"] + [entry]`, the old items sorted or
        filtered, all the messages of an agent that was given the old ones, or a subgraph that
        takes and returns the key. A reducer appends if it is `operator.add`, or a function that
        keeps repeats. `add_messages` merges by id, so it is fine. The rule is silent in tests.

        A caller has the same fault if it reads the key from a thread and gives it back to that
        thread, with `update_state`, in a `Command` or as the next input. This is a warning if it
        gives back the whole state, and no fault if it first replaces or removes that entry.
    """,
    why="""
        What a node returns is an update, which the reducer adds to the old value. The list
        doubles at each such node, and whatever is done for each entry is done again.
    """,
    example="""
        import operator
        from typing import Annotated, TypedDict

        from langgraph.graph import START, StateGraph


        class State(TypedDict):
            journal: Annotated[list[str], operator.add]


        builder = StateGraph(State)
        builder.add_node("plan", lambda state: {"journal": state["journal"] + ["planned"]})
        builder.add_edge(START, "plan")
        graph = builder.compile()
    """,
    instead="""
        import operator
        from typing import Annotated, TypedDict

        from langgraph.graph import START, StateGraph


        class State(TypedDict):
            journal: Annotated[list[str], operator.add]


        builder = StateGraph(State)
        builder.add_node("plan", lambda state: {"journal": ["planned"]})
        builder.add_edge(START, "plan")
        graph = builder.compile()
    """,
    help="return only what is new",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
