import re
from collections.abc import Iterator

from wflint.evaluate.faults import Fault
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import MISSING
from wflint.frameworks.langgraph.model import SEEN_ON
from wflint.frameworks.langgraph.nodes import trials
from wflint.frameworks.langgraph.runs import Invoked
from wflint.frameworks.pausing import fault_with_witness
from wflint.rules import Rule

_LOOKS_AT_THE_PAUSE = r"__interrupt__|\.interrupts\b|get_state|INTERRUPT|resume ?="
_NAME_OF_THE_KEY = re.compile(r"""\b(\w+)(?:: \w+)? ?= ?["']__interrupt__""")


def check(vm: Interpreter) -> Iterator[Fault]:
    for trial in trials(vm):
        for run in trial.events:
            if not isinstance(run, Invoked) or run.graph is None or run.thread is MISSING:
                continue
            aliases = _NAME_OF_THE_KEY.findall(run.place.at.file.text)
            looks = "|".join([_LOOKS_AT_THE_PAUSE, *aliases])
            if (pauses := run.graph.pauses(vm)) and not trial.mentions(looks):
                message = "a node runs a graph on a thread of its own, and ignores its pause"
                yield fault_with_witness(
                    RULE.code, message, run.place, "returns early instead of pausing", pauses[0]
                )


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
    legacy=check,
)
