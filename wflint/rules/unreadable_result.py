from collections.abc import Iterator

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Fault, Place
from wflint.frameworks.wfengine.results import lookups
from wflint.rules import Rule


def check(vm: Interpreter) -> Iterator[Fault]:
    found = list(lookups(vm))
    # A step that stands both before and after a node may well expect None the first time.
    useful = {(each.read.at, each.commit.at) for each in found if each.outcome == "readable"}
    for read, commit, outcome, target, reader, scope in found:
        if outcome == "sibling":
            fault, holder = "a sibling arm that may still be running", scope
        elif outcome == "later" and (read.at, commit.at) not in useful:
            fault, holder = "which has not run yet", reader
        else:
            continue
        made = holder.origin.place
        callers = (*commit.callers, commit.at, *made.callers, made.at)
        yield Fault(
            RULE.code,
            f"ctx.result reads {quoted(target.name)}, {fault}",
            Place(read.at, callers, commit.circumstances),
            label="raises" if outcome == "sibling" else "is always None",
            related=((made.at, f"{quoted(reader.name)} runs here"),),
            culprit=made.at,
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
    legacy=check,
)
