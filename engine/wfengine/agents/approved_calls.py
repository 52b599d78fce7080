"""Runs each approved call at most once, and keeps its result whatever becomes of the attempt."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import ModelRetry, ToolFailed, ToolReturn, ToolsetTool

from wfengine.agents.api_keys import redact
from wfengine.agents.given_tools import function_schema_of
from wfengine.store.approvals import CallRecord, CallRecords

GRACE_SECONDS = 5.0
"""How long an async call may go on after its step's timeout, before it is cancelled."""

_NOT_RUN_AGAIN = (
    "This call was started once and did not finish, so it may or may not have taken effect."
    " It was not run again."
)
_POLL_SECONDS = 0.02
_RESULT: TypeAdapter[ToolReturn[Any]] = TypeAdapter(ToolReturn)


class ApprovedCalls:
    """The calls of one decision, during one attempt."""

    def __init__(self, records: CallRecords, api_keys: Sequence[str]) -> None:
        self._records = records
        self._api_keys = api_keys
        self._running: dict[asyncio.Future[Any], bool] = {}
        """For each call, whether it has a thread, which keeps the result by itself."""

    def has_started(self, call_id: str) -> bool:
        return self._records.of(call_id).is_claimed

    async def result_of(self, call_id: str) -> ToolReturn[Any] | ToolFailed:
        """Of a call that has been started. A thread of an earlier attempt is waited for."""
        record = self._records.of(call_id)
        while record.is_running:
            await asyncio.sleep(_POLL_SECONDS)
        stored = record.result()
        try:
            result = json.loads(stored)
        except ValueError:
            return ToolReturn(_NOT_RUN_AGAIN)
        match result:
            case {"kind": "tool-return", "return_value": _}:
                return _RESULT.validate_json(stored)
            case {"kind": "tool-failed", "message": str(message)}:
                return ToolFailed(message)
        return ToolReturn(result)  # Format 1 holds the bare value.

    async def run(
        self,
        call_id: str,
        tool: ToolsetTool[Any],
        call: Callable[[ToolsetTool[Any]], Awaitable[Any]],
    ) -> Any:
        record = self._records.of(call_id)
        if not record.claim():
            if isinstance(result := await self.result_of(call_id), ToolFailed):
                raise result
            return result
        schema = function_schema_of(tool)
        has_thread = schema is not None and not schema.is_async
        if has_thread:
            keeping = replace(schema, function=self._keeping(schema.function, record))
            tool = _calling(tool, keeping.call)
        work = asyncio.ensure_future(self._call_and_keep(call, tool, record))
        self._running[work] = has_thread
        # pydantic-ai cancels the rest of a batch when one call fails.
        return await asyncio.shield(work)

    async def wind_down(self, error: BaseException, deadline: asyncio.Timeout | None) -> None:
        """Lets the calls of a failed attempt finish. Cancelling the run stops them at once."""
        try:
            if self._running and isinstance(error, Exception):
                await asyncio.wait(self._running)
        finally:
            try:
                unthreaded = [work for work, has_thread in self._running.items() if not has_thread]
                if unthreaded and deadline and deadline.expired():
                    await asyncio.wait(unthreaded, timeout=GRACE_SECONDS)
            finally:
                for work in self._running:
                    work.cancel()
                await asyncio.gather(*self._running, return_exceptions=True)

    async def _call_and_keep(
        self,
        call: Callable[[ToolsetTool[Any]], Awaitable[Any]],
        tool: ToolsetTool[Any],
        record: CallRecord,
    ) -> Any:
        try:
            result = await call(tool)
        except (ModelRetry, ToolFailed) as failure:
            failed = {"kind": "tool-failed", "message": failure.message}
            record.keep(redact(self._api_keys, json.dumps(failed).encode()))
            raise
        except SystemExit as error:  # In a task of its own, it would stop the event loop.
            raise RuntimeError(f"the tool called exit({error.code!r})") from error
        self._keep(record, result)
        return result

    def _keeping(self, function: Callable[..., Any], record: CallRecord) -> Callable[..., Any]:
        """A thread may outlive the attempt and its event loop, so it stores its own result."""

        def call_and_keep(*args: Any, **kwargs: Any) -> Any:
            with record.running():
                result = function(*args, **kwargs)
                if not inspect.isawaitable(result):
                    self._keep(record, result)
            return result

        return call_and_keep

    def _keep(self, record: CallRecord, result: Any) -> None:
        whole = result if isinstance(result, ToolReturn) else ToolReturn(result)
        record.keep(redact(self._api_keys, _RESULT.dump_json(whole, fallback=str)))


def _calling(tool: Any, call_func: Callable[..., Any]) -> Any:
    if source := getattr(tool, "source_tool", None):
        return replace(tool, source_tool=_calling(source, call_func))
    return replace(tool, call_func=call_func)
