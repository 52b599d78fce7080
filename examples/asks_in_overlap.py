"""A workflow with a fault: `clarify` asks questions, but three files are reviewed at once."""

from pydantic import BaseModel

from wfengine import AgentStep, Workflow


class Scope(BaseModel):
    concerns: list[str]


clarify = AgentStep("clarify", prompt="Agree the scope.", output=Scope, asks=True)
review = AgentStep("review", prompt=lambda ctx: f"Review {ctx.item}.")

per_file = Workflow("per-file").then(clarify).then(review).commit()
flow = Workflow("audit").foreach(per_file, concurrency=3).commit()
