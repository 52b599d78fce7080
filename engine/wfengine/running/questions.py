"""The questions of a run: which are pending, and what became of every id."""

import copy
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from wfengine.running.entries import Asked
from wfengine.running.runs import Question, ToolCall

ID = re.compile(r"q-[0-9a-f]{16}")


class Questions:
    """A part of a run's state.

    Ids are derived from the log, not drawn by chance. So Temporal's replay gives the same ones,
    and so does every reader of a log of format 1, which has none.
    """

    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self.pending: dict[str, Question] = {}
        """By path. Those of a cancelled run stay here, though their ids are closed."""
        self.askings: dict[str, Asked] = {}
        """The latest at each path, answered or not."""
        self.open_ids: dict[str, str] = {}
        """The path of each id that can be answered."""
        self.closed_ids: dict[str, str] = {}
        """Why each other id cannot."""
        self._times_asked: Counter[str] = Counter()
        self._are_withdrawn = False
        self._is_in_order = True

    def id_for(self, asked: Asked) -> str:
        """It covers the content, so that an asking lost in a crash lends its id to no other."""
        path, content = asked["path"], [asked["text"], asked["schema"], asked.get("calls")]
        return _id_from(self._run_id, path, self._times_asked[path], content)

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
            calls=[ToolCall(**call) for call in copy.deepcopy(asked.get("calls", []))],
        )
        self.close(path, "has been asked again under a new id")
        if self.pending and path_order(path) < path_order(next(reversed(self.pending))):
            self._is_in_order = False
        self.pending[path], self.askings[path] = question, asked
        self.open_ids[question.id] = path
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
                new = self.pending[path] = replace(old, id=_id_from(old.id), asked_at=at)
                self.open_ids[new.id] = path

    def in_order(self) -> list[Question]:
        if not self._is_in_order:
            self.pending = {
                path: self.pending[path] for path in sorted(self.pending, key=path_order)
            }
            self._is_in_order = True
        return list(self.pending.values())

    def _close_ids(self, questions: Iterable[Question], reason: str) -> None:
        for question in questions:
            if self.open_ids.pop(question.id, None) is not None:
                self.closed_ids[question.id] = reason


def path_order(path: str) -> list[str]:
    """Puts `rows@2` before `rows@10`."""
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"[/@#]", path)]


def _id_from(*parts: object) -> str:
    return f"q-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]}"
