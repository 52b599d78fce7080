"""A run's state, which is derived from its events and from nothing else."""

from collections import Counter
from typing import TypeAlias

from wfengine.running.cursors import ConversationCursors
from wfengine.running.entries import Asked, Created, RunEntry
from wfengine.running.entries import Json as Json
from wfengine.running.questions import Questions
from wfengine.running.runs import Run, RunError, Status

Entry: TypeAlias = dict[str, Json]
"""A line of any log, a run's or a task's, as it is read."""


class RunState:
    def __init__(self, created: Created) -> None:
        self.created = created
        self.id = created["run"]
        self.workflow = created["workflow"]
        self.input = created["input"]
        self.version = created.get("version")
        self.updated_at = created.get("at", 0.0)
        self.status = Status.IN_PROGRESS
        self.output: Json = None
        self.error: RunError | None = None
        self.outputs: dict[str, Json] = {}
        """Of the steps that have finished, by path."""
        self.given_up: set[str] = set()
        """The optional steps that failed for good."""
        self.failures: Counter[str] = Counter()
        """How many attempts at each path have failed since the run was started or resumed."""
        self.expired: set[str] = set()
        """The steps that have yet to fail because their questions expired."""
        self.recoveries = 0
        """How often the run has lost its process since it last got any further."""
        self.decisions: dict[str, Json] = {}
        self.questions = Questions(self.id, created.get("nonce", ""))
        self.cursors = ConversationCursors()
        self.checkpoint_tokens: list[str] = []
        """Of tasks that paused inside a step."""

    def apply(self, entry: RunEntry) -> None:
        """Raises LookupError, TypeError or ValueError for an entry that makes no sense here."""
        self.updated_at = entry.get("at", self.updated_at)
        match entry["event"]:
            case "started" | "emitted" | "tool_called" | "tool_returned":
                pass
            case "finished":
                self.recoveries = 0
                self.outputs[entry["path"]] = entry["output"]
                self.questions.close(entry["path"], "is no longer asked")
                self.cursors.end(entry["path"], entry.get("conversation"))
            case "failed":
                self.failures[entry["path"]] += 1
                self.expired.discard(entry["path"])
                tokens = [entry.get("checkpoint_token"), *entry.get("other_tokens", ())]
                self.checkpoint_tokens += filter(None, tokens)
            case "gave_up":
                self.given_up.add(entry["path"])
                self.questions.close(entry["path"], "is no longer asked")
                self.cursors.end(entry["path"], None)
            case "decided":
                self.decisions[entry["path"]] = entry["decision"]
                if "key" in entry["decision"]:
                    self.cursors.hold(entry["path"], entry["decision"]["key"])
            case "asked":
                self._ask(entry)
            case "rejected":
                self.questions.reject(entry["path"], entry["violation"])
            case "answered":
                self._answer(entry["path"], entry["answer"])
                self.questions.close(entry["path"], "has its answer already")
            case "expired":
                if "answer" in entry:
                    self._answer(entry["path"], entry["answer"])
                else:
                    self.expired.add(entry["path"])
                self.questions.close(entry["path"], "has expired")
            case "recovered":
                self.recoveries += 1
            case "resumed":
                self.status, self.error = Status.IN_PROGRESS, None
                self.failures.clear()
                self.recoveries = 0
                self.questions.revive(entry.get("at", 0.0))
            case "completed":
                self.status, self.output = Status.COMPLETED, entry["output"]
            case "crashed":
                self.status, self.error = Status.CRASHED, RunError(**entry["error"])
            case "blocked":
                self.status = Status.BLOCKED
            case "cancelled":
                self.status = Status.CANCELLED
                self.questions.withdraw()
            case other:
                raise ValueError(f"unknown event {other!r}")

    def as_run(self, *, is_live: bool = False) -> Run:
        return Run(
            self.id,
            self.workflow,
            self.status,
            self.output,
            self.error,
            self.questions.in_order(),
            input=self.input,
            version=self.version,
            created_at=self.created.get("at", 0.0),
            updated_at=self.updated_at,
            is_live=is_live,
        )

    def due_at(self) -> float | None:
        """From when the run can go on without a person, if it ever can."""
        if self.status is Status.BLOCKED:
            return min(self.questions.deadlines.values(), default=None)
        return self.updated_at if self.status is Status.IN_PROGRESS else None

    def _answer(self, path: str, answer: Json) -> None:
        if self.questions.pending[path].kind == "questionnaire":
            self.outputs[path] = answer
        else:
            self.cursors.answer(path, answer)

    def _ask(self, asked: Asked) -> None:
        self.questions.ask(asked)
        self.outputs.pop(asked["path"], None)
        for path in asked.get("undecided", ()):
            del self.decisions[path]
            self.cursors.end(path, None)
        if asked["kind"] != "questionnaire":
            self.cursors.pause(dict(asked))
