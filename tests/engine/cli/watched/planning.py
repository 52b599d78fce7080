"""An agent that asks once, and gives back all that it was told."""

from pydantic import BaseModel
from pydantic_ai import ModelResponse, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from watching import note

from wfengine import AgentStep, Step, Workflow


class Plan(BaseModel):
    heard: list[str]


def reply(messages, info):
    note(f"model-{len(messages)}")
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("final_result_Questions", {"questions": ["Which?"]})])
    parts = [part for message in messages for part in message.parts]
    heard = [part.content for part in parts if part.part_kind == "user-prompt"]
    return ModelResponse([ToolCallPart("final_result_Plan", {"heard": heard})])


flow = (
    Workflow("planning", model=FunctionModel(reply))
    .then(Step("brief", lambda: "Plan the move."))
    .then(AgentStep("plan", prompt=lambda ctx: ctx.input, output=Plan, asks=True))
    .then(Step("publish", lambda plan: plan.heard))
    .commit()
)
