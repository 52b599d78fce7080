"""Adds up a run's events. Every item and iteration of a step counts towards one tally."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from wfengine.running.runs import Event

_INDEX = re.compile(r"[@#]\d+")
_USAGE = ("requests", "input_tokens", "output_tokens")


def without_indexes(path: str) -> str:
    return _INDEX.sub("", path)


def is_answer(event: Event) -> bool:
    return event.kind == "answered" or (event.kind == "expired" and "answer" in event.data)


@dataclass
class Tally:
    finished: int = 0
    gave_up: int = 0
    running: set[str] = field(default_factory=set)
    waiting: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)

    def counts(self) -> dict[str, int]:
        return {
            "finished": self.finished,
            "running": len(self.running),
            "waiting": len(self.waiting),
            "failed": len(self.failed),
            "gave_up": self.gave_up,
        }


class History:
    def __init__(self) -> None:
        self.run_id: str | None = None
        self.is_from_python = False
        """Then the log does not say where its workflow is."""
        self.output: Any = None
        """As JSON."""
        self.steps: defaultdict[str, Tally] = defaultdict(Tally)
        self.failures: dict[str, dict[str, Any]] = {}
        """The last failure at each path that has not succeeded since."""
        self.usage: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """Of each agent step, failed attempts included."""
        self.answers: list[dict[str, Any]] = []
        """Each answer and expiry, with what had been shown."""
        self._shown: dict[str, dict[str, Any]] = {}
        self._asking_agents: set[str] = set()
        self._answered_forms: set[str] = set()

    def note(self, event: Event) -> None:
        self.run_id = event.run_id
        if event.kind == "created":
            self.is_from_python = not event.data.get("launch")
        elif event.kind == "completed":
            self.output = event.data["output"]
        elif event.kind in ("resumed", "recovered", "cancelled"):
            self.forget_running()
        elif event.path and event.kind != "decided":
            self._note_question(event.path, event)
            self._note_step(event.path, event)

    def total_usage(self) -> dict[str, int]:
        return {name: sum(each[name] for each in self.usage.values()) for name in _USAGE}

    def forget_running(self) -> None:
        for tally in self.steps.values():
            tally.running.clear()

    def _note_question(self, path: str, event: Event) -> None:
        if event.kind == "asked":
            self._shown[path] = {"shown": event.data["text"], "calls": event.data.get("calls", [])}
        elif event.kind in ("answered", "expired"):
            given = {key: event.data.get(key) for key in ("id", "by", "answer")}
            when = {"at": event.at, "expired": event.kind == "expired"}
            self.answers.append({"path": path, **given, **when, **self._shown.get(path, {})})

    def _note_step(self, path: str, event: Event) -> None:
        tally = self.steps[without_indexes(path)]
        kind = "answered" if is_answer(event) else event.kind
        if kind not in ("started", "asked", "failed", "gave_up", "finished", "answered"):
            return
        for paths in (tally.running, tally.waiting, tally.failed):
            paths.discard(path)
        if usage := event.data.get("usage"):
            self.usage[without_indexes(path)].update(usage)
        match kind:
            case "started":
                tally.running.add(path)
            case "asked":
                tally.waiting.add(path)
                if path in self._answered_forms:  # It changed before its answer was used.
                    self._answered_forms.remove(path)
                    tally.finished -= 1
                if event.data["kind"] != "questionnaire":
                    self._asking_agents.add(path)
            case "answered" if path in self._asking_agents:
                self.failures.pop(path, None)  # The agent has yet to finish.
            case "failed":
                tally.failed.add(path)
                details = {key: event.data.get(key) for key in ("code", "message", "traceback")}
                self.failures[path] = {"path": path, **details}
            case "gave_up":
                tally.gave_up += 1
            case _:
                tally.finished += 1
                if kind == "answered":
                    self._answered_forms.add(path)
                self.failures.pop(path, None)
