"""Decides which tools an agent is offered, and sees that an approved call runs at most once."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pydantic_core
from pydantic_ai import RunContext, Tool, ToolsetTool, WrapperToolset

from wfengine.agents.api_keys import redact
from wfengine.store.approvals import ApprovedCalls
from wfengine.tools import is_read_only, needs_approval

_NOT_RUN_AGAIN = (
    "This call was started once and did not finish, so it may or may not have taken effect."
    " It was not run again."
)


def as_tools(
    given: Iterable[Any], *, read_only: bool = False, hold_changes: bool = False
) -> list[Tool[Any]]:
    """With `hold_changes`, every tool that is not read-only waits for approval."""
    tools = []
    for each in given:
        tool = copy.copy(each) if isinstance(each, Tool) else Tool(each)
        marked = (each, tool.function)
        changes_things = not any(map(is_read_only, marked))
        tool.requires_approval |= any(map(needs_approval, marked)) or (
            hold_changes and changes_things
        )
        if not (read_only and changes_things):
            tools.append(tool)
    return tools


@dataclass
class Toolbox(WrapperToolset[Any]):
    approved: ApprovedCalls | None = None
    """Set while a person's decision is being carried out."""
    api_keys: Sequence[str] = ()

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if not (self.approved and ctx.tool_call_approved and ctx.tool_call_id):
            return await super().call_tool(name, tool_args, ctx, tool)
        # A retry or a resume replays the decision, and must get the first result, not a second.
        if not self.approved.claim(ctx.tool_call_id):
            return self.approved.result_of(ctx.tool_call_id, _NOT_RUN_AGAIN)
        result = await super().call_tool(name, tool_args, ctx, tool)
        as_json = pydantic_core.to_json(result, bytes_mode="base64", fallback=str)
        self.approved.keep(ctx.tool_call_id, redact(self.api_keys, as_json))
        return result
