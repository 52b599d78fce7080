from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.conversations import Answering
from wflint.rules import Fault, Rule
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    for answering in facts.of(Answering):
        if answering.takes_any_question and answering.situation.entry.is_request:
            yield Fault(
                "this handler answers whichever question waits, so a second click answers the next",
                answering.where,
                "does not say which question it answers",
                help=answering.advice,
            )


RULE = Rule(
    code="AWF903",
    name="answer-without-id",
    what="""
        A web handler sends an answer without the id of the question that the person saw.

        This is off by default, since a workflow that asks only once is safe from it.
    """,
    why="""
        A double click, a retry or a stale browser tab approves the next question, which nobody has
        read.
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
        def answer(order: str, question_id: str, ok: bool):
            config = {"configurable": {"thread_id": order}}
            return graph.invoke(Command(resume={question_id: ok}), config)
    """,
    help="answer by the id of the question",
    severity="warning",
    on_by_default=False,
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
