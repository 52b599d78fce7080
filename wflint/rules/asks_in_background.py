from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF102",
    name="asks-in-background",
    what="""
        An agent step has both `asks=True` and `background=True`.

        The step is reported whether or not a workflow uses it.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        A background step is always isolated, and an isolated step cannot pause for an answer.
    """,
    example="""
        from pydantic import BaseModel
        from wfengine import AgentStep, Workflow


        class Scope(BaseModel):
            paths: list[str]


        clarify = AgentStep("clarify", prompt="Scope?", output=Scope, asks=True, background=True)
        flow = Workflow("audit").then(clarify).commit()
    """,
    instead="""
        from pydantic import BaseModel
        from wfengine import AgentStep, Workflow


        class Scope(BaseModel):
            paths: list[str]


        clarify = AgentStep("clarify", prompt="Scope?", output=Scope, asks=True)
        flow = Workflow("audit").then(clarify).commit()
    """,
    help="drop background=True, or ask in a step of its own",
    check=Refused("AWF102"),
)
