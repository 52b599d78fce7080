"""Rebuilds a step's context on whichever worker runs it.

A context holds the values of callbacks, which are not JSON, and all earlier results, which would
make every payload as large as the run. So each worker follows a run with the interpreter itself,
fed with the results as they come, and takes the context from where that stops at the step.
"""

import asyncio
import contextlib
from collections.abc import Iterable
from typing import Any, NoReturn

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

    def __init__(self, flow: CommittedWorkflow, deps: Any) -> None:
        self._flow = flow
        self._deps = deps
        self.results_fed = 0
        self.decisions: dict[str, Json] = {}
        self.catching_up = asyncio.Lock()
        self._position: Position | None = None
        self._results: dict[str, Json] = {}

    async def feed(self, results: Iterable[Json]) -> None:
        """Returns once every branch has ended, or stands at a step whose result has not come."""
        can_move = False
        with contextlib.suppress(Unfinished, SchemaMismatch):
            for result in results:
                self.results_fed += 1
                can_move |= self._take(result)
            if can_move and self._position:
                try:
                    await interpret(self._flow, self._position, self)
                finally:
                    self._position.end_go()

    def arrival_at(self, path: str) -> Arrival | None:
        """None if the results so far do not lead there."""
        return self._position.waiting.get(path) if self._position else None

    def _take(self, result: Json) -> bool:
        """Whether the interpreter can go further with it."""
        if "input" in result:
            input = input_schema(self._flow).restore(result["input"])
            self._position = Position(RunInfo(result["run"], input, self._deps))
            return True
        self._results[result["path"]] = result
        if not (self._position and self.arrival_at(result["path"])):
            return False
        self._position.wake(result["path"])
        return True

    async def step(self, step: AnyStep[Any], ctx: RunContext) -> Any:
        assert self._position
        if (result := self._results.pop(ctx.path, None)) is None:
            self._position.waiting[ctx.path] = step, ctx
            raise Unfinished
        if (
            "asked" in result
            and isinstance(step, Questionnaire)
            and change_since(result["asked"], step, ctx, self._position.digests)
        ):
            raise Unfinished  # This worker is newer than the one that checked the answer.
        try:
            return (
                signature_of(step).output.restore(result["output"]) if "output" in result else None
            )
        except SchemaMismatch:
            raise Unfinished from None

    def decide(self, path: str, decision: Json) -> None:
        self.decisions[path] = decision

    def fail(self, path: str, failure: Failed) -> NoReturn:
        raise Unfinished

    def width_of(self, concurrency: int, count: int) -> int:
        """No step waits here, so one task goes through all the items."""
        return 1
