from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.facts import Facts
from wflint.facts.callbacks import Impurity
from wflint.findings import Related
from wflint.rules import Fault, Rule

_ROLES = {"arms": "a condition", "condition": "the condition", "fn": "the callback"}
_VARIES = {"clock": "reads the clock", "chance": "rests on chance"}


def check(facts: Facts) -> Iterator[Fault]:
    for each in facts.of(Impurity):
        role = _ROLES.get(each.option, f"the `{each.option}` callback")
        role += f" of {quoted(each.node)}" if each.node else ""
        related = (Related(each.given_at, "the callback is given here"),)
        if each.cause == "async":
            yield Fault(
                f"{role} is async, but callbacks are never awaited, so the run crashes",
                each.where,
                "gives a coroutine",
                related,
                help="use a plain `def`, and await in a step",
            )
        elif (each.option, each.cause) != ("show", "clock"):  # The engine allows for a shown time.
            yield Fault(
                f"{role} {_VARIES[each.cause]} through `{each.code}`, so it gives another value "
                "when a resume computes it again",
                each.where,
                "differs each time",
                related,
            )


RULE = Rule(
    code="AWF409",
    name="impure-callback",
    what="""
        A callback is `async`, or its value rests on the clock or on chance.

        Callbacks are maps, conditions, `items`, prompts, resume keys, `show` and `defaults`. A
        time that is only logged, or that `show` prints, is fine. So is a seeded generator.
    """,
    why="""
        The engine records what steps return, and computes callbacks again on every resume. One
        that gives another value leads the run another way than it went, or hands a later step
        something that the person never saw. An `async` one crashes the run.
    """,
    example="""
        import uuid

        from wfengine import Workflow

        flow = Workflow("ticket").map(lambda ctx: {"id": uuid.uuid4().hex}).commit()
    """,
    instead="""
        import uuid

        from wfengine import Step, Workflow

        flow = Workflow("ticket").then(Step("number", lambda: {"id": uuid.uuid4().hex})).commit()
    """,
    help="get the value in a step, whose result is recorded, and read that in the callback",
    check=check,
    blames_caller=False,
)
