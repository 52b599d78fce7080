"""The workflow and the task of `fixtures/stored-runs/*-refunds`."""

import time

from pydantic import BaseModel
from pydantic_ai import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from wfengine import AgentStep, Questionnaire, Step, Task, Workflow, requires_approval

paid = []


class Vote(BaseModel):
    ok: bool


@requires_approval
def pay(amount: int) -> str:
    paid.append(amount)
    return "Paid."


def reply(messages, info):
    is_first = len(messages) == 1
    return ModelResponse(
        [ToolCallPart("pay", {"amount": 7}, "c1") if is_first else TextPart("Ok.")]
    )


def price(order: int) -> int:
    return order * 5


def build(factor=1):
    vote = Questionnaire("vote", output=Vote, show=lambda ctx: f"Refund {ctx.input * factor}?")
    order = Workflow("order").then(Step("price", price)).then(vote).commit()
    clock = Questionnaire("clock", output=Vote, show=lambda ctx: f"It is {time.time()}.")
    return (
        Workflow("refunds", model=FunctionModel(reply))
        .parallel([Workflow("all").foreach(order, concurrency=2, name="rows").commit(), clock])
        .then(AgentStep("agent", prompt="Pay.", tools=[pay], approval="durable"))
        .commit()
    )


task = Task("Pay.", tools=[pay], approval="durable", model=FunctionModel(reply))
