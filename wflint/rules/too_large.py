from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF407",
    name="too-large",
    what="""
        A workflow has over 50 levels or 10,000 nodes, counting each use of a nested workflow.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        Nesting multiplies: a workflow used twice at each of 30 levels stands for a billion
        nodes. The size is known before the shape is walked, so such a workflow is refused at
        once.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("round-0").then(review).commit()
        for number in range(1, 60):
            flow = Workflow(f"round-{number}").then(flow).then(review).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("rounds").do_until(review, lambda ctx: ctx.iteration == 60).commit()
    """,
    help="repeat work with .foreach or a loop, not with copies of its nodes",
    check=Refused("AWF407"),
)
