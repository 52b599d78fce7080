from collections.abc import Iterator, Sequence

from wflint.facts import Facts, Where
from wflint.facts.agents import PauseInMemory
from wflint.facts.pauses import MayBeHeld, NoPlaceForPause
from wflint.facts.runs import Run
from wflint.facts.serving import Workers
from wflint.facts.values import Constant, made_from
from wflint.facts.workflows import StoreAssigned, Workflow
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries import pausing
from wflint.rules.queries.processes import crosses_a_queue, workers_of, workers_serving
from wflint.rules.queries.stores import pauses_in_memory
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON
from wflint.rules.queries.versions import older_than
from wflint.rules.queries.workflows import workflow_of


def check(facts: Facts) -> Iterator[Fault]:
    yield from _without_a_place(facts)
    yield from _in_memory(facts)
    yield from _across_a_queue(facts)
    yield from _in_an_object(facts)


def _without_a_place(facts: Facts) -> Iterator[Fault]:
    lacks = facts.of(NoPlaceForPause)
    run = {each.where.at for each in lacks if each.run_at}
    held = {each.where.at for each in facts.of(MayBeHeld)}
    equipped = {each.where.at for each in facts.of(MayBeHeld) if each.is_for_every_run}
    for lack in lacks:
        if lack.where.at in equipped or (lack.since and older_than(facts, lack.where, lack.since)):
            continue
        if lack.run_at or lack.where.at not in run | held:
            related = [Related(lack.run_at, "runs it")] if lack.run_at else []
            # What a function makes and no run is seen of may go to a caller outside the project.
            is_guess = not lack.run_at and bool(lack.where.callers)
            doubt = ", unless its caller makes up for that" if is_guess else ""
            yield Fault(
                f"{lack.subject}, but {lack.lack}{doubt}",
                lack.where,
                "cannot hold a pause",
                (*lack.pause.calls[-1:], *related),
                is_guess=is_guess,
                help=lack.advice,
            )


def _in_memory(facts: Facts) -> Iterator[Fault]:
    for run, workflow, made_at in facts.derived(pauses_in_memory):
        if run.store.lifetime == "request":
            # A resume on such a store either follows its pause in the same call, or is dead.
            others = pausing.runs_that_may_be_of(facts, workflow)
            if not _is_a_side_run(facts, run, workflow) and not any(
                pausing.goes_on(each) and each.store.lifetime == "request" for each in others
            ):
                yield Fault(
                    "the store is made for each request, so a pause is gone when the request ends",
                    run.where._replace(at=made_at, callers=()),
                    "lives for one request",
                    (Related(run.where.at, "can pause"), *pausing.pause_of(workflow)),
                    help="make the store once, at start-up, or use a durable one",
                )
        elif workers := workers_of(facts, run):
            store = run.where._replace(at=made_at, callers=())
            yield _under_workers(workers, store, pausing.pause_of(workflow))


def _across_a_queue(facts: Facts) -> Iterator[Fault]:
    for run in facts.derived(pausing.own_runs):
        workflow, store = workflow_of(facts, run.workflow), run.store
        if not (run.situation.entry.is_queued and store.kind == "memory" and store.origin):
            continue
        if not (workflow and pausing.is_pausing(workflow)) or facts.of(StoreAssigned):
            continue
        if crosses_a_queue(facts, workflow):
            yield Fault(
                "the server and the queue's worker each keep their own pauses in memory, so an "
                "answer seems to find none",
                run.where._replace(at=store.origin.at, callers=()),
                "processes share no memory",
                (Related(run.where.at, "is run by a worker"), *pausing.pause_of(workflow)),
                is_guess=True,
                help="keep pauses in a database that the server and the workers share",
            )


def _is_a_side_run(facts: Facts, run: Run, workflow: Workflow) -> bool:
    """One on a throwaway thread, as for a preview, beside runs that are started on a real store."""
    runs = facts.derived(pausing.own_runs)
    real = [each for each in runs if each.store.lifetime != "request" and not each.store.is_absent]
    if not any(map(pausing.may_start, real)):
        return False
    is_throwaway = any(each.kind == "random id" for each in made_from(run.thread))
    if is_throwaway and not pausing.always_pauses(facts, workflow):
        return True
    # Even one that is sure to pause is a trial if no client can come back to its thread.
    is_a_trial = isinstance(run.thread, Constant) or (
        is_throwaway and run.situation.entry.only_reads
    )
    answered = (e.workflow for e in real if e.answers and e.thread != run.thread)
    return is_a_trial and any(pausing.ask_alike(workflow_of(facts, e), workflow) for e in answered)


def _in_an_object(facts: Facts) -> Iterator[Fault]:
    reported = set()
    for held in sorted(facts.of(PauseInMemory), key=lambda each: each.fate != "new"):
        noun, pause = held.noun, held.pause.calls[-1:]
        if held.fate == "kept":
            if workers := workers_serving(facts, held.situation.entry):
                yield _under_workers(workers, held.where, pause)._replace(is_guess=not held.is_sure)
        elif held.where.at not in reported:
            reported.add(held.where.at)
            if held.fate == "new":
                story, does = f"this {noun} is new, so it knows of no pause", "sends it an answer"
            else:
                story = f"the {noun} is made for each request, so a pause is gone when that ends"
                does = "can pause"
            yield Fault(
                story,
                held.where,
                "keeps pauses in memory",
                (Related(held.run_at, does), *pause),
                is_guess=not held.is_sure and held.fate != "new",
                help=held.advice,
            )


def _under_workers(workers: Workers, store: Where, pause: Sequence[Related]) -> Fault:
    where, other = workers.where, Related(store.at, "keeps pauses in memory")
    if where.at.path.suffix != ".py":  # A finding elsewhere could not be silenced.
        where, other = store, Related(where.at, "starts them")
    each = f"each of the {workers.number} workers" if workers.number else "each worker"
    return Fault(
        f"{each} keeps its own pauses in memory, so an answer that reaches another finds none",
        where,
        "processes share no memory",
        (other, *pause),
        help="keep pauses in a database that all workers share, or run one worker",
    )


RULE = Rule(
    code="AWF807",
    name="pause-not-kept",
    what="""
        Nothing will hold a pause until its answer comes: the store is in memory, and the server has
        several workers or makes the store for each request; a pydantic-ai agent has no
        `DeferredToolRequests` among its output types, or gets decisions without the paused run's
        messages; something of Agno's is continued and has no `db`; or an ADK app is not resumable,
        or its node lacks `rerun_on_resume`, where it matters.

        It is a warning if a run passes between a server and the worker of a queue such as Celery.

        A Strands agent without a session manager is such a store, and so is a dict in which a
        server keeps paused runs. A store in memory that lives from the start of a run to its resume
        is left alone, as under several workers when one request or socket makes both calls. So is
        a trial run, such as a health check's, beside real ones.
    """,
    why="""
        The answer reaches a process or a store that knows of no such pause. With several workers it
        fails only now and then, and never on a developer's machine.
    """,
    example="""
        import uvicorn
        from fastapi import FastAPI
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=InMemorySaver())
        app = FastAPI()


        @app.post("/orders/{order}")
        def start(order: str):
            return graph.invoke({}, {"configurable": {"thread_id": order}})


        @app.post("/orders/{order}/answer")
        def answer(order: str, ok: bool):
            return graph.invoke(Command(resume=ok), {"configurable": {"thread_id": order}})


        if __name__ == "__main__":
            uvicorn.run("server:app", workers=4)
    """,
    instead="""
        import sqlite3

        import uvicorn
        from fastapi import FastAPI
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import Command, interrupt

        saver = SqliteSaver(sqlite3.connect("pauses.db", check_same_thread=False))
        builder = StateGraph(dict).add_node("ask", lambda state: {"ok": interrupt("Ship it?")})
        graph = builder.add_edge(START, "ask").compile(checkpointer=saver)
        app = FastAPI()


        @app.post("/orders/{order}")
        def start(order: str):
            return graph.invoke({}, {"configurable": {"thread_id": order}})


        @app.post("/orders/{order}/answer")
        def answer(order: str, ok: bool):
            return graph.invoke(Command(resume=ok), {"configurable": {"thread_id": order}})


        if __name__ == "__main__":
            uvicorn.run("server:app", workers=4)
    """,
    help="keep pauses in a store that outlives the request and that all workers share",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
