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
from wfengine.running.sittings import Sitting
from wfengine.shape import quoted
from wfengine.temporal import wire
from wfengine.temporal.hosts import Host
from wfengine.temporal.shadow import Arrival, Shadow

HEARTBEAT_INTERVAL = timedelta(seconds=1)

_SHADOWS_KEPT = 64
_QUERY_TIMEOUT = timedelta(seconds=10)  # A worker that dies holding a query never answers it.


class _Following:
    """One execution, as this worker follows it."""

    def __init__(self, shadow: Shadow, executor: Executor) -> None:
        self.shadow = shadow
        self.executor = executor
        self.running = 0

    def close(self) -> None:
        self.shadow.close()
        self.executor.close()


class Activities:
    def __init__(self, client: Client, host: Host) -> None:
        self._client = client
        self._host = host
        self._followed: dict[str | None, _Following] = {}

    def close(self) -> None:
        while self._followed:
            self._followed.popitem()[1].close()

    @activity.defn(dynamic=True)
    async def run_step(self, arguments: Sequence[RawValue]) -> bytes:
        order = json.loads(activity.payload_converter().from_payload(arguments[0].payload, bytes))
        beating = asyncio.ensure_future(_beat())
        try:
            outcome = await self._attempt(order)
        except asyncio.CancelledError:
            # The run was cancelled or the worker is stopping. Neither deserves a traceback.
            category = ApplicationErrorCategory.BENIGN
            raise ApplicationError("the step was interrupted", category=category) from None
        except StoreFailed as failure:
            outcome = Failed(STORE_FAILED, str(failure), may_retry=False)
        finally:
            beating.cancel()
        reply = _reply(order, outcome)
        if len(reply) > wire.MAX_PAYLOAD_BYTES:
            path = quoted(order["path"])
            message = f"the output of {path} takes {len(reply):,} bytes, and Temporal allows 2 MB"
            return _reply(order, Failed(TOO_LARGE, message, may_retry=False))
        return reply

    async def _attempt(self, order: dict[str, Any]) -> Outcome:
        changed = (
            f"this worker's {quoted(order['workflow'])} does not lead to {quoted(order['path'])}"
        )
        if order["workflow"] not in self._host.flows:
            return Failed(DEFINITION_CHANGED, changed, may_retry=False)
        following, info = self._follow(order["workflow"]), activity.info()
        following.running += 1
        try:
            arrival = await self._reach(following.shadow, order)
            if arrival is None or info.activity_type != f"step {quoted(arrival[0].name)}":
                return Failed(DEFINITION_CHANGED, changed, may_retry=False)
            step, ctx = arrival
            decisions = following.shadow.decisions
            if info.activity_id != wire.activity_id(ctx.path, order["attempt"], decisions):
                message = f"{changed} with the same items: they changed, or a callback is not pure"
                return Failed(DEFINITION_CHANGED, message, may_retry=False)
            sitting = order["sitting"] and Sitting(*order["sitting"])
            job = Job(
                step, replace(ctx, attempt=order["attempt"]), order["may_be_retried"], sitting
            )
            return await following.executor.attempt(job)
        except WorkflowQueryFailedError as error:
            return Failed(DEFINITION_CHANGED, f"{changed}: {error}", may_retry=False)
        finally:
            following.running -= 1

    async def _reach(self, shadow: Shadow, order: dict[str, Any]) -> Arrival | None:
        async with shadow.catching_up:
            if order["latest"] and shadow.results_fed == order["results"] - 1:
                shadow.feed(order["latest"])
            if arrival := await shadow.arrival_at(order["path"]):
                return arrival
            info = activity.info()
            handle = self._client.get_workflow_handle(
                str(info.workflow_id), run_id=info.workflow_run_id
            )
            while shadow.results_fed < order["results"]:
                page = await handle.query(
                    wire.RESULTS, shadow.results_fed, result_type=bytes, rpc_timeout=_QUERY_TIMEOUT
                )
                for result in wire.values_in(page):
                    shadow.feed(result)
            return await shadow.arrival_at(order["path"])

    def _follow(self, workflow: str) -> _Following:
        host, info = self._host, activity.info()
        following = self._followed.pop(info.workflow_run_id, None)
        if following is None:
            run_id = str(info.workflow_id)
            attempt_agent = functools.partial(attempt_agent_step, host.model, host.store / run_id)
            following = _Following(
                Shadow(host.flows[workflow], run_id, host.deps), Executor(host.stubs, attempt_agent)
            )
            idle = [key for key, other in self._followed.items() if not other.running]
            # A long run has many executions, and each shadow holds all of the run's items.
            earlier = [key for key in idle if self._followed[key].shadow.run_id == run_id]
            for key in {*earlier, *idle[:-_SHADOWS_KEPT]}:
                self._followed.pop(key).close()
        self._followed[info.workflow_run_id] = following  # Last in the dict is most recently used.
        return following


def _reply(order: dict[str, Any], outcome: Outcome) -> bytes:
    return wire.encode([order["path"], type(outcome).__name__, outcome])


async def _beat() -> None:
    """Tells Temporal that this worker lives, and is how a cancel reaches the step."""
    with contextlib.suppress(asyncio.CancelledError):
        while True:
            await asyncio.sleep(HEARTBEAT_INTERVAL.total_seconds())
            activity.heartbeat()
