"""The questions of a run: which are pending, and what became of every id."""

import copy
import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from wfengine.running.entries import Asked, Expired
from wfengine.running.runs import Question, ToolCall

ID = re.compile(r"q-[0-9a-f]{16}")

_NOT_IN_TIME = "Nobody approved this in time."


class Questions:
    """A part of a run's state.

    Ids are derived from the log, not drawn by chance. So Temporal's replay gives the same ones,
    and so does every reader of a log of format 1, which has none.
    """

    def __init__(self, run_id: str, nonce: str) -> None:
        self._run_id = run_id
        self._nonce = nonce
        self.pending: dict[str, Question] = {}
        """By path. Those of a cancelled run stay here, though their ids are closed."""
        self.askings: dict[str, Asked] = {}
        """The latest at each path, answered or not."""
        self.open_ids: dict[str, str] = {}
        """The path of each id that can be answered."""
        self.closed_ids: dict[str, str] = {}
        """Why each other id cannot."""
        self.deadlines: dict[str, float] = {}
        """When each open question that can expire does so, by path."""
        self._times_asked: Counter[str] = Counter()
        self._are_withdrawn = False
        self._is_in_order = True

    def id_for(self, asked: Asked) -> str:
        """It covers the content, so that an asking lost in a crash lends its id to no other."""
        path, content = asked["path"], [asked["text"], asked["schema"], asked.get("calls")]
        return _id_from(self._run_id + self._nonce, path, self._times_asked[path], content)

    def ask(self, asked: Asked) -> None:
        path = asked["path"]
        question = Question(
            path,
            asked["kind"],
            asked["text"],
            copy.deepcopy(asked["schema"]),
            asked.get("violation"),
            id=asked.get("id") or self.id_for(asked),
            run_id=self._run_id,
            asked_at=asked.get("at", 0.0),
            expires_at=_deadline(asked, asked.get("at", 0.0)),
            calls=[ToolCall(**call) for call in copy.deepcopy(asked.get("calls", []))],
        )
        self.close(path, "has been asked again under a new id")
        if self.pending and path_order(path) < path_order(next(reversed(self.pending))):
            self._is_in_order = False
        self.askings[path] = asked
        self._open(question)
        self._times_asked[path] += 1

    def reject(self, path: str, violation: str) -> None:
        self.pending[path] = replace(self.pending[path], violation=violation)

    def close(self, path: str, reason: str) -> None:
        if question := self.pending.pop(path, None):
            self._close_ids([question], reason)

    def withdraw(self) -> None:
        self._close_ids(self.pending.values(), "was withdrawn when the run was cancelled")
        self._are_withdrawn = True

    def revive(self, at: float) -> None:
        if self._are_withdrawn:
            self._are_withdrawn = False
            for path, old in self.pending.items():
                deadline = _deadline(self.askings[path], at)
                self._open(replace(old, id=_id_from(old.id), asked_at=at, expires_at=deadline))

    def is_overdue(self, path: str, at: float) -> bool:
        return self.deadlines.get(path, math.inf) <= at

    def answerable(self, at: float) -> list[Question]:
        """What an inbox shows."""
        return [
            question
            for question in self.in_order()
            if question.id in self.open_ids and not self.is_overdue(question.path, at)
        ]

    def expiries(self, at: float) -> list[Expired]:
        """The entries for the questions whose time is up."""
        overdue = (path for path, deadline in self.deadlines.items() if deadline <= at)
        return [self._expiry(path) for path in overdue]

    def in_order(self) -> list[Question]:
        if not self._is_in_order:
            self.pending = {
                path: self.pending[path] for path in sorted(self.pending, key=path_order)
            }
            self._is_in_order = True
        return list(self.pending.values())

    def _open(self, question: Question) -> None:
        self.pending[question.path] = question
        self.open_ids[question.id] = question.path
        if question.expires_at is not None:
            self.deadlines[question.path] = question.expires_at

    def _expiry(self, path: str) -> Expired:
        asked = self.askings[path]
        expired: Expired = {"event": "expired", "path": path, "id": self.pending[path].id}
        if asked["kind"] == "approval":
            expired["answer"] = {"approve": False, "reason": _NOT_IN_TIME, "calls": {}}
        elif "on_expiry" in asked:
            expired["answer"] = asked["on_expiry"]
        return expired

    def _close_ids(self, questions: Iterable[Question], reason: str) -> None:
        for question in questions:
            self.deadlines.pop(question.path, None)
            if self.open_ids.pop(question.id, None) is not None:
                self.closed_ids[question.id] = reason


def path_order(path: str) -> list[str]:
    """Puts `rows@2` before `rows@10`."""
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"[/@#]", path)]


def _deadline(asked: Asked, at: float) -> float | None:
    return at + asked["expires_after"] if "expires_after" in asked else None


def _id_from(*parts: object) -> str:
    return f"q-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]}"
