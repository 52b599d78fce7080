"""A run as far as its history tells, with what a worker has yet to log worked out in advance."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from wfengine.running.entries import RunEntry
from wfengine.running.port import Finished, Paused
from wfengine.running.runs import Run, Status
from wfengine.running.state import RunState
from wfengine.temporal import wire
from wfengine.temporal.room import FOR_OUTPUTS, Room
from wfengine.temporal.signals import Signals


class Signal(NamedTuple):
    name: str
    payload: bytes
    at: float


class Reply(NamedTuple):
    payload: bytes
    at: float


@dataclass(frozen=True)
class Snapshot:
    workflow_id: str
    execution: str
    task_queue: str
    last_event: int
    published: list[RunEntry]
    unlogged: list[Signal | Reply | RunEntry]
    """What has happened since the last of those entries."""
    is_parked: bool
    is_open: bool = True
    has_had_worker: bool = False

    @property
    def log(self) -> list[RunEntry]:
        return self._pieced_together[0]

    @property
    def state(self) -> RunState:
        return self._pieced_together[1]

    @property
    def is_busy(self) -> bool:
        """It is being performed, or has a signal that no worker has seen through."""
        if not (self.is_open and self.is_parked):
            return self.is_open
        return self._is_cancelled or len(self.log) > len(self.published)

    @property
    def is_performing(self) -> bool:
        """Unlike `state`, this costs nothing on a long log."""
        return self.is_open and not self.is_parked and not self._is_cancelled

    @property
    def settled(self) -> list[RunEntry]:
        """The entries that keep their places. A worker may yet put others among the rest."""
        return self.published if self.is_performing else self.log

    def is_at_rest(self, at: float) -> bool:
        """Whether nothing more can go on without a person."""
        if self.is_performing or self.state.status is Status.IN_PROGRESS:
            return False
        due_at = self.state.due_at()
        return due_at is None or due_at > at

    def as_run(self) -> Run:
        return self.state.as_run(is_live=self.is_performing and self.has_had_worker)

    @property
    def _is_cancelled(self) -> bool:
        return any(isinstance(each, Signal) and each.name == wire.CANCEL for each in self.unlogged)

    @functools.cached_property
    def _pieced_together(self) -> tuple[list[RunEntry], RunState]:
        """What was done and answered outlives an execution that fails, so no step is repeated."""
        log, state = list(self.published), wire.state_of(self.published)
        signals, room, at = Signals(log, state), None, 0.0

        def add(entries: list[RunEntry]) -> None:
            for entry in entries:
                state.apply(entry)
                log.append(entry)

        for each in self.unlogged:
            if isinstance(each, Signal):
                add(signals.entries_for(each.name, each.payload))
                at = each.at
            elif isinstance(each, Reply):
                path, outcome = wire.outcome_in(each.payload)
                # A question must not be answered before its execution has heard of it.
                if isinstance(outcome, Finished) or (
                    isinstance(outcome, Paused) and not self.is_open
                ):
                    # A history may hold far more than a log can, and a resume must fit.
                    room = room or Room(FOR_OUTPUTS, [state.input, state.outputs])
                    if room.take(outcome):
                        entry = outcome.entry(path)
                        entry["at"] = each.at
                        add([entry])
            elif each["event"] == "crashed":
                add([*signals.ending(at), each])
                return log, state
            else:
                add([each])
        add(signals.ending(at))
        return log, state
