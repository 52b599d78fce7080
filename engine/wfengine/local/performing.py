"""Performs a run in this process, under the run's lock, until nothing can go on."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wfengine.agent_support import attempt_agent_step, fault_in_edits, require_models
from wfengine.errors import Busy, Refused
from wfengine.local.setup import Setup
from wfengine.running.entries import Json, RunEntry
from wfengine.running.executor import Executor, warn_of_stray_stubs
from wfengine.running.listener import Listener
from wfengine.running.live_run import LiveRun
from wfengine.running.port import STORE_FAILED, Overtaken, StoreFailed
from wfengine.running.position import Position
from wfengine.running.replay import input_schema
from wfengine.running.resuming import decide_resume, require_not_stale
from wfengine.running.runs import Run, RunError, Status
from wfengine.running.scopes import RunInfo
from wfengine.running.state import RunState
from wfengine.shape import CommittedWorkflow
from wfengine.store import blocked_runs
from wfengine.store.folders import Folder
from wfengine.store.local_port import LocalPort
from wfengine.store.log import Log, now


@dataclass
class HeldRun:
    """A run whose lock this process holds, and whose log it has read."""

    setup: Setup
    folder: Folder
    log: Log
    state: RunState

    def open_with(self, entries: Sequence[RunEntry], *, clears_cancel: bool = False) -> None:
        """Appends what was decided on the log as it was read, or else raises `Overtaken`."""
        with self.folder.guarded():
            if self.log.read_on(lambda _: None):
                raise Overtaken
            self.setup.index.mark(self.folder, self.state)
            self.log.append(*entries)
            if clears_cancel:
                self.folder.clear_cancel_request()

    async def perform(
        self,
        flow: CommittedWorkflow,
        position: Position,
        opening: Sequence[RunEntry],
        on_live: Callable[[LiveRun], None] = lambda _: None,
    ) -> Run:
        """The log ends with `opening`, of which `on_event` has yet to hear."""
        setup, folder, log, state = self.setup, self.folder, self.log, self.state
        attempt_agent = functools.partial(attempt_agent_step, setup.model, folder.path)
        with (
            contextlib.closing(Executor(setup.stubs, attempt_agent)) as executor,
            contextlib.closing(Listener(state.id, setup.on_event)) as listener,
        ):
            port = LocalPort(folder, log, state, executor, listener)
            live_run = LiveRun(flow, state, position, port)
            on_live(live_run)
            listener.tell_all(opening, log.lines)
            try:
                await log.sync()
                run = await port.perform(live_run)
                setup.index.settle(folder, state, log)
            except StoreFailed as failure:
                run = _as_failed(state, failure)
            await listener.catch_up()
        if run.status is Status.BLOCKED:
            blocked_runs.keep(log, state, position, setup.objects_for(flow))
        return run


async def run(setup: Setup, flow: CommittedWorkflow, input: Json) -> Run:
    folder = setup.folders.place_for(None)
    state = setup.new_state(folder, flow, input)
    position = Position(RunInfo(state.id, input_schema(flow).restore(input), setup.deps))
    setup.make_folder(folder, state)
    with folder.writing() as log:
        try:
            log.append(state.created)
        except StoreFailed as failure:  # Not even its input was kept, so it could not resume.
            folder.remove()
            raise Refused(f"no run can be made: {failure}") from None
        return await HeldRun(setup, folder, log, state).perform(flow, position, [state.created])


async def resume(
    setup: Setup,
    flow: CommittedWorkflow,
    folder: Folder,
    answers: Mapping[str, Any] | None,
    by: str | None,
) -> Run:
    while True:
        with contextlib.ExitStack() as stack, contextlib.suppress(Overtaken):
            try:
                log = stack.enter_context(folder.writing())
            except Busy:
                require_not_stale(folder.load(RunState), answers)
                raise
            return await _resume(setup, flow, folder, log, answers, by)


async def _resume(
    setup: Setup,
    flow: CommittedWorkflow,
    folder: Folder,
    log: Log,
    answers: Mapping[str, Any] | None,
    by: str | None,
) -> Run:
    # Asked first, so that a request made while a long log is checked still counts.
    has_request = folder.is_cancel_requested
    kept = None if has_request else blocked_runs.take(log, setup.objects_for(flow))
    state = kept.state if kept else log.load(RunState)
    flow = setup.own_flow(flow, state)
    opening: list[RunEntry] = []
    if has_request and folder.has_unlogged_cancel(state):
        opening.append({"event": "cancelled", "at": now()})
        state.apply(opening[0])
    with blocked_runs.kept_if_refused(log, kept):
        decision = await decide_resume(
            flow, state, answers, setup.deps, fault_in_edits, kept.position if kept else None, by=by
        )
    if isinstance(decision, Run):
        return decision
    if not kept:
        require_models(flow, setup.model, setup.stubs, state)
        warn_of_stray_stubs(setup.stubs, [flow], stacklevel=5)
    setup.sessions.require_closed(state.checkpoint_tokens, f"run {state.id}")
    opening += decision.open(state, {"event": "resumed"}, now())
    held = HeldRun(setup, folder, log, state)
    try:
        held.open_with(opening, clears_cancel=has_request)
        folder.end_try()  # If a serving process died, a person has now taken over.
    except StoreFailed as failure:
        return _as_failed(state, failure)
    return await held.perform(flow, decision.position, opening)


def _as_failed(state: RunState, failure: StoreFailed) -> Run:
    error = RunError(STORE_FAILED, str(failure), "")
    return replace(state.as_run(), status=Status.CRASHED, output=None, error=error)
