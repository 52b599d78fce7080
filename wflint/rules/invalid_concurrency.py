from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF405",
    name="invalid-concurrency",
    what="""
        A concurrency is not a whole number of at least 1, or is above a `max_concurrency` given
        around it.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        Below 1 nothing could run. Above the workflow's limit, the number promises a speed that
        the run never reaches.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit", max_concurrency=4).foreach(review, concurrency=8).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit", max_concurrency=8).foreach(review, concurrency=8).commit()
    """,
    help="use a whole number from 1 up to the max_concurrency around it",
    check=Refused("AWF405"),
)
