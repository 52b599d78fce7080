from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF203",
    name="keys-collide",
    what="""
        Two fixed resume keys of one workflow differ only by case or Unicode form.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        Such keys name two files on Linux, but can name one on macOS or Windows. The steps would
        share a conversation on some machines and not on others.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        plan = AgentStep("plan", prompt="Plan the work.", resumable="lead")
        report = AgentStep("report", prompt="Sum it up.", resumable="Lead")
        flow = Workflow("audit").then(plan).then(report).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        plan = AgentStep("plan", prompt="Plan the work.", resumable="lead")
        report = AgentStep("report", prompt="Sum it up.", resumable="lead")
        flow = Workflow("audit").then(plan).then(report).commit()
    """,
    help="spell the keys alike to share a conversation, or make them clearly different",
    check=Refused("AWF203"),
)
