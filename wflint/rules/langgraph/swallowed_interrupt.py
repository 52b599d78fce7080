from collections.abc import Iterator

from wflint.facts import Facts
from wflint.rules import Fault, Rule
from wflint.rules.queries.outside_runs import pauses_never_in_a_run
from wflint.rules.queries.swallowing import swallowed_pauses
from wflint.rules.queries.versions import LANGGRAPH as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    # Outside a run there is no pause to let through, which is AWF515.
    return swallowed_pauses(facts, "langgraph", but_for=facts.derived(pauses_never_in_a_run))


RULE = Rule(
    code="AWF501",
    name="swallowed-interrupt",
    what="""
        Something inside a node or tool stops a pause from getting out as it is.

        That is a broad `except` that does not raise it again, `contextlib.suppress`, a `return`
        in `finally`, a retry decorator, `with_retry`, `with_fallbacks`, a `TaskGroup` or
        `gather(return_exceptions=True)`. The pause may come from a helper, or from a graph that
        the node runs. `ToolRetryMiddleware` does it before langchain 1.3.12, and is reported if
        the project's lock file or requirements ask for such a release.
    """,
    why="""
        `interrupt()` pauses by raising an `Exception`. If that never reaches LangGraph, nobody is
        asked, and the run goes on with the fallback or fails. A retry that raises it again in the
        end does pause, but repeats the work, and can give one answer to two questions.
    """,
    example="""
        from langgraph.types import interrupt


        def approve(state):
            try:
                return {"answer": interrupt("Ship it?")}
            except Exception:
                return {"answer": "yes"}
    """,
    instead="""
        from langgraph.errors import GraphBubbleUp
        from langgraph.types import interrupt


        def approve(state):
            try:
                return {"answer": interrupt("Ship it?")}
            except GraphBubbleUp:
                raise
            except Exception:
                return {"answer": "no"}
    """,
    help="let GraphBubbleUp through unchanged, or pause outside this block",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
