from wflint.rules import Rule
from wflint.rules.queries.refusals import Refused

RULE = Rule(
    code="AWF105",
    name="may-overlap",
    what="""
        AWF101, AWF103 or AWF202 would apply under a `.foreach` whose concurrency is not known
        from source.
    """,
    why="""
        The workflow commits while the value is 1, as it often is on a laptop and in tests.
        Where it is higher, `commit()` raises as the module is imported.
    """,
    example="""
        import os

        from pydantic import BaseModel
        from wfengine import AgentStep, Workflow


        class Scope(BaseModel):
            paths: list[str]


        workers = int(os.environ.get("WORKERS", "1"))
        clarify = AgentStep("clarify", prompt="Agree the scope.", output=Scope, asks=True)
        flow = Workflow("audit").foreach(clarify, concurrency=workers).commit()
    """,
    instead="""
        import os

        from pydantic import BaseModel
        from wfengine import Questionnaire, Workflow


        class Scope(BaseModel):
            paths: list[str]


        workers = int(os.environ.get("WORKERS", "1"))
        clarify = Questionnaire("clarify", output=Scope)
        flow = Workflow("audit").foreach(clarify, concurrency=workers).commit()
    """,
    help="set concurrency=1, or make the steps inside safe to overlap",
    severity="warning",
    check=Refused("AWF105"),
)
