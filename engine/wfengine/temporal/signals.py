"""What each signal adds to a run's log.

The workflow and a reader of its history both decide it here, from the order of the signals alone.
So a sender learns from the history whether its signal counts, without waiting for a worker.
"""

import functools
from typing import Any

from wfengine.running.entries import RunEntry
from wfengine.running.resuming import still_hold
from wfengine.running.runs import Status
from wfengine.running.state import RunState
from wfengine.temporal import wire
from wfengine.temporal.room import FOR_REPORTS, Room

_CONTENT = {"emitted": "data", "tool_called": "arguments"}


class Signals:
    """Of one execution. The caller adds the entries to `log` and `state` before the next signal."""

    def __init__(self, log: list[RunEntry], state: RunState) -> None:
        self._log = log
        self._state = state
        self._may_resume = state.status is not Status.IN_PROGRESS
        self.is_cancelled = False

    def entries_for(self, name: str, payload: bytes) -> list[RunEntry]:
        self.is_cancelled |= name == wire.CANCEL
        if self.is_cancelled:
            return []
        entries: list[RunEntry] = []
        if name == wire.RESUME and self._may_resume:  # Its sender decided on this very log.
            entries = wire.decode(payload)
        elif name == wire.ANSWER:
            entries = with_answers(self._state, wire.decode(payload))
        elif name == wire.REPORT:
            entries = [self._fitted(report) for report in wire.decode(payload)]
        self._may_resume &= not entries
        return entries

    def ending(self, at: float) -> list[RunEntry]:
        """A cancel comes last, after whatever steps did while they were being stopped."""
        is_over = self._state.status in (Status.COMPLETED, Status.CANCELLED)
        return [{"event": "cancelled", "at": at}] if self.is_cancelled and not is_over else []

    @functools.cached_property
    def _room(self) -> Room:
        return Room(FOR_REPORTS, [each for each in self._log if each["event"] in _CONTENT])

    def _fitted(self, report: Any) -> Any:
        return report if self._room.take(report) else without_content(report)


def with_answers(state: RunState, verdicts: list[RunEntry]) -> list[RunEntry]:
    """What the log gains: nothing, unless each question is still open as its sender saw it."""
    at = verdicts[0]["at"]
    if not still_hold(state, verdicts, at):
        return []
    is_answered = any(each["event"] == "answered" for each in verdicts)
    if is_answered and state.status is not Status.IN_PROGRESS:
        return [{"event": "resumed", "at": at}, *verdicts]
    return verdicts


def without_content(report: Any) -> Any:
    key = _CONTENT.get(report["event"])
    return {**report, key: None, "is_truncated": True} if key else report
