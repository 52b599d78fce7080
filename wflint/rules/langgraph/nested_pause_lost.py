from collections.abc import Iterator

from wflint.facts import Facts
from wflint.rules import Fault, Rule
from wflint.rules.queries.inner_runs import lost_inner_pauses
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON

_MESSAGE = "a node runs a graph on a thread of its own, and ignores its pause"


def check(facts: Facts) -> Iterator[Fault]:
    for run in lost_inner_pauses(facts, "langgraph"):
        label = "returns early instead of pausing"
        yield Fault(_MESSAGE, run.where, label, run.pause.calls, (run.pause.note,))


RULE = Rule(
    code="AWF507",
    name="nested-pause-lost",
    what="""
        A node or tool runs a graph that can pause under a config of its own, and never looks at
        the result's `__interrupt__`.

        Passing on the node's `config`, a spread of it, or none at all keeps it one run.
    """,
    why="""
        With a `thread_id` of its own the inner graph is a separate run, which returns its pause
        instead of raising it. The node takes half a result for the whole, and nobody is asked.
    """,
    example="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt

        inner = StateGraph(dict).add_node("ask", lambda state: {"answer": interrupt("Ship it?")})
        child = inner.add_edge(START, "ask").compile(checkpointer=InMemorySaver())


        def delegate(state, config):
            return child.invoke(state, {"configurable": {"thread_id": "child"}})


        graph = StateGraph(dict).add_node(delegate).add_edge(START, "delegate").compile()
    """,
    instead="""
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt

        inner = StateGraph(dict).add_node("ask", lambda state: {"answer": interrupt("Ship it?")})
        child = inner.add_edge(START, "ask").compile(checkpointer=InMemorySaver())


        def delegate(state, config):
            return child.invoke(state, config)


        graph = StateGraph(dict).add_node(delegate).add_edge(START, "delegate").compile()
    """,
    help="pass the node's own config, or hand the inner pause on with interrupt()",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
