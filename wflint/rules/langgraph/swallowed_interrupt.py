from collections.abc import Iterator

from wflint.evaluate.faults import Fault
from wflint.evaluate.interpreter import Interpreter
from wflint.frameworks.langgraph.model import FRAMEWORK, SEEN_ON
from wflint.frameworks.langgraph.nodes import trials
from wflint.frameworks.langgraph.retries import Retried
from wflint.frameworks.langgraph.tools import Wrapped
from wflint.frameworks.pausing import fault_with_witness, try_function
from wflint.frameworks.swallowing import PauseError, swallowed
from wflint.rules import Rule

_PAUSE = PauseError("GraphInterrupt", "GraphBubbleUp", "Exception", "BaseException")


def check(vm: Interpreter) -> Iterator[Fault]:
    tried = trials(vm)
    hosted = {function.at for trial in tried for function in trial.functions}
    for place, function, on, unless in vm.noted(Retried):
        if not _PAUSE.is_caught_by(on) or _PAUSE.is_caught_by(unless) is not False:
            continue
        trial = try_function(vm, function, place.at)
        is_in_a_node = any(each.at in hosted for each in trial.functions[:1])
        # Outside a node, a graph returns its pause instead of raising it.
        if pauses := [pause for pause in trial.pauses if is_in_a_node or not pause.inner]:
            message = "a retry decorator takes a pause for a failure, and runs the function again"
            yield fault_with_witness(RULE.code, message, place, "retries the pause", pauses[0], 1)
    for place, runnable, on in vm.noted(Wrapped):
        if _PAUSE.is_caught_by(on) and (inside := runnable.pauses(vm)):
            message = f"`{place.at.text}` takes a pause for a failure"
            yield fault_with_witness(RULE.code, message, place, "catches the pause", inside[0], 1)
    yield from swallowed(vm, RULE.code, FRAMEWORK, _PAUSE)


RULE = Rule(
    code="AWF501",
    name="swallowed-interrupt",
    what="""
        Something inside a node or tool stops a pause from getting out as it is.

        That is a broad `except` that does not raise it again, `contextlib.suppress`, a `return`
        in `finally`, a retry decorator, `with_retry`, `with_fallbacks`, a `TaskGroup` or
        `gather(return_exceptions=True)`. The pause may come from a helper, or from a graph that
        the node runs.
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
    legacy=check,
)
