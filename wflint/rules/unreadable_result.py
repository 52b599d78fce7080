from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.results import EarlyLookup
from wflint.findings import Related
from wflint.rules import Fault, Rule

_WORDS = {
    "sibling": ("a sibling arm that may still be running", "raises"),
    "later": ("which has not run yet", "is always None"),
}


def check(facts: Facts) -> Iterator[Fault]:
    for lookup in facts.of(EarlyLookup):
        # A step that stands both before and after a node may well expect None the first time.
        if lookup.relation == "sibling" or not lookup.is_readable_elsewhere:
            fault, label = _WORDS[lookup.relation]
            yield Fault(
                f"ctx.result reads {lookup.target}, {fault}",
                lookup.where,
                label,
                related=(Related(lookup.placed_at, f"{lookup.reader} runs here"),),
                culprit=lookup.placed_at,
            )


RULE = Rule(
    code="AWF408",
    name="unreadable-result",
    what="""
        `ctx.result` names a sibling arm of the same `.parallel`, or a later node of the same
        workflow.

        `commit()` cannot see inside a callback, so only the linter reports this.
    """,
    why="""
        A sibling may still be running, so reading it raises. A later node has not run, so it
        reads as `None`. Either way the step never gets the value that it was written for.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        draft = AgentStep("draft", prompt="Draft the notes.")
        check = AgentStep("check", prompt=lambda ctx: f"Check {ctx.result('draft')}")
        flow = Workflow("notes").parallel([draft, check]).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        draft = AgentStep("draft", prompt="Draft the notes.")
        check = AgentStep("check", prompt=lambda ctx: f"Check {ctx.result('draft')}")
        flow = Workflow("notes").then(draft).then(check).commit()
    """,
    help="run the step that is read before the step that reads it",
    check=check,
)
