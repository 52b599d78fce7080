from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF101",
    name="asks-in-overlap",
    what="""
        An agent step with `asks=True` can overlap with another step.

        A step overlaps in any arm of a `.parallel`, even a lone one, and in a `.foreach` with a
        concurrency above 1. That holds at any depth: through branches, loops, nested workflows
        and inner sequential foreaches. The finding points at the innermost construct that
        causes the overlap, since the step may be fine elsewhere.

        `commit()` refuses the workflow in the same words.
    """,
    why="""
        An overlapping agent step is isolated from the run's main conversation and cannot pause,
        so its questions would reach nobody. A `Questionnaire` may pause anywhere, because its
        questions come from a schema.
    """,
    example="""
        from pydantic import BaseModel
        from wfengine import AgentStep, Workflow


        class Scope(BaseModel):
            paths: list[str]


        clarify = AgentStep("clarify", prompt="Agree the scope.", output=Scope, asks=True)
        flow = Workflow("audit").foreach(clarify, concurrency=3).commit()
    """,
    instead="""
        from pydantic import BaseModel
        from wfengine import AgentStep, Workflow


        class Scope(BaseModel):
            paths: list[str]


        clarify = AgentStep("clarify", prompt="Agree the scope.", output=Scope, asks=True)
        review = AgentStep("review", prompt="Review the file.")
        flow = (
            Workflow("audit")
            .then(clarify)
            .foreach(review, items=lambda ctx: ctx.input.paths, concurrency=3)
            .commit()
        )
    """,
    help="ask before the fan-out, use a Questionnaire, or set concurrency=1",
    check=Refused("AWF101"),
)
