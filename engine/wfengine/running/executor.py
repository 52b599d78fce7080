"""Makes one attempt at a step, in this process."""

import asyncio
import copy
import difflib
import inspect
import itertools
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any

from wfengine.running.contents import SCALARS, objects_in
from wfengine.running.entries import Report
from wfengine.running.failures import failure_from, is_being_cancelled
from wfengine.running.port import Failed, Finished, Job, Outcome
from wfengine.running.reports import Reports
from wfengine.running.scopes import RunContext
from wfengine.running.signatures import Signature, signature_of
from wfengine.running.task_results import TaskResult, map_nested_suspend
from wfengine.running.threads import Threads
from wfengine.running.values import SchemaMismatch
from wfengine.shape import NESTED_PAUSE_CODES, AnyStep, CommittedWorkflow, Step, descendants, quoted


def stub_for(stubs: Mapping[str, Callable[[Any], Any]], job: Job) -> Callable[[Any], Any] | None:
    """By the name that the step has here, or else by its own."""
    if not stubs:
        return None
    return stubs.get(job.ctx.path.rpartition("/")[2]) or stubs.get(job.step.name)


def warn_of_stray_stubs(
    stubs: Mapping[str, object], flows: Iterable[CommittedWorkflow], stacklevel: int = 3
) -> None:
    if not stubs:
        return
    names = {
        name
        for flow in flows
        for path, node in descendants(flow)
        if isinstance(node, AnyStep)
        for name in (node.name, path.rpartition("/")[2])
    }
    for stray in sorted(stubs.keys() - names, key=str):
        alike = difflib.get_close_matches(str(stray), names, n=1)
        hint = f"; the real step {quoted(alike[0])} will run" if alike else ""
        warnings.warn(f"the stub {quoted(stray)} matches no step{hint}", stacklevel=stacklevel)


class Executor:
    def __init__(
        self,
        stubs: Mapping[str, Callable[[Any], Any]],
        attempt_agent_step: Callable[[Job], Awaitable[Outcome]],
    ) -> None:
        self._attempt_agent_step = attempt_agent_step
        self.stubs = stubs
        self._threads = Threads()

    def close(self) -> None:
        self._threads.close()

    async def attempt(self, job: Job, record: Callable[[Report], None] = lambda _: None) -> Outcome:
        """`record` is called on the event loop, in order, and not after this has ended."""
        reports = Reports(record)
        try:
            return await self._attempt(job._replace(ctx=job.ctx.reporting(reports.add)))
        finally:
            reports.close()

    async def _attempt(self, job: Job) -> Outcome:
        step, ctx = job.step, job.ctx
        try:
            signature = signature_of(step)
            if signature.input:
                ctx = ctx.given(signature.input.check(_own_copy(ctx.input)))
        except SchemaMismatch as mismatch:
            message = f"{_named(job)} cannot take its input: {mismatch}"
            return Failed("input.invalid", message, may_retry=False)
        if job.cursor and not stub_for(self.stubs, job):
            return await self._attempt_agent_step(job._replace(ctx=ctx))
        seconds = getattr(step, "timeout", None)
        deadline = asyncio.timeout(seconds) if seconds else None
        threads: list[asyncio.Future[Any]] = []
        try:
            if deadline:
                async with deadline:
                    output = await self._call(job, signature, ctx, threads)
            else:
                output = await self._call(job, signature, ctx, threads)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if is_being_cancelled():
                raise asyncio.CancelledError from error
            if not (deadline and deadline.expired()):
                return failure_from(error, "step.failed", _named(job))
            if threads and job.may_be_retried:
                await threads[0]  # A thread cannot be stopped, and a retry must not overlap it.
            return Failed("step.timeout", f"{_named(job)} took longer than {seconds:g} s")
        objects = [] if type(output) in SCALARS else list(objects_in(output))
        if objects and (pauses := _pauses_among(objects)):
            pause, *others = pauses
            message = f"{_named(job)} ran a task that paused, which only its caller can resume"
            return Failed(
                str(pause.error_code),
                message,
                may_retry=False,
                checkpoint_token=pause.checkpoint_token,
                details={"other_tokens": [each.checkpoint_token for each in others]}
                if others
                else {},
            )
        try:
            if any(isinstance(each, Iterator) for each in objects):
                raise SchemaMismatch(
                    "it holds an iterator, which would run outside the step; use a list"
                )
            return Finished(signature.output.store(output))
        except SchemaMismatch as mismatch:
            return Failed("output.invalid", f"the output of {_named(job)} was not kept: {mismatch}")

    async def _call(
        self, job: Job, signature: Signature, ctx: RunContext, threads: list[asyncio.Future[Any]]
    ) -> Any:
        step = job.step
        if (stub := stub_for(self.stubs, job)) or not isinstance(step, Step):
            assert stub, "other steps come here only if they are stubbed"
            result = stub(ctx)
        elif signature.is_async:
            result = await signature.apply(step.fn, ctx.input, ctx)
        else:
            result = await self._in_thread(
                lambda: signature.apply(step.fn, ctx.input, ctx), bool(step.timeout), threads
            )
        if type(result) in SCALARS:
            return result
        return await _drained(await result if inspect.isawaitable(result) else result)

    async def _in_thread(
        self, function: Callable[[], Any], has_timeout: bool, threads: list[asyncio.Future[Any]]
    ) -> Any:
        is_awaited = True

        def call_and_drain() -> Any:
            result = function()
            if isinstance(result, Iterator):  # An endless one must end with its attempt.
                return list(itertools.takewhile(lambda _: is_awaited, result))
            return result

        threads.append(self._threads.call(call_and_drain))
        try:
            # Shielded under a timeout, so that the thread can still be waited for afterwards.
            result, error = await (asyncio.shield(threads[0]) if has_timeout else threads[0])
        finally:
            is_awaited = False
        if error:
            raise error
        return result


async def _drained(result: Any) -> Any:
    """Gives way after each item, so that a timeout can stop a generator that never waits."""
    if isinstance(result, AsyncIterator):
        return [await asyncio.sleep(0, item) async for item in result]
    if isinstance(result, Iterator):
        return [await asyncio.sleep(0, item) for item in result]
    return result


def _named(job: Job) -> str:
    return f"step {quoted(job.step.name)}"


def _own_copy(value: Any) -> Any:
    """A step may change its input; what a retry or a later reader sees must not change with it."""
    try:
        return value if type(value) in SCALARS else copy.deepcopy(value)
    except Exception:  # A `map` may hand on a lock or a connection, which refuses in its own way.
        return value


def _pauses_among(objects: Iterable[Any]) -> list[TaskResult]:
    """The results of tasks that paused, whether or not the step has mapped them."""
    results = (map_nested_suspend(each) for each in objects if isinstance(each, TaskResult))
    return [each for each in results if each.error_code in NESTED_PAUSE_CODES.values()]
