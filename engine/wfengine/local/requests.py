"""Starts, answers and cancels runs by writing to their logs, and performs nothing."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wfengine.agent_support import fault_in_edits
from wfengine.errors import Busy, NotFound, Refused
from wfengine.local.listing import as_it_stands
from wfengine.local.setup import Setup
from wfengine.running.entries import Json, RunEntry
from wfengine.running.port import Overtaken, StoreFailed
from wfengine.running.replay import require_same_start
from wfengine.running.resuming import decide_answers, still_hold
from wfengine.running.runs import Run, Status
from wfengine.running.state import RunState
from wfengine.shape import CommittedWorkflow
from wfengine.store import blocked_runs
from wfengine.store.folders import Folder
from wfengine.store.log import Log, now


async def start(setup: Setup, flow: CommittedWorkflow, input: Json, chosen_id: str | None) -> Run:
    while True:
        folder = setup.folders.place_for(chosen_id)
        state = setup.new_state(folder, flow, input)
        # A listing may take the new folder for abandoned, or the old run may just be deleted.
        with contextlib.suppress(NotFound), contextlib.closing(folder.log()) as log:
            if is_marked := not folder.has_begun:
                setup.make_folder(folder, state)
            existing = _create_unless_begun(folder, log, state)
            if existing:
                if is_marked:  # The request that came first may have named another workflow.
                    setup.index.mark(folder, existing)
                require_same_start(existing, flow, input)
                log.count_as_new()  # Its maker may not have got as far as the sync.
            await log.sync()
            if existing:
                return as_it_stands(folder, existing)
            await setup.announce(state.id, [state.created], log)
            return state.as_run()


def _create_unless_begun(folder: Folder, log: Log, state: RunState) -> RunState | None:
    with folder.guarded():
        if folder.has_first_line():
            return log.load(RunState)
        try:
            log.append(state.created)
        except StoreFailed as failure:
            folder.remove()
            raise Refused(f"no run can be made: {failure}") from None
    return None


async def answer(
    setup: Setup,
    flow: CommittedWorkflow,
    folder: Folder,
    answers: Mapping[str, Any],
    by: str | None,
) -> Run:
    """Decides without a lock, since that awaits. It decides again if it has been overtaken."""
    while True:
        with contextlib.closing(folder.log()) as log, contextlib.suppress(Overtaken):
            has_request = folder.is_cancel_requested
            kept = None if has_request else blocked_runs.take(log, setup.objects_for(flow))
            state, position = (kept.state, kept.position) if kept else (log.load(RunState), None)
            if has_request and folder.has_unlogged_cancel(state):
                state.apply({"event": "cancelled"})
            own_flow = setup.own_flow(flow, state)
            with blocked_runs.kept_if_refused(log, kept):
                entries = await decide_answers(
                    own_flow, state, answers, setup.deps, fault_in_edits, by, position
                )
            with folder.guarded():
                news = log.read_on(state.apply)
                entries = _append_answers(setup, folder, log, state, entries)
            run = state.as_run()
            if state.status is not Status.IN_PROGRESS:
                setup.index.settle(folder, state, log)
            if kept and not news:
                for entry in entries:
                    kept.position.note(entry)
                blocked_runs.keep(log, state, kept.position, kept.setup)
            await log.sync()
            await setup.announce(run.id, entries, log)
            return replace(run, is_live=run.status is Status.IN_PROGRESS and folder.is_locked())


def _append_answers(
    setup: Setup, folder: Folder, log: Log, state: RunState, entries: list[RunEntry]
) -> list[RunEntry]:
    if folder.has_unlogged_cancel(state) or not still_hold(state, entries, now()):
        raise Overtaken
    is_answered = any(entry["event"] == "answered" for entry in entries)
    if is_answered and state.status is not Status.IN_PROGRESS:
        setup.sessions.require_closed(state.checkpoint_tokens, f"run {state.id}")
        entries = [{"event": "resumed"}, *entries]
    setup.index.mark(folder, state)
    with _refusing():
        _append(log, state, entries)
    return entries


def cancel(setup: Setup, folder: Folder) -> None:
    try:
        with folder.writing() as log, _refusing():
            with folder.guarded():
                state = log.load(RunState)
                if state.status is Status.COMPLETED:
                    raise Refused(f"run {state.id} has completed, so it cannot be cancelled")
                if state.status is Status.CANCELLED:
                    return
                setup.index.mark(folder, state)
                _append(log, state, [{"event": "cancelled"}])
            log.sync_now()
            setup.index.settle(folder, state, log)
    except Busy:
        folder.request_cancel()
        with contextlib.suppress(Refused):  # Its performer may have stopped without seeing it.
            setup.index.mark(folder, folder.log().begin(RunState))


def _append(log: Log, state: RunState, entries: Sequence[RunEntry]) -> None:
    at = now()
    for entry in entries:
        entry["at"] = at
        state.apply(entry)
    log.append(*entries)


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except StoreFailed as failure:
        raise Refused(str(failure)) from None
