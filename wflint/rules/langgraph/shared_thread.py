import itertools
from collections.abc import Iterator, Sequence

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.runs import Overlap, Run
from wflint.facts.values import Constant, Data, Items, OneOf, Open, Text, is_none
from wflint.facts.workflows import Workflow
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.runs import outermost_runs, run_numbered
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.workflows import schedule_of, workflow_of

_ONE_THREAD = "runs share one thread at the same time, so they overwrite each other"
_MAX_ARMS = 20


def check(facts: Facts) -> Iterator[Fault]:
    for run in facts.of(Run):
        is_single = (
            isinstance(run.input, Items) and len(run.input.items) < 2 and not run.input.is_open
        )
        if run.verb == "batch" and _is_on_a_thread(run) and not (is_single or run.is_one_at_a_time):
            yield Fault(f"the batch's {_ONE_THREAD}", run.where, "one config for all")
    runs = [each for each in facts.derived(outermost_runs) if not each.situation.entry.is_test]
    named = [each for each in runs if each.takes_input and _has_own_namespace(each)]
    for run in named:
        if _has_one_of_several_namespaces(run, named):
            message = "checkpoint_ns does not keep runs apart: a root graph ignores it"
            yield Fault(message, run.where, "shares its thread with every other namespace")
    for overlap in facts.of(Overlap):
        if overlap.framework == "langgraph" and (clash := _clash(facts, overlap)):
            related = Related(clash.where.at, "on the same thread each time")
            yield Fault(f"these {_ONE_THREAD}", overlap.where, "runs them at once", (related,))
    for graph in facts.of(Workflow):
        yield from _fanned_out_subgraphs(facts, graph)


def _clash(facts: Facts, overlap: Overlap) -> Run | None:
    arms = [
        [run for number in arm.runs[:3] if (run := run_numbered(facts, overlap.where, number))]
        for arm in overlap.arms[:_MAX_ARMS]
    ]
    pairs = (pair for a, b in itertools.combinations(arms, 2) for pair in itertools.product(a, b))
    return next((a for a, b in pairs if _share_checkpoints(a, b)), None)


def _is_on_a_thread(run: Run) -> bool:
    return not run.store.is_absent and run.thread is not None and not is_none(run.thread)


def _share_checkpoints(a: Run, b: Run) -> bool:
    is_one_graph = a.workflow == b.workflow and a.store == b.store
    if not is_one_graph or (a.workflow is None and a.where != b.where) or a.is_under_lock:
        return False
    return a.takes_input and b.takes_input and _is_on_a_thread(a) and a.thread == b.thread


def _has_own_namespace(run: Run) -> bool:
    """One that is read from a config or a snapshot is LangGraph's own, and addresses a subgraph."""
    namespace = run.config.get("checkpoint_ns")
    if namespace is None or isinstance(namespace, OneOf) or run.config.get("checkpoint_id"):
        return False
    if isinstance(namespace, Constant) and not namespace.value:
        return False
    is_read_back = isinstance(namespace, Open) and "checkpoint_ns" in namespace.steps
    return not (is_read_back or run.config.others or _is_part_of(namespace, run.thread))


def _has_one_of_several_namespaces(run: Run, named: Sequence[Run]) -> bool:
    """One name for all runs is of no use, but nobody counts on it to keep them apart."""
    own = run.config.get("checkpoint_ns")
    if isinstance(own, Constant):
        return any(each.config.get("checkpoint_ns") != own for each in named)
    return not (isinstance(own, Open) and own.variable)


def _is_part_of(namespace: Data, thread: Data | None) -> bool:
    """If so, the thread alone keeps the namespaces apart."""
    own, others = (
        each.parts if isinstance(each, Text) else (each,) for each in (namespace, thread)
    )
    if isinstance(namespace, Constant):
        texts = (str(each.value) for each in others if isinstance(each, Constant))
        return any(str(namespace.value) in text for text in texts)
    return all(piece in others for piece in own if isinstance(piece, Open))


def _fanned_out_subgraphs(facts: Facts, graph: Workflow) -> Iterator[Fault]:
    for node in graph.nodes:
        inner = (workflow_of(facts, each) for each in node.runs)
        stateful = next((each for each in inner if each and each.store.kind == "parent's"), None)
        steps = schedule_of(facts, graph).steps if stateful else ()
        crowded = (each for step in steps if step.names[node.name] > 1 for each in step.running)
        sent = next((each for each in crowded if each.name == node.name and each.is_sent), None)
        if stateful and sent:
            yield Fault(
                f"each Send to {quoted(node.name)} runs this subgraph on the same checkpoints",
                stateful.where._replace(origin=graph.where.origin).through(node.where),
                "checkpointer=True keeps one state for all calls",
                (Related(sent.at, "fans out here"),),
            )


RULE = Rule(
    code="AWF506",
    name="shared-thread",
    what="""
        Runs that overlap, or that belong to different users, share one checkpoint thread.

        That is one `thread_id` under `gather`, tasks or `batch`; a `checkpointer=True` subgraph
        under `Send`; or `checkpoint_ns` used to keep tenants apart.
    """,
    why="""
        A thread holds one history. The last run to write wins, so an answer reaches the wrong run,
        or one tenant reads another's state.
    """,
    example="""
        import asyncio

        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict).add_node("pack", dict).add_edge(START, "pack")
        graph = builder.compile(checkpointer=InMemorySaver())


        async def pack(order):
            await graph.ainvoke({"order": order}, {"configurable": {"thread_id": "orders"}})


        async def pack_all(orders):
            await asyncio.gather(*(pack(order) for order in orders))
    """,
    instead="""
        import asyncio

        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict).add_node("pack", dict).add_edge(START, "pack")
        graph = builder.compile(checkpointer=InMemorySaver())


        async def pack(order):
            await graph.ainvoke({"order": order}, {"configurable": {"thread_id": f"order-{order}"}})


        async def pack_all(orders):
            await asyncio.gather(*(pack(order) for order in orders))
    """,
    help="put the item or the tenant in the thread_id, and fan out stateless subgraphs",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
