"""The entries of a run's log. `docs/engine/store.md` describes them for readers of the files."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

Json: TypeAlias = Any
QuestionKind: TypeAlias = Literal["questionnaire", "questions", "approval"]


class _Timed(TypedDict):
    at: NotRequired[float]
    """Unix time. The back end adds it to an entry that comes without."""


class _AtPath(_Timed):
    path: str


class Created(_Timed):
    event: Literal["created"]
    run: str
    workflow: str
    input: Json
    nonce: NotRequired[str]
    """Keeps the ids of its questions apart from those of a deleted run that had its id."""
    version: NotRequired[str]
    launch: NotRequired[Json]


class Started(_AtPath):
    event: Literal["started"]
    attempt: int


class StepFinished(_AtPath):
    event: Literal["finished"]
    output: Json
    usage: NotRequired[dict[str, int]]
    conversation: NotRequired[dict[str, Json]]


class StepFailed(_AtPath):
    event: Literal["failed"]
    code: str
    message: str
    traceback: str | None
    usage: NotRequired[dict[str, int]]
    retry_after: NotRequired[float]
    checkpoint_token: NotRequired[str]
    other_tokens: NotRequired[list[str]]


class GaveUp(_AtPath):
    event: Literal["gave_up"]


class Decided(_AtPath):
    event: Literal["decided"]
    decision: Json


class Asked(_AtPath):
    """It replaces any earlier asking at its path, and that one's answer."""

    event: Literal["asked"]
    kind: QuestionKind
    text: str
    schema: dict[str, Json]
    id: NotRequired[str]
    violation: NotRequired[str]
    expires_after: NotRequired[float]
    # Of a questionnaire:
    on_expiry: NotRequired[Json]
    defaults: NotRequired[dict[str, Json]]
    basis: NotRequired[str]
    undecided: NotRequired[list[str]]
    # Of an agent:
    usage: NotRequired[dict[str, int]]
    conversation: NotRequired[dict[str, Json]]
    spent: NotRequired[dict[str, float]]
    calls: NotRequired[list[dict[str, Json]]]
    signatures: NotRequired[dict[str, str]]


class Rejected(_AtPath):
    event: Literal["rejected"]
    violation: str
    id: NotRequired[str]
    by: NotRequired[str]


class Answered(_AtPath):
    event: Literal["answered"]
    answer: Json
    id: NotRequired[str]
    by: NotRequired[str]
    shown: NotRequired[str]
    """The text of the question."""


class Expired(_AtPath):
    event: Literal["expired"]
    id: str
    answer: NotRequired[Json]
    """Without one, the step fails."""


class Emitted(_AtPath):
    event: Literal["emitted"]
    name: str
    data: Json


class ToolCalled(_AtPath):
    event: Literal["tool_called"]
    id: str
    name: str
    arguments: Json


class ToolReturned(_AtPath):
    event: Literal["tool_returned"]
    id: str
    name: str
    error: NotRequired[str]


Report: TypeAlias = Emitted | ToolCalled | ToolReturned
"""What a step tells while it runs. It changes nothing in the run's state."""


class Recovered(_Timed):
    """The run is taken up after the process that was serving it died."""

    event: Literal["recovered"]


class Resumed(_Timed):
    event: Literal["resumed"]
    request: NotRequired[str]
    """On Temporal, by which a sender knows that its resume was the one taken."""


class Stopped(_Timed):
    event: Literal["blocked", "cancelled"]


class Crashed(_Timed):
    event: Literal["crashed"]
    error: dict[str, Json]


class Completed(_Timed):
    event: Literal["completed"]
    output: Json


RunEntry: TypeAlias = (
    Created
    | Started
    | StepFinished
    | StepFailed
    | GaveUp
    | Decided
    | Asked
    | Rejected
    | Answered
    | Expired
    | Report
    | Recovered
    | Resumed
    | Stopped
    | Crashed
    | Completed
)
