"""Decides which tools an agent is offered, which of them wait for approval, and calls them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic_ai import ModelResponse, RunContext, ToolsetTool, WrapperToolset

from wfengine.agents.decisions import Decision, Offered
from wfengine.agents.given_tools import function_schema_of
from wfengine.running.values import as_json_data, fingerprint
from wfengine.tools import (
    READ_ONLY,
    REQUIRES_APPROVAL,
    current_key,
    has_mark,
    is_read_only,
    needs_approval,
)


@dataclass
class ToolUse:
    """What one turn has done with its tools. pydantic-ai copies a toolset, but not this."""

    scope: str
    """Names the turn, and is the same for every attempt at it."""
    report: Callable[[dict[str, Any]], None]
    """Is given an event before each call, and one after it."""
    offered: Offered = field(default_factory=dict)
    calls: Counter[str] = field(default_factory=Counter)
    """How often each tool has been called with the same arguments."""
    decision: Decision | None = None
    """Set while a person's decision is being carried out."""


@dataclass
class Toolbox(WrapperToolset[Any]):
    use: ToolUse
    read_only: bool = False
    hold_changes: bool = False
    """Every tool that is not read-only waits for approval."""

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        offered = {}
        for name, tool in (await super().get_tools(ctx)).items():
            changes_things = not _is_marked(tool, READ_ONLY, is_read_only)
            if self.read_only and changes_things:
                continue
            is_gated = _is_marked(tool, REQUIRES_APPROVAL, needs_approval) or (
                self.hold_changes and changes_things
            )
            if is_gated and tool.tool_def.kind == "function":
                tool = replace(tool, tool_def=replace(tool.tool_def, kind="unapproved"))
            offered[name] = tool
        self.use.offered = offered
        if self.use.decision:
            self.use.decision.check(offered)
        return offered

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        use, call_tool = self.use, super().call_tool
        arguments = _arguments_as_sent(ctx)
        request = fingerprint([name, arguments])
        use.calls[request] += 1
        decision = use.decision if ctx.tool_call_approved else None
        # A model that is asked again makes up new ids, so only a stored call is known by its id.
        identity = [ctx.tool_call_id] if decision else [request, use.calls[request]]
        token = current_key.set(fingerprint([use.scope, *identity]))
        call = {"id": ctx.tool_call_id or "", "name": name}
        use.report({"event": "tool_called", **call, "arguments": as_json_data(arguments)})
        returned = {"event": "tool_returned", **call}
        try:
            if decision is None:
                return await call_tool(name, tool_args, ctx, tool)
            return await decision.approved.run(
                call["id"], tool, lambda tool: call_tool(name, tool_args, ctx, tool)
            )
        except BaseException as error:
            returned["error"] = type(error).__name__  # Its message may hold a secret.
            raise
        finally:
            use.report(returned)
            current_key.reset(token)


def _arguments_as_sent(ctx: RunContext[Any]) -> dict[str, Any] | None:
    """Validated arguments may hold what can be read only once, or differs every time."""
    replies = (each for each in reversed(ctx.messages) if isinstance(each, ModelResponse))
    calls = (call for reply in replies for call in reply.tool_calls)
    return next(
        (each.args_as_dict() for each in calls if each.tool_call_id == ctx.tool_call_id), None
    )


def _is_marked(tool: ToolsetTool[Any], mark: str, is_on: Callable[[object], bool]) -> bool:
    """Metadata speaks for a whole toolset or `Tool`, so it comes before the function's mark."""
    stated = (tool.tool_def.metadata or {}).get(mark)
    if stated is not None:
        return bool(stated)
    schema = function_schema_of(tool)
    return schema is not None and (has_mark(schema, mark) or is_on(schema.function))
