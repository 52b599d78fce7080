"""Mends or refuses a model's replies before anything acts on them."""

import secrets
from collections.abc import Container
from dataclasses import replace
from typing import Any

from pydantic_ai import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RunContext,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ContentFilterError
from pydantic_ai.models import ModelRequestContext

_RESULT_NOT_USED = (
    "This result was not used, because calls in the same reply needed approval."
    " Give your result again once you have seen what became of them."
)


class ReplyChecks(AbstractCapability[Any]):
    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        # pydantic-ai objects only if the filter left nothing at all.
        if response.finish_reason == "content_filter":
            raise ContentFilterError("the reply was cut off by the provider's content filter")
        # Some local servers give every call an empty id, or the same one.
        taken, parts = {""}, []
        for part in response.parts:
            if isinstance(part, ToolCallPart):
                if (part.tool_call_id or "") in taken:
                    part = replace(part, tool_call_id=f"call_{secrets.token_hex(12)}")
                taken.add(part.tool_call_id)
            parts.append(part)
        return replace(response, parts=parts)


def reopen_skipped_calls(added: list[ModelMessage], tools: Container[str]) -> list[ToolCallPart]:
    """pydantic-ai skips a gated call that stands beside the result. This undoes that in `added`.

    The result is set aside, since it was written before the call was decided.
    """
    match added[-2:]:
        case [ModelResponse() as response, ModelRequest() as request]:
            returns: list[ToolReturnPart] = [
                part for part in request.parts if isinstance(part, ToolReturnPart)
            ]
        case _:
            return []
    skipped = {
        part.tool_call_id
        for part in returns
        if part.outcome == "skipped" and part.tool_name in tools
    }
    if skipped:
        for part in returns:
            if part.outcome == "success" and part.tool_name not in tools:
                part.content = _RESULT_NOT_USED
        parts = [
            each for each in request.parts if getattr(each, "tool_call_id", None) not in skipped
        ]
        added[-1] = replace(request, parts=parts)
    return [call for call in response.tool_calls if call.tool_call_id in skipped]
