import itertools
import re
from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.containers import List
from wflint.evaluate.faults import Fault
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import MISSING, Choice, Template, Unknown, Value, is_same
from wflint.frameworks.concurrency import Together
from wflint.frameworks.langgraph.graphs import trial_of
from wflint.frameworks.langgraph.model import SEEN_ON
from wflint.frameworks.langgraph.nodes import own_graphs, trials
from wflint.frameworks.langgraph.runs import Invoked, Runnable
from wflint.frameworks.langgraph.schedule import schedule_of
from wflint.rules import Rule

_READS_NAMESPACE = re.compile(r"""(\[|get\()["']checkpoint_ns""")
_ONE_THREAD = "runs share one thread at the same time, so they overwrite each other"


def check(vm: Interpreter) -> Iterator[Fault]:
    trials(vm)
    for run in vm.noted(Invoked):
        if (
            run.is_batch
            and _is_on_a_thread(run)
            and not (isinstance(run.input, List) and len(run.input.items) < 2)
        ):
            yield Fault(RULE.code, f"the batch's {_ONE_THREAD}", run.place, "one config for all")
        if _has_own_namespace(run):
            message = "checkpoint_ns does not keep runs apart: a root graph ignores it"
            yield Fault(
                RULE.code, message, run.place, "shares its thread with every other namespace"
            )
    for place, members, _, _ in vm.noted(Together):
        runs = [[each for each in member.events if isinstance(each, Invoked)] for member in members]
        pairs = (
            pair
            for a, b in itertools.combinations(runs[:20], 2)
            for pair in itertools.product(a[:3], b[:3])
        )
        if clash := next((a for a, b in pairs if _share_checkpoints(a, b)), None):
            yield Fault(
                RULE.code,
                f"these {_ONE_THREAD}",
                place,
                "runs them at once",
                ((clash.place.at, "on the same thread each time"),),
            )
    yield from _fanned_out_subgraphs(vm)


def _is_on_a_thread(run: Invoked) -> bool:
    has_saver = run.checkpointer is not None and run.checkpointer is not False
    return has_saver and run.thread is not MISSING and run.thread is not None


def _share_checkpoints(a: Invoked, b: Invoked) -> bool:
    if a.graph is None or a.graph is not b.graph or a.is_under_lock:
        return False
    return _is_on_a_thread(a) and is_same(a.thread, b.thread)


def _has_own_namespace(run: Invoked) -> bool:
    """One that is read from a config or a snapshot is LangGraph's own, and addresses a subgraph."""
    configurable = run.configurable or {}
    namespace = configurable.get("checkpoint_ns")
    if (
        run.is_nested
        or not namespace
        or "checkpoint_id" in configurable
        or isinstance(namespace, Choice)
        or _is_part_of(namespace, run.thread)
    ):
        return False
    return not (isinstance(namespace, Unknown) and _READS_NAMESPACE.search(run.place.at.file.text))


def _is_part_of(namespace: Value, thread: Value) -> bool:
    """If so, the thread alone keeps the namespaces apart."""
    if isinstance(namespace, str):
        texts = thread.literals if isinstance(thread, Template) else (thread,)
        return any(isinstance(text, str) and namespace in text for text in texts)
    own, others = (
        each.pieces if isinstance(each, Template) else (each,) for each in (namespace, thread)
    )
    return all(any(is_same(piece, other) for other in others) for piece in own)


def _fanned_out_subgraphs(vm: Interpreter) -> Iterator[Fault]:
    for graph in own_graphs(vm):
        for name, node in graph.layout.nodes.items():
            nested = [each.graph for each in trial_of(vm, node).events if isinstance(each, Invoked)]
            stateful = [
                each
                for each in (node.action, *nested)
                if isinstance(each, Runnable) and each.checkpointer is True
            ]
            steps = schedule_of(vm, graph).steps() if stateful else ()
            sends = (
                each.sent_at
                for step in steps
                if step.names[name] > 1
                for each in step.running
                if each.name == name
            )
            if sent_at := next(filter(None, sends), None):
                made = stateful[0].place
                message = f"each Send to {quoted(name)} runs this subgraph on the same checkpoints"
                place = made._replace(callers=(*node.place.callers, node.place.at, *made.callers))
                yield Fault(
                    RULE.code,
                    message,
                    place,
                    "checkpointer=True keeps one state for all calls",
                    ((sent_at, "fans out here"),),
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
    legacy=check,
)
