"""What an agent puts to a person, and the shape of the answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pydantic

from wfengine.running.values import Schema, schema_of


@dataclass(frozen=True)
class ToolCall:
    """A call that an agent wants to make."""

    name: str
    arguments: dict[str, Any]
    id: str

    def __str__(self) -> str:
        return f"{self.name}({json.dumps(self.arguments, ensure_ascii=False)})"


class Approval(pydantic.BaseModel):
    approve: bool = pydantic.Field(description="Run the calls shown")
    reason: str = pydantic.Field("", description="What the agent is told if you refuse")


def approval_question(calls: Sequence[ToolCall]) -> dict[str, Any]:
    return {
        "kind": "approval",
        "text": "\n".join(["The agent wants to run:", *map(str, calls)]),
        "schema": schema_of(Approval).json_schema(),
        "calls": [asdict(call) for call in calls],
    }


def open_questions(questions: Sequence[str]) -> dict[str, Any]:
    """The answer has one text for each question, under `q1`, `q2` and so on."""
    fields = {
        f"q{number}": {"type": "string", "description": text}
        for number, text in enumerate(questions, 1)
    }
    return {
        "kind": "questions",
        "text": "\n".join(questions),
        "schema": {"type": "object", "properties": fields, "required": list(fields)},
    }


def answer_schema(kind: str, json_schema: Mapping[str, Any]) -> Schema:
    """For the two kinds of question that an agent puts."""
    if kind == "approval":
        return schema_of(Approval)
    fields: dict[str, Any] = dict.fromkeys(json_schema["properties"], (str, ...))
    return Schema(pydantic.create_model("Answers", **fields))


def answers_as_prompt(json_schema: Mapping[str, Any], answer: Mapping[str, str]) -> str:
    pairs = (
        f"Q: {field['description']}\nA: {answer[name]}"
        for name, field in json_schema["properties"].items()
    )
    return "\n\n".join(["Here are the answers to your questions.", *pairs])
