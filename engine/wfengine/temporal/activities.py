"""Runs steps as activities."""

import asyncio
import contextlib
import functools
import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from temporalio import activity
from temporalio.client import Client, WorkflowQueryFailedError
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from wfengine.agent_support import attempt_agent_step
from wfengine.running.cursors import ConversationCursor
from wfengine.running.executor import Executor
from wfengine.running.port import (
    DEFINITION_CHANGED,
    STORE_FAILED,
    TOO_LARGE,
    Failed,
    Job,
    Outcome,
    StoreFailed,
)
from wfengine.running.position import Arrival
from wfengine.shape import quoted
from wfengine.temporal import wire
from wfengine.temporal.context_replayer import ContextReplayer
from wfengine.temporal.hosts import Host

HEARTBEAT_INTERVAL = timedelta(seconds=1)

_REPLAYERS_KEPT = 64
_QUERY_TIMEOUT = timedelta(seconds=10)  # A worker that dies holding a query never answers it.


class _ExecutionCache:
    """One execution, as this worker follows it."""

    def __init__(self, replayer: ContextReplayer, executor: Executor) -> None:
        self.replayer = replayer
        self.executor = executor
        self.running = 0

    def close(self) -> None:
        self.replayer.close()
        self.executor.close()


class Activities:
    def __init__(self, client: Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._cache: dict[str | None, _ExecutionCache] = {}

    def close(self) -> None:
        while self._cache:
            self._cache.popitem()[1].close()

    @activity.defn(dynamic=True)
    async def run_step(self, arguments: Sequence[RawValue]) -> bytes:
        request = json.loads(activity.payload_converter().from_payload(arguments[0].payload, bytes))
        beating = asyncio.ensure_future(_beat())
        try:
            outcome = await self._attempt(request)
        except asyncio.CancelledError:
            # The run was cancelled or the worker is stopping. Neither deserves a traceback.
            category = ApplicationErrorCategory.BENIGN
            raise ApplicationError("the step was interrupted", category=category) from None
        except StoreFailed as failure:
            outcome = Failed(STORE_FAILED, str(failure), may_retry=False)
        finally:
            beating.cancel()
        reply = _reply(request, outcome)
        if len(reply) > wire.MAX_PAYLOAD_BYTES:
            path = quoted(request["path"])
            message = f"the output of {path} takes {len(reply):,} bytes, and Temporal allows 2 MB"
            return _reply(request, Failed(TOO_LARGE, message, may_retry=False))
        return reply

    async def _attempt(self, request: dict[str, Any]) -> Outcome:
        name, path = quoted(request["workflow"]), quoted(request["path"])
        changed = f"this worker's {name} does not lead to {path}"
        if request["workflow"] not in self._host.flows:
            return Failed(DEFINITION_CHANGED, changed, may_retry=False)
        cached, info = self._cached(request["workflow"]), activity.info()
        cached.running += 1
        try:
            arrival = await self._reach(cached.replayer, request)
            if arrival is None or info.activity_type != f"step {quoted(arrival[0].name)}":
                return Failed(DEFINITION_CHANGED, changed, may_retry=False)
            step, ctx = arrival
            decisions = cached.replayer.decisions
            if info.activity_id != wire.activity_id(ctx.path, request["attempt"], decisions):
                message = f"{changed} with the same items: they changed, or a callback is not pure"
                return Failed(DEFINITION_CHANGED, message, may_retry=False)
            cursor = request["sitting"] and ConversationCursor(*request["sitting"])
            job = Job(
                step, replace(ctx, attempt=request["attempt"]), request["may_be_retried"], cursor
            )
            return await cached.executor.attempt(job)
        except WorkflowQueryFailedError as error:
            return Failed(DEFINITION_CHANGED, f"{changed}: {error}", may_retry=False)
        finally:
            cached.running -= 1

    async def _reach(self, replayer: ContextReplayer, request: dict[str, Any]) -> Arrival | None:
        async with replayer.catching_up:
            if request["latest"] and replayer.results_fed == request["results"] - 1:
                replayer.feed(request["latest"])
            if arrival := await replayer.arrival_at(request["path"]):
                return arrival
            info = activity.info()
            handle = self._client.get_workflow_handle(
                str(info.workflow_id), run_id=info.workflow_run_id
            )
            while replayer.results_fed < request["results"]:
                page = await handle.query(
                    wire.RESULTS,
                    replayer.results_fed,
                    result_type=bytes,
                    rpc_timeout=_QUERY_TIMEOUT,
                )
                for result in wire.values_in(page):
                    replayer.feed(result)
            return await replayer.arrival_at(request["path"])

    def _cached(self, workflow: str) -> _ExecutionCache:
        host, info = self._host, activity.info()
        cached = self._cache.pop(info.workflow_run_id, None)
        if cached is None:
            run_id = str(info.workflow_id)
            attempt_agent = functools.partial(attempt_agent_step, host.model, host.store / run_id)
            cached = _ExecutionCache(
                ContextReplayer(host.flows[workflow], run_id, host.deps),
                Executor(host.stubs, attempt_agent),
            )
            idle = [key for key, other in self._cache.items() if not other.running]
            # A long run has many executions, and each replayer holds all of the run's items.
            earlier = [key for key in idle if self._cache[key].replayer.run_id == run_id]
            for key in {*earlier, *idle[:-_REPLAYERS_KEPT]}:
                self._cache.pop(key).close()
        self._cache[info.workflow_run_id] = cached  # Last in the dict is most recently used.
        return cached


def _reply(request: dict[str, Any], outcome: Outcome) -> bytes:
    return wire.encode([request["path"], type(outcome).__name__, outcome])


async def _beat() -> None:
    """Tells Temporal that this worker lives, and is how a cancel reaches the step."""
    with contextlib.suppress(asyncio.CancelledError):
        while True:
            await asyncio.sleep(HEARTBEAT_INTERVAL.total_seconds())
            activity.heartbeat()
