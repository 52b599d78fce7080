from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF104",
    name="asks-without-output",
    what="""
        An agent step has `asks=True` and no `output`.

        The step is reported whether or not a workflow uses it.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        Each turn of an asking agent ends in either questions or a result. Without a schema the
        result is free text, and a question put in free text would be taken for it.
    """,
    example="""
        from wfengine import AgentStep, Workflow

        clarify = AgentStep("clarify", prompt="Agree the scope.", asks=True)
        flow = Workflow("audit").then(clarify).commit()
    """,
    instead="""
        from pydantic import BaseModel
        from wfengine import AgentStep, Workflow


        class Scope(BaseModel):
            paths: list[str]


        clarify = AgentStep("clarify", prompt="Agree the scope.", output=Scope, asks=True)
        flow = Workflow("audit").then(clarify).commit()
    """,
    help="give the step an output schema, or drop asks=True",
    check=Refused("AWF104"),
)
