"""What an agent puts to a person, and the shape of the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import pydantic

from wfengine.running.runs import ToolCall as ToolCall
from wfengine.running.values import Schema, schema_of
from wfengine.shape import quoted


class CallDecision(pydantic.BaseModel):
    approve: bool | None = pydantic.Field(None, description="In place of the answer's own")
    reason: str = pydantic.Field("", description="What the agent is told if you refuse")
    arguments: dict[str, Any] | None = pydantic.Field(None, description="In place of those shown")


class Approval(pydantic.BaseModel):
    approve: bool = pydantic.Field(description="Run the calls shown")
    reason: str = pydantic.Field("", description="What the agent is told if you refuse")
    calls: dict[str, CallDecision] = pydantic.Field(
        {}, description="Decisions on single calls, by the call's id"
    )


class DecidedCall(NamedTuple):
    """What an approval's answer means for one call."""

    call: ToolCall
    """With the arguments that it is to run with."""
    approve: bool
    reason: str
    is_edited: bool


def decided_calls(calls: Sequence[ToolCall], answer: Mapping[str, Any]) -> list[DecidedCall]:
    """`answer` is a stored `Approval`. What it leaves open for a call follows the whole."""
    whole = Approval.model_validate(answer)
    decided = []
    for call in calls:
        own = whole.calls.get(call.id, CallDecision.model_construct())
        decided.append(
            DecidedCall(
                call if own.arguments is None else replace(call, arguments=own.arguments),
                whole.approve if own.approve is None else own.approve,
                own.reason or whole.reason,
                is_edited=own.arguments is not None,
            )
        )
    return decided


def approval_question(
    calls: Sequence[ToolCall], signatures: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """`signatures` has a digest of each waiting tool, by its name."""
    return {
        "kind": "approval",
        "text": "\n".join(["The agent wants to run:", *map(str, calls)]),
        "schema": schema_of(Approval).json_schema(),
        "calls": [asdict(call) for call in calls],
        "signatures": dict(signatures or {}),
    }


def change_in_tools(recorded: Mapping[str, str], current: Mapping[str, str]) -> str | None:
    """The `violation` with which to ask again, if a waiting tool is not what it was."""
    changes = [
        f"the tool {quoted(name)} has {'changed' if name in current else 'been removed'}"
        for name, signature in recorded.items()
        if current.get(name) != signature
    ]
    return f"{' and '.join(changes)} since this was asked" if changes else None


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
