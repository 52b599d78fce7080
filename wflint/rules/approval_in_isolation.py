from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF103",
    name="approval-in-isolation",
    what="""
        An agent step with `approval="durable"` can overlap with another step, or has
        `background=True`.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        Durable approval pauses the step until a person decides on a tool call. A step that
        overlaps or runs in the background is isolated and cannot pause, so nobody could give
        that approval.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        deploy = AgentStep("deploy", prompt="Deploy the service.", approval="durable")
        flow = Workflow("release").foreach(deploy, concurrency=4).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        deploy = AgentStep("deploy", prompt="Deploy the service.", approval="durable")
        flow = Workflow("release").foreach(deploy, concurrency=1).commit()
    """,
    help="run the step on its own in the foreground, or approve first with a Questionnaire",
    check=Refused("AWF103"),
)
