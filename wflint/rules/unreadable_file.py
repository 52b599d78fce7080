from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.unknowns import UnreadableFile
from wflint.rules import Fault, Rule


def check(facts: Facts) -> Iterator[Fault]:
    for file in facts.of(UnreadableFile):
        yield Fault(f"the file cannot be checked: {file.reason}", file.where)


RULE = Rule(
    code="AWF001",
    name="unreadable-file",
    what="""
        A file that may hold a workflow cannot be read, has a syntax or encoding error, or is
        past a limit on size or nesting.

        The other files are still checked. Under flake8, a syntax error is its own E999.
    """,
    why="""
        Nothing in the file was checked, so silence would pass for a clean result.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit").then(review.commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit").then(review).commit()
    """,
    help="mend the file, or list it under exclude in [tool.wflint]",
    check=check,
)
