from collections.abc import Iterator

from wflint.facts import Facts, Where
from wflint.facts.pauses import PauseInAThread
from wflint.facts.runs import Run
from wflint.facts.versions import Release
from wflint.facts.workflows import Store, Workflow
from wflint.findings import Location, Related
from wflint.rules import Fault, Rule
from wflint.rules.queries.outside_runs import askings_outside_a_run, pauses_in_a_run
from wflint.rules.queries.pausing import own_runs
from wflint.rules.queries.runs import sightings_of
from wflint.rules.queries.storeless import may_get_a_store
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.versions import older_than, version_of
from wflint.rules.queries.workflows import workflow_of

_FLAWS = {
    "not entered": (
        "the checkpointer is a context manager that was never entered, not a saver",
        "enter it in a with statement that stays open while the graph is used",
    ),
    "not awaited": ("the checkpointer is a coroutine that was never awaited", "await it"),
    "not made": ("the checkpointer is a class, not an instance of it", "call the class"),
    "no saver": (
        "the checkpointer is a store for long-term memory, which keeps no checkpoints",
        "pass it as store=, and a saver from langgraph.checkpoint as checkpointer=",
    ),
}
# Before this, `from_conn_string` gave the saver itself.
_MANAGERS = Release("langgraph", (0, 2, 0))
_IN_A_RUN = "call interrupt() in a node or a tool of a running graph"


def check(facts: Facts) -> Iterator[Fault]:
    yield from _workflows(facts)
    yield from _pauses_outside_a_run(facts)
    inner = {each.at for workflow in facts.of(Workflow) for each in workflow.inner}
    for run in facts.derived(own_runs):
        if run.workflow and not (may_get_a_store(facts, run.workflow) or _is_replaced(facts, run)):
            if _falls_back_on_a_sync_call(facts, run):
                continue
            entry = run.situation.entry
            # A function whose caller is not seen may be called inside another graph's run.
            is_root = entry.is_script or bool(entry.host) or run.thread is not None
            if is_root or run.workflow.at not in inner:
                yield from _run(run, run.where._replace(at=run.workflow.at, callers=()), is_root)


def _is_replaced(facts: Facts, run: Run) -> bool:
    """A graph for sync callers, where the same call may get one that is made for async ones."""
    others = (
        each for each in sightings_of(facts, run) if each.workflow not in (None, run.workflow)
    )
    return run.store.interface == "sync" and any(
        each.store.interface == "async" or not (each.store.is_absent or each.store.name)
        for each in others
        if each.situation.entry == run.situation.entry
    )


def _falls_back_on_a_sync_call(facts: Facts, run: Run) -> bool:
    return bool(run.guards and run.store.interface == "sync" and not run.store.flaw) and any(
        each.is_after_a_failure and each.method == run.method.removeprefix("a")
        for each in facts.derived(own_runs)
        if (each.situation.entry, each.workflow) == (run.situation.entry, run.workflow)
    )


def _workflows(facts: Facts) -> Iterator[Fault]:
    for workflow in facts.of(Workflow):
        is_excused = workflow.is_in_a_test or older_than(facts, workflow.where, _MANAGERS)
        if workflow.store.flaw in _FLAWS and not is_excused:
            message, repair = _FLAWS[workflow.store.flaw]
            is_assumed = workflow.store.flaw == "not entered" and not version_of(
                facts, workflow.where, _MANAGERS.package
            )
            yield Fault(
                message,
                _made(workflow.store, workflow.where),
                "is no saver",
                (Related(workflow.where.at, "is given it"),),
                (f"this assumes {_MANAGERS} or later",) if is_assumed else (),
                help=repair,
            )
        for inner in (workflow_of(facts, each) for each in workflow.inner):
            if inner and inner.store.kind == "off" and inner.pause:
                yield Fault(
                    "this subgraph pauses, but checkpointer=False keeps nothing of it, so a resume "
                    "runs it again from its start",
                    inner.where,
                    "turns off the parent's checkpointer",
                    inner.pause.calls[-1:],
                    help="leave checkpointer unset, so that the subgraph uses its parent's",
                )


def _made(store: Store, otherwise: Where) -> Where:
    return otherwise._replace(at=store.origin.at, callers=()) if store.origin else otherwise


def _run(run: Run, compiled: Where, is_root: bool) -> Iterator[Fault]:
    store, name = run.store, run.store.name.rpartition(".")[2]
    called = (Related(run.where.at, "raises"),)
    is_async = run.method.startswith("a")
    if store.flaw == "closed":
        message = f"the {name} is closed when its with block ends, before the graph is used"
        repair = "keep the with block open while the graph is used, as in a lifespan"
        yield Fault(message, _made(store, compiled), "is closed too soon", called, help=repair)
    elif store.flaw:
        return
    elif store.interface == "sync" and is_async:
        message = f"{name} has no async methods, so {run.method}() raises NotImplementedError"
        repair = "use the saver's async twin, or the graph's sync methods"
        yield Fault(message, _made(store, compiled), "is only for sync calls", called, help=repair)
    elif store.interface == "async" and not is_async and run.is_on_an_event_loop:
        message = f"{name} refuses the sync call {run.method}() on its event loop"
        yield Fault(
            message,
            run.where,
            "raises",
            (Related(_made(store, compiled).at, "is only for async calls"),),
            help=f"use a{run.method}()",
        )
    elif store.kind == "parent's" and is_root:
        message = (
            "checkpointer=True borrows a parent's checkpointer, but this graph is run as a root"
        )
        yield Fault(message, compiled, "has no parent", called, help="give the root graph a saver")
    elif store.kind in ("memory", "durable") and _lacks_a_thread(run):
        doubt = "" if is_root else ", unless it is made inside another graph's run"
        yield Fault(
            f"the graph has a checkpointer but this call has no thread_id, so it raises{doubt}",
            run.where,
            "names no thread",
            (Related(compiled.at, "needs a thread for each run"),),
            is_guess=not is_root,
            help='pass {"configurable": {"thread_id": ...}} as the config',
        )


def _lacks_a_thread(run: Run) -> bool:
    return run.thread is None and not (run.config.others or run.options.others)


def _pauses_outside_a_run(facts: Facts) -> Iterator[Fault]:
    for where, pause in facts.of(PauseInAThread):
        yield Fault(
            "interrupt() is called in a thread that does not know of the run, so it raises",
            where,
            "starts a thread without the run's context",
            pause.calls[-1:],
            help="ask in the node itself, or use asyncio.to_thread or ContextThreadPoolExecutor",
        )
    in_a_run = facts.derived(pauses_in_a_run)
    for asking, is_certain in facts.derived(askings_outside_a_run):
        # A registry may hold both the tools that a handler calls and those that a graph does.
        if asking.situation.is_picked:
            continue
        where, verb = asking.where, "is" if is_certain else "seems to be"
        yield Fault(
            f"interrupt() {verb} reached while no graph runs, so it raises instead of pausing",
            _where_it_leaves_the_graph(where, in_a_run),
            "needs a current run",
            tuple(Related(at, "leads to it") for at in (*where.callers[-3:], where.at)),
            is_guess=not is_certain,
            help=_IN_A_RUN,
        )


def _where_it_leaves_the_graph(pause: Where, hosted: set[Location]) -> Where:
    """A pause that a graph reaches too is right where it stands, and its other caller is not."""
    if pause.at in hosted and pause.callers:
        return pause._replace(at=next(iter(pause.callers[1:]), pause.callers[0]), callers=())
    return pause


RULE = Rule(
    code="AWF515",
    name="unusable-checkpointer",
    what="""
        A graph is given a checkpointer that it cannot use, or is run in a way that its checkpointer
        cannot serve.

        That is a context manager that was never entered or is already closed; a sync saver under an
        async call, or the reverse on an event loop; `True` at the root; `False` on a subgraph that
        pauses; no `thread_id`; or `interrupt()` where no run is current, as in a plain thread.
        A saver that is not entered, or is only sync, also counts where another is its fallback.
        An async call does not if the code falls back on the sync one. It is a warning if a
        helper that a graph uses too is called outside a run, and only pauses under a condition.
    """,
    why="""
        The call raises, often only on the path that a person's answer takes. A subgraph with
        `checkpointer=False` runs again from its start on each resume.
    """,
    example="""
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict).add_node("pack", dict).add_edge(START, "pack")

        saver = SqliteSaver.from_conn_string("pauses.db")
        graph = builder.compile(checkpointer=saver)
        graph.invoke({}, {"configurable": {"thread_id": "order-1"}})
    """,
    instead="""
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph import START, StateGraph

        builder = StateGraph(dict).add_node("pack", dict).add_edge(START, "pack")

        with SqliteSaver.from_conn_string("pauses.db") as saver:
            graph = builder.compile(checkpointer=saver)
            graph.invoke({}, {"configurable": {"thread_id": "order-1"}})
    """,
    help="give the root graph an open saver that fits its calls, and each call a thread_id",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
