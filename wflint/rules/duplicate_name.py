from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF402",
    name="duplicate-name",
    what="""
        Two nodes of one workflow, or two arms of one construct, share a name.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        A name is how `ctx.result` finds an output, how an answer finds its question and how a
        resumed run knows what has finished. Each needs it to mean one node.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit").then(review).then(review).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit").then(review).then(review, name="second-review").commit()
    """,
    help="rename one of them; .then(step, name=...) renames a single use",
    check=Refused("AWF402"),
)
