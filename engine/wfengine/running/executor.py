"""Makes one attempt at a step, in this process."""

import asyncio
import copy
import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from wfengine.running.failures import failure_from, is_being_cancelled
from wfengine.running.port import Failed, Finished, Job, Outcome
from wfengine.running.scopes import RunContext
from wfengine.running.signatures import Signature, signature_of
from wfengine.running.task_results import TaskResult, map_nested_suspend
from wfengine.running.threads import Threads
from wfengine.running.values import Misfit
from wfengine.shape import NESTED_PAUSE_CODES, Step, quoted


class Executor:
    def __init__(
        self,
        stubs: Mapping[str, Callable[[Any], Any]],
        attempt_agent_step: Callable[[Job], Awaitable[Outcome]],
    ) -> None:
        self._attempt_agent_step = attempt_agent_step
        self._stubs = stubs
        self._threads = Threads()

    def close(self) -> None:
        self._threads.close()

    def stub_for(self, job: Job) -> Callable[[Any], Any] | None:
        """By the name that the step has here, or else by its own."""
        if not self._stubs:
            return None
        return self._stubs.get(job.ctx.path.rpartition("/")[2]) or self._stubs.get(job.step.name)

    async def attempt(self, job: Job) -> Outcome:
        step, ctx = job.step, job.ctx
        try:
            signature = signature_of(step)
            if signature.input:
                ctx = ctx.given(signature.input.check(_own_copy(ctx.input)))
        except Misfit as misfit:
            message = f"{_named(job)} cannot take its input: {misfit}"
            return Failed("input.invalid", message, may_retry=False)
        if job.sitting and not self.stub_for(job):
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
        if pause := _pause_in(output):
            message = f"{_named(job)} ran a task that paused, which only its caller can resume"
            return Failed(
                str(pause.error_code),
                message,
                may_retry=False,
                checkpoint_token=pause.checkpoint_token,
            )
        try:
            return Finished(signature.output.store(output))
        except Misfit as misfit:
            return Failed("output.invalid", f"the output of {_named(job)} was not kept: {misfit}")

    async def _call(
        self, job: Job, signature: Signature, ctx: RunContext, threads: list[asyncio.Future[Any]]
    ) -> Any:
        step = job.step
        if (stub := self.stub_for(job)) or not isinstance(step, Step):
            assert stub, "other steps come here only if they are stubbed"
            result = stub(ctx)
        elif signature.is_async:
            return await signature.apply(step.fn, ctx.input, ctx)
        else:
            threads.append(self._threads.call(lambda: signature.apply(step.fn, ctx.input, ctx)))
            # Shielded under a timeout, so that the thread can still be waited for afterwards.
            result, error = await (asyncio.shield(threads[0]) if step.timeout else threads[0])
            if error:
                raise error
        return await result if inspect.isawaitable(result) else result


def _named(job: Job) -> str:
    return f"step {quoted(job.step.name)}"


def _own_copy(value: Any) -> Any:
    """A step may change its input; what a retry or a later reader sees must not change with it."""
    try:
        return copy.deepcopy(value)
    except Exception:  # A `map` may hand on a lock or a connection, which refuses in its own way.
        return value


def _pause_in(output: Any) -> TaskResult | None:
    """A task's pause, mapped or not, that a step returns alone or among others."""
    values = output.values() if isinstance(output, dict) else output
    for each in values if isinstance(output, dict | list | tuple) else (output,):
        if isinstance(each, TaskResult):
            mapped = map_nested_suspend(each)
            if mapped.error_code in NESTED_PAUSE_CODES.values():
                return mapped
    return None
