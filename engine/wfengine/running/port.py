"""All that the interpreter needs from the world. A back end implements `Port`."""

from collections.abc import Awaitable, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

from wfengine.running.cursors import ConversationCursor
from wfengine.running.entries import Asked, Json, RunEntry, StepFinished
from wfengine.running.scopes import RunContext
from wfengine.shape import AnyStep


class Job(NamedTuple):
    """One attempt at a step."""

    step: AnyStep[Any]
    ctx: RunContext
    may_be_retried: bool
    cursor: ConversationCursor | None = None
    """For an agent step."""


class Finished(NamedTuple):
    output: Json
    details: Mapping[str, Json] = {}
    """More for the event, such as an agent's usage."""

    def entry(self, path: str) -> StepFinished:
        entry = {"event": "finished", "path": path, "output": self.output, **self.details}
        return cast(StepFinished, entry)


class Paused(NamedTuple):
    question: Mapping[str, Json]

    def entry(self, path: str) -> Asked:
        return cast(Asked, {"event": "asked", "path": path, **self.question})


class Failed(NamedTuple):
    code: str
    message: str
    may_retry: bool = True
    traceback: str | None = None
    details: Mapping[str, Json] = {}
    checkpoint_token: str | None = None
    """Of a task's pause that the step took for a result. Not even `optional` passes over that."""


Outcome: TypeAlias = Finished | Paused | Failed

DEFINITION_CHANGED = "definition.changed"
STORE_FAILED = "store.failed"
TOO_LARGE = "output.too_large"
QUESTION_EXPIRED = "question.expired"
WORKER_LOST = "worker.lost"
BACK_END_CODES = (DEFINITION_CHANGED, STORE_FAILED, TOO_LARGE)
"""The step is not at fault in these, so `optional` does not pass over them."""


class StoreFailed(Exception):
    """An event could not be kept. Nothing more may be recorded, and the run stays resumable."""


class Overtaken(Exception):
    """Another process has appended to the log, so what was decided on it may no longer hold."""


class Port(Protocol):
    def record(self, entry: RunEntry) -> None:
        """Appends an event to the run's log. For `blocked`, it may raise `Overtaken` instead."""

    def now(self) -> float:
        """Unix time, as the log keeps it."""

    def sync(self) -> Awaitable[None]:
        """Returns once all that was recorded is durable."""

    def attempt(self, job: Job) -> Awaitable[Outcome]:
        """Runs a step once."""

    def stands_in_for(self, job: Job) -> bool:
        """Whether a stub takes the step's place, in which case even a questionnaire is run."""
