from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF401",
    name="empty",
    what="""
        A workflow, parallel or branch has nothing in it.

        `commit()` refuses the workflow in the same words. A builder that is never committed may
        be empty.
    """,
    why="""
        It has no work to do and no output to pass on. The usual cause is a list that a filter
        or a setting left empty.
    """,
    example="""
        from wfengine import Workflow

        flow = Workflow("audit").parallel([]).commit()
    """,
    instead="""
        from wfengine import AgentStep, Workflow

        review = AgentStep("review", prompt="Review the file.")
        flow = Workflow("audit").parallel([review]).commit()
    """,
    help="add a step, or leave the construct out when it has none",
    check=Refused("AWF401"),
)
