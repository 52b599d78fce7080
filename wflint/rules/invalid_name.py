from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF403",
    name="invalid-name",
    what="""
        A name is empty, is not a string, or holds a control character or one of `/ # @ =`.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        Names are joined into paths such as `reviews@2/review`, and an answer is given as
        `PATH=JSON`. These characters would make a path ambiguous.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review/security", prompt="Review the file.")
        flow = Workflow("audit").then(review).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review-security", prompt="Review the file.")
        flow = Workflow("audit").then(review).commit()
    """,
    help="use a non-empty name without / # @ = or control characters",
    check=Refused("AWF403"),
)
