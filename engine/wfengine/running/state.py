"""A run's state, which is derived from its events and from nothing else."""

import re
from collections import Counter
from dataclasses import replace
from typing import Any, TypeAlias

from wfengine.running.cursors import ConversationCursors
from wfengine.running.runs import Question, Run, RunError, Status, ToolCall

Json: TypeAlias = Any
Entry: TypeAlias = dict[str, Json]
"""An event as it is stored. `docs/store.md` lists the kinds and their fields."""


class RunState:
    def __init__(self, created: Entry) -> None:
        self.created = created
        self.id: str = created["run"]
        self.workflow: str = created["workflow"]
        self.input: Json = created["input"]
        self.status = Status.IN_PROGRESS
        self.output: Json = None
        self.error: RunError | None = None
        self.outputs: dict[str, Json] = {}
        """Of the steps that have finished, by path."""
        self.given_up: set[str] = set()
        """The optional steps that failed for good."""
        self.failures: Counter[str] = Counter()
        """How many attempts at each path have failed since the run was started or resumed."""
        self.decisions: dict[str, Json] = {}
        self.pending: dict[str, Question] = {}
        self.defaults: dict[str, Json] = {}
        """What fills the gaps in the answer to a pending question."""
        self.cursors = ConversationCursors()
        self.checkpoint_tokens: list[str] = []
        """Of tasks that paused inside a step."""

    def apply(self, entry: Entry) -> None:
        """Raises LookupError, TypeError or ValueError for an entry that makes no sense here."""
        match entry["event"]:
            case "started":
                pass
            case "failed":
                self.failures[entry["path"]] += 1
                tokens = [entry.get("checkpoint_token"), *entry.get("other_tokens", ())]
                self.checkpoint_tokens += filter(None, tokens)
            case "finished":
                self.outputs[entry["path"]] = entry["output"]
                self.pending.pop(entry["path"], None)
                self.cursors.end(entry["path"], entry.get("conversation"))
            case "gave_up":
                self.given_up.add(entry["path"])
                self.cursors.end(entry["path"], None)
            case "decided":
                self.decisions[entry["path"]] = entry["decision"]
                if "key" in entry["decision"]:
                    self.cursors.hold(entry["path"], entry["decision"]["key"])
            case "asked":
                path = entry["path"]
                self.pending[path] = Question(
                    path,
                    entry["kind"],
                    entry["text"],
                    entry["schema"],
                    entry.get("violation"),
                    calls=[ToolCall(**call) for call in entry.get("calls", ())],
                )
                self.defaults[path] = entry.get("defaults", {})
                if entry["kind"] != "questionnaire":
                    self.cursors.pause(entry)
            case "rejected":
                path = entry["path"]
                self.pending[path] = replace(self.pending[path], violation=entry["violation"])
            case "answered":
                path = entry["path"]
                del self.defaults[path]
                if self.pending.pop(path).kind == "questionnaire":
                    self.outputs[path] = entry["answer"]
                else:
                    self.cursors.answer(path, entry["answer"])
            case "resumed":
                self.status, self.error = Status.IN_PROGRESS, None
                self.failures.clear()
            case "completed":
                self.status, self.output = Status.COMPLETED, entry["output"]
            case "crashed":
                self.status, self.error = Status.CRASHED, RunError(**entry["error"])
            case "blocked" | "cancelled" as ending:
                self.status = Status(ending)
            case other:
                raise ValueError(f"unknown event {other!r}")

    def as_run(self) -> Run:
        pending = sorted(self.pending.values(), key=lambda question: path_order(question.path))
        return Run(self.id, self.workflow, self.status, self.output, self.error, pending)


def path_order(path: str) -> list[str]:
    """Puts `rows@2` before `rows@10`."""
    return [part.zfill(12) if part.isdecimal() else part for part in re.split(r"[/@#]", path)]
