from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.pauses import Caught
from wflint.rules import Fault, Rule
from wflint.rules.queries.swallowing import swallowed_pauses
from wflint.rules.queries.versions import PYDANTIC_AI, STRANDS

_WITH_A_CODE_OF_THEIR_OWN = {"adk", "langgraph"}


def check(facts: Facts) -> Iterator[Fault]:
    frameworks = {each.framework for each in facts.of(Caught)}
    return swallowed_pauses(facts, *frameworks - _WITH_A_CODE_OF_THEIR_OWN)


RULE = Rule(
    code="AWF808",
    name="pause-swallowed",
    what="""
        A tool or a hook pauses by raising an exception, and an `except` clause, a `suppress`, a
        `return` in `finally` or a retry decorator stops it.

        A handler that raises the pause again is left alone, and so is a function that gathers
        several pauses and then raises one. On LangGraph this fault is AWF501, and on ADK it is
        AWF704.
    """,
    why="""
        The framework never learns of the pause, so nobody is asked. The model gets an error text
        in place of the tool's result, and goes on.
    """,
    example="""
        from pydantic_ai import ApprovalRequired
        from shop import payments


        def refund(ctx, order: str) -> str:
            try:
                if not ctx.tool_call_approved:
                    raise ApprovalRequired
                return payments.refund(order)
            except Exception as error:
                return f"failed: {error}"
    """,
    instead="""
        from pydantic_ai import ApprovalRequired
        from shop import payments


        def refund(ctx, order: str) -> str:
            if not ctx.tool_call_approved:
                raise ApprovalRequired
            try:
                return payments.refund(order)
            except Exception as error:
                return f"failed: {error}"
    """,
    help="pause outside it, or let the pause through by raising it again",
    seen_on=f"{PYDANTIC_AI} and {STRANDS}",
    check=check,
    blames_caller=False,
)
