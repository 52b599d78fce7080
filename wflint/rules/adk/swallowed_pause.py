from collections.abc import Iterator

from wflint.facts import Facts
from wflint.rules import Fault, Rule
from wflint.rules.queries.swallowing import swallowed_pauses
from wflint.rules.queries.versions import ADK as SEEN_ON


def check(facts: Facts) -> Iterator[Fault]:
    return swallowed_pauses(facts, "adk")


RULE = Rule(
    code="AWF704",
    name="swallowed-pause",
    what="""
        A handler or collector catches the pause of a node that `run_node` runs.

        That is a bare `except` or `except BaseException` that does not raise it again,
        `suppress(BaseException)`, a `return` in `finally`, `gather(return_exceptions=True)` or a
        `TaskGroup`. `except Exception` is fine.
    """,
    why="""
        `run_node` pauses its caller by raising a `BaseException`. If that is caught, the caller
        goes on with its fallback before anyone has answered. A `TaskGroup` fails the run instead.
    """,
    example="""
        from google.adk.events import RequestInput


        def ask():
            yield RequestInput(message="Pay?")


        async def payout(ctx):
            try:
                return await ctx.run_node(ask)
            except BaseException:
                return "no"
    """,
    instead="""
        from google.adk.events import RequestInput


        def ask():
            yield RequestInput(message="Pay?")


        async def payout(ctx):
            try:
                return await ctx.run_node(ask)
            except Exception:
                return "no"
    """,
    help="catch Exception, which lets the pause through, and gather without return_exceptions",
    seen_on=SEEN_ON,
    check=check,
    blames_caller=False,
)
