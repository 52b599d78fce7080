from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.unknowns import NotFollowed
from wflint.findings import Related
from wflint.rules import Fault, Rule


def check(facts: Facts) -> Iterator[Fault]:
    for where, part, reason, source in facts.of(NotFollowed):
        related = (Related(source, "from here"),)
        yield Fault(f"{part} is not known: {reason}", where, related=related, culprit=part)


RULE = Rule(
    code="AWF901",
    name="unresolved",
    what="""
        The linter could not work out a part of a workflow.

        The message says why. Turn the rule on with `--extend-select AWF901`; a bare `AWF`
        leaves it off.
    """,
    why="""
        The linter never runs your code, and what it cannot work out is never an error. This
        rule shows where a clean result means that it could not look. `commit()` still checks
        those parts when the program runs.
    """,
    example="""
        import os

        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        chosen = globals()[os.environ.get("REVIEWER", "review")]
        flow = Workflow("audit").then(chosen).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit").then(review).commit()
    """,
    help="build this part from values that are in the source, or rely on commit() for it",
    severity="warning",
    on_by_default=False,
    check=check,
)
