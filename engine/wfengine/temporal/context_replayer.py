"""Rebuilds a step's context on whichever worker runs it.

A context holds the values of callbacks, which are not JSON, and all earlier results, which would
make every payload as large as the run. So each worker follows a run with the interpreter itself,
fed with the results as they come, and takes the context from where that arrives at the step.
"""

import asyncio
import contextlib
from collections import defaultdict
from typing import Any, NoReturn

from wfengine.running.basis import Digests
from wfengine.running.interpreter import Unfinished, interpret
from wfengine.running.port import Failed
from wfengine.running.position import Arrival, Position
from wfengine.running.questionnaires import change_since
from wfengine.running.replay import input_schema
from wfengine.running.scopes import RunContext, RunInfo
from wfengine.running.signatures import signature_of
from wfengine.running.state import Json
from wfengine.running.values import SchemaMismatch
from wfengine.shape import AnyStep, CommittedWorkflow, Questionnaire


class ContextReplayer:
    is_draining = False

    def __init__(self, flow: CommittedWorkflow, run_id: str, deps: Any) -> None:
        self._flow = flow
        self.run_id = run_id
        self._deps = deps
        self.results_fed = 0
        self.decisions: dict[str, Json] = {}
        self.catching_up = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._results: dict[str, Json] = {}
        self._arrivals: dict[str, Arrival] = {}
        self._wakers: dict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._moves = 0
        self._digests: Digests = {}

    def feed(self, result: Json) -> None:
        self.results_fed += 1
        if "input" in result:
            self._task = asyncio.ensure_future(self._follow(result["input"]))
        else:
            self._results[result["path"]] = result
            self._wakers[result["path"]].set()

    async def arrival_at(self, path: str) -> Arrival | None:
        """None if the results so far do not lead there."""
        still_turns = 0
        # Entering or leaving a fan-out takes a few turns of the loop at each level of nesting.
        while path not in self._arrivals and still_turns < 200:
            moves = self._moves
            await asyncio.sleep(0)
            still_turns = still_turns + 1 if moves == self._moves else 0
        return self._arrivals.get(path)

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _follow(self, stored_input: Json) -> None:
        with contextlib.suppress(Unfinished, SchemaMismatch):
            info = RunInfo(self.run_id, input_schema(self._flow).restore(stored_input), self._deps)
            await interpret(self._flow, Position(info), self)

    async def step(self, step: AnyStep[Any], ctx: RunContext) -> Any:
        self._moves += 1
        self._arrivals[ctx.path] = step, ctx
        await self._wakers[ctx.path].wait()
        del self._arrivals[ctx.path], self._wakers[ctx.path]
        result = self._results.pop(ctx.path)
        if (
            "asked" in result
            and isinstance(step, Questionnaire)
            and change_since(result["asked"], step, ctx, self._digests)
        ):
            raise Unfinished  # This worker is newer than the one that checked the answer.
        return signature_of(step).output.restore(result["output"]) if "output" in result else None

    def decide(self, path: str, decision: Json) -> None:
        self.decisions[path] = decision

    def fail(self, path: str, failure: Failed) -> NoReturn:
        raise Unfinished

    def width_of(self, concurrency: int, count: int) -> int:
        """All at once: an item must not wait here on one that is paused or still running."""
        return count
