"""Makes one attempt at a step, in this process."""

import asyncio
import copy
import inspect
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from wfengine.running.port import Failed, Finished, Job, Outcome
from wfengine.running.scopes import RunContext
from wfengine.running.signatures import Signature, signature_of
from wfengine.running.threads import Threads
from wfengine.running.values import Misfit
from wfengine.shape import Step, quoted


class Executor:
    def __init__(self, stubs: Mapping[str, Callable[[Any], Any]]) -> None:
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
            if _is_being_cancelled():
                raise asyncio.CancelledError from error
            if not (deadline and deadline.expired()):
                return failure_from(error, "step.failed", _named(job))
            if threads and job.may_be_retried:
                await threads[0]  # A thread cannot be stopped, and a retry must not overlap it.
            return Failed("step.timeout", f"{_named(job)} took longer than {seconds:g} s")
        try:
            return Finished(signature.output.store(output))
        except Misfit as misfit:
            return Failed("output.invalid", f"the output of {_named(job)} was not kept: {misfit}")

    async def _call(
        self, job: Job, signature: Signature, ctx: RunContext, threads: list[asyncio.Future[Any]]
    ) -> Any:
        step = job.step
        if stub := self.stub_for(job):
            result = stub(ctx)
        elif not isinstance(step, Step):
            raise TypeError("only a stub can stand in for an agent step")
        elif signature.is_async:
            return await signature.apply(step.fn, ctx.input, ctx)
        else:
            threads.append(self._threads.call(lambda: signature.apply(step.fn, ctx.input, ctx)))
            # Shielded under a timeout, so that the thread can still be waited for afterwards.
            result, error = await (asyncio.shield(threads[0]) if step.timeout else threads[0])
            if error:
                raise error
        return await result if inspect.isawaitable(result) else result


def failure_from(error: BaseException, code: str, culprit: str) -> Failed:
    summary = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    return Failed(
        code, f"{culprit} raised {summary}", traceback="".join(traceback.format_exception(error))
    )


def _named(job: Job) -> str:
    return f"step {quoted(job.step.name)}"


def _own_copy(value: Any) -> Any:
    """A step may change its input; what a retry or a later reader sees must not change with it."""
    try:
        return copy.deepcopy(value)
    except Exception:  # A `map` may hand on a lock or a connection, which refuses in its own way.
        return value


def _is_being_cancelled() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())
