from collections.abc import Iterator

from wflint.facts import Facts
from wflint.findings import Related
from wflint.rules import Fault, Rule
from wflint.rules.queries import pausing
from wflint.rules.queries.processes import workers_of
from wflint.rules.queries.stores import pauses_in_memory
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    for run, workflow, made_at in facts.derived(pauses_in_memory):
        if run.store.lifetime != "request" and not workers_of(facts, run):
            yield Fault(
                "a server keeps its pauses in memory, so a restart loses every waiting question",
                run.where._replace(at=made_at, callers=()),
                "is lost with the process",
                (Related(run.where.at, "is run for a request"), *pausing.pause_of(workflow)),
            )


RULE = Rule(
    code="AWF902",
    name="volatile-store",
    what="""
        A server keeps the pauses of a workflow in memory.

        This is off by default, since a prototype may well do so. Select it for a service that
        people rely on.
    """,
    why="""
        People answer hours or days later. Each deploy or crash in between drops their runs.
    """,
    example="""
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
    """,
    instead="""
        import sqlite3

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
    """,
    help="keep pauses in a database",
    severity="warning",
    on_by_default=False,
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
