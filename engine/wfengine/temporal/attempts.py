"""Makes the attempts that Temporal asks a worker for, on the application's event loop."""

import asyncio
import contextlib
import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from temporalio import activity
from temporalio.client import Client, WorkflowHandle, WorkflowQueryFailedError
from temporalio.service import RPCError

from wfengine.agent_support import attempt_agent_step
from wfengine.running.cursors import ConversationCursor
from wfengine.running.executor import Executor
from wfengine.running.port import (
    DEFINITION_CHANGED,
    STORE_FAILED,
    Failed,
    Job,
    Outcome,
    StoreFailed,
)
from wfengine.running.position import Arrival
from wfengine.running.signatures import signature_of
from wfengine.running.values import SchemaMismatch
from wfengine.shape import AnyStep, Step, quoted
from wfengine.temporal import wire
from wfengine.temporal.admission import Admission
from wfengine.temporal.context_replayer import ContextReplayer
from wfengine.temporal.hosts import Host
from wfengine.temporal.report_sender import ReportSender

_REPLAYERS_KEPT = 64
# A worker that dies holding a query never answers it, and Temporal gives it to no other. Meanwhile
# all of the run's steps on this worker wait, and their heartbeats keep them from moving.
_QUERY_TIMEOUTS = [timedelta(seconds=each) for each in (3, 10, 30)]
_KEPT_SECONDS = 30


@dataclass
class _ExecutionCache:
    """One execution, as this worker follows it."""

    workflow_id: str
    replayer: ContextReplayer
    executor: Executor
    running: int = 0


class _Attempt:
    task: "asyncio.Task[Outcome]"
    is_in_a_thread = False
    requests = 0
    """That wait for it. The one that Temporal gave up on may outlast the coming of the next."""
    dropping: asyncio.TimerHandle | None = None


class Attempts:
    def __init__(self, client: Client, hosts: Mapping[str, Host]) -> None:
        self._client = client
        self._hosts = hosts
        self._cache: dict[str | None, _ExecutionCache] = {}
        self._admission = Admission()
        self._attempts: dict[tuple[str | None, bytes], _Attempt] = {}
        self._tasks: set[asyncio.Task[Outcome]] = set()

    async def close(self) -> None:
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        while self._cache:
            self._cache.popitem()[1].executor.close()

    async def reply_to(self, payload: bytes, info: activity.Info) -> bytes:
        """A worker that was only slow, and is asked again, replies with its first attempt."""
        request, key = json.loads(payload), (info.workflow_run_id, payload)
        if (attempt := self._attempts.get(key)) is None:
            attempt = self._attempts[key] = _Attempt()
            attempt.task = asyncio.ensure_future(self._attempt(request, info, attempt))
            self._tasks.add(attempt.task)
            attempt.task.add_done_callback(self._tasks.discard)
        elif attempt.dropping:
            attempt.dropping.cancel()
        is_worth_keeping = False
        attempt.requests += 1
        try:
            outcome = await asyncio.shield(attempt.task)
            is_worth_keeping = True  # Temporal may have given up on this request already.
            return wire.reply_with(request["path"], outcome)
        except asyncio.CancelledError:
            is_worth_keeping = attempt.is_in_a_thread  # Which goes on whatever happens here.
            raise
        finally:
            attempt.requests -= 1
            if is_worth_keeping and not attempt.requests:
                loop = asyncio.get_running_loop()
                attempt.dropping = loop.call_later(_KEPT_SECONDS, self._drop, key)
            elif not attempt.requests:
                self._drop(key)

    def _drop(self, key: tuple[str | None, bytes]) -> None:
        if attempt := self._attempts.pop(key, None):
            attempt.task.cancel()

    async def _attempt(
        self, request: dict[str, Any], info: activity.Info, attempt: _Attempt
    ) -> Outcome:
        name, path = quoted(request["workflow"]), quoted(request["path"])
        changed = f"this worker's {name} does not lead to {path}"
        if request["workflow"] not in self._hosts[info.task_queue].flows:
            return Failed(DEFINITION_CHANGED, changed, may_retry=False)
        cached = self._cached(request["workflow"], info)
        cached.running += 1
        handle = self._client.get_workflow_handle(cached.workflow_id, run_id=info.workflow_run_id)
        try:
            # Shielded, since the run's other steps need the replayer in one piece.
            arrival = await asyncio.shield(_reach(cached.replayer, request, handle))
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
            async with ReportSender(handle) as reports:
                if not _needs_a_thread(step):
                    return await cached.executor.attempt(job, reports.add)
                async with self._admission.of_a_thread():
                    attempt.is_in_a_thread = True
                    return await cached.executor.attempt(job, reports.add)
        except WorkflowQueryFailedError as error:
            return Failed(DEFINITION_CHANGED, f"{changed}: {error}", may_retry=False)
        except StoreFailed as failure:
            return Failed(STORE_FAILED, str(failure), may_retry=False)
        finally:
            cached.running -= 1

    def _cached(self, workflow: str, info: activity.Info) -> _ExecutionCache:
        host = self._hosts[info.task_queue]
        cached = self._cache.pop(info.workflow_run_id, None)
        if cached is None:
            name = str(info.workflow_id)
            attempt_agent = functools.partial(attempt_agent_step, host.model, host.store / name)
            cached = _ExecutionCache(
                name,
                ContextReplayer(host.flows[workflow], host.deps),
                Executor(host.stubs, attempt_agent),
            )
            idle = [key for key, other in self._cache.items() if not other.running]
            # A long run has many executions, and each replayer holds all of the run's items.
            earlier = [key for key in idle if self._cache[key].workflow_id == name]
            for key in {*earlier, *idle[:-_REPLAYERS_KEPT]}:
                self._cache.pop(key).executor.close()
        self._cache[info.workflow_run_id] = cached  # Last in the dict is most recently used.
        return cached


async def _reach(
    replayer: ContextReplayer, request: dict[str, Any], handle: WorkflowHandle[Any, Any]
) -> Arrival | None:
    async with replayer.catching_up:
        recent = request.get("recent", [])  # An earlier release sent none.
        if 0 < (missing := request["results"] - replayer.results_fed) <= len(recent):
            await replayer.feed(recent[-missing:])
        while (
            not replayer.arrival_at(request["path"]) and replayer.results_fed < request["results"]
        ):
            if not (results := await _results_from(replayer.results_fed, handle)):
                break  # Whoever answered has other code, and would never have more to give.
            await replayer.feed(results)
        return replayer.arrival_at(request["path"])


async def _results_from(start: int, handle: WorkflowHandle[Any, Any]) -> Any:
    async def query(timeout: timedelta) -> Any:
        page = await handle.query(wire.RESULTS, start, result_type=bytes, rpc_timeout=timeout)
        return wire.decode(page)

    for timeout in _QUERY_TIMEOUTS[:-1]:
        with contextlib.suppress(RPCError):
            return await query(timeout)
    return await query(_QUERY_TIMEOUTS[-1])


def _needs_a_thread(step: AnyStep[Any]) -> bool:
    with contextlib.suppress(SchemaMismatch):  # The attempt reports it.
        return isinstance(step, Step) and not signature_of(step).is_async
    return False
