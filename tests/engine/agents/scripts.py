"""Scripted models, and ways to see what they were told and what was stored."""

import json

from pydantic import BaseModel
from pydantic_ai import ModelResponse, RequestUsage, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from wfengine import AgentStep, Workflow


class Plan(BaseModel):
    file: str


def ask(*questions):
    return ToolCallPart("final_result_Questions", {"questions": list(questions)})


def plan(file):
    """The result of an agent that may also ask."""
    return ToolCallPart("final_result_Plan", {"file": file})


def call(tool, **arguments):
    return ToolCallPart(tool, arguments, tool_call_id="always-the-same")


class Script(FunctionModel):
    """Gives its replies in turn, at 100 tokens each. A reply that is an exception is raised.

    A reply may also be a list of parts, or a function of what the model is offered.
    """

    def __init__(self, *replies):
        self.heard, self.offers = [], []

        async def reply(messages, info):
            self.heard.append(contents(messages))
            self.offers.append(info)
            self.messages = messages
            part = replies[len(self.heard) - 1]
            part = part(info) if callable(part) else part
            if isinstance(part, Exception):
                raise part
            parts = part if isinstance(part, list) else [part]
            return ModelResponse(
                [TextPart(each) if isinstance(each, str) else each for each in parts],
                usage=RequestUsage(input_tokens=90, output_tokens=10),
            )

        super().__init__(reply)


def contents(messages):
    parts = [part for message in messages for part in message.parts]
    return [str(part.content) for part in parts if hasattr(part, "content")]


def alone(model, **options):
    step = AgentStep("agent", **{"prompt": "Go.", **options})
    return Workflow("flow", model=model).then(step).commit()


def answer(runner, flow, run, **fields):
    [question] = run.pending
    return runner.resume_sync(flow, run.id, {question.id: fields})


def events(store, run, kind):
    lines = (store / run.id / "events.jsonl").read_bytes().splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == kind]


def files(store):
    return {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
