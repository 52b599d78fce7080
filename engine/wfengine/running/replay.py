"""Checks a workflow against a run's log, and answers against its questions, changing nothing."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

from wfengine.errors import Refused
from wfengine.running.gates import answer_schema
from wfengine.running.interpreter import NO_KEY, Unfinished, interpret, key_of
from wfengine.running.port import Failed
from wfengine.running.runs import Status
from wfengine.running.scopes import RunContext, RunInfo
from wfengine.running.signatures import signature_of
from wfengine.running.state import Entry, Json, RunState
from wfengine.running.values import Schema, SchemaMismatch, schema_of
from wfengine.shape import AnyStep, CommittedWorkflow, quoted


class Replayed(NamedTuple):
    info: RunInfo
    output: Any
    """If the log holds all that the workflow needs."""
    answers: list[Entry]
    """The events that accept or reject each answer."""


def input_schema(flow: CommittedWorkflow) -> Schema:
    return schema_of(Any if flow.input is None else flow.input)


def stored_input(flow: CommittedWorkflow, input: Any) -> Json:
    """Raises `Refused` for what cannot start a run."""
    _require_committed(flow)
    try:
        return input_schema(flow).store(input)
    except SchemaMismatch as mismatch:
        raise Refused(f"workflow {quoted(flow.name)} cannot take this input: {mismatch}") from None


async def verify_replay(
    flow: CommittedWorkflow, state: RunState, answers: Mapping[str, Any], deps: Any
) -> Replayed:
    """Raises `Refused` if the run cannot go on with this workflow and these answers."""
    _require_committed(flow)
    handler = _Replay(state)
    if flow.name != state.workflow:
        handler.refuse(f"it is a run of {quoted(state.workflow)}, not of {quoted(flow.name)}")
    if not isinstance(answers, Mapping):
        handler.refuse(
            "answers must be a dict from each question's path to its answer,"
            f" not {type(answers).__name__}"
        )
    for path in answers:
        if path not in state.pending:
            reason = (
                "has its answer already" if path in state.outputs else "is not a pending question"
            )
            waiting = ", ".join(quoted(each.path) for each in state.as_run().pending[:5]) or "none"
            handler.refuse(f"{quoted(path)} {reason} (pending: {waiting})")
    try:
        info = RunInfo(state.id, input_schema(flow).restore(state.input), deps)
    except SchemaMismatch as mismatch:
        handler.refuse(f"its input no longer fits the workflow's schema: {mismatch}")
    try:
        output = await interpret(flow, info, handler)
    except Unfinished:
        if state.status is Status.COMPLETED:
            handler.refuse("it has completed, and the workflow has changed since")
        output = None
    handler.require_all_reached()
    return Replayed(info, output, [handler.judge(path, answer) for path, answer in answers.items()])


def _require_committed(flow: object) -> None:
    if not isinstance(flow, CommittedWorkflow):
        hint = ": call .commit() on it" if hasattr(flow, "commit") else ""
        raise Refused(f"only a committed workflow can be run, not {quoted(flow)}{hint}")


class _Replay:
    """Goes as far as the log does."""

    is_draining = False

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._reached: set[str] = set()
        self._asking: dict[str, AnyStep[Any]] = {}
        self._failure: Failed | None = None

    async def step(self, step: AnyStep[Any], ctx: RunContext) -> Any:
        state, path = self._state, ctx.path
        if path in state.decisions:
            key = key_of(self, step, ctx)
            self.decide(path, {"key": None if key is NO_KEY else key})
        self._reached.add(path)
        if path in state.given_up:
            return None
        if path not in state.outputs:
            if path in state.pending:
                self._asking[path] = step
            raise Unfinished
        try:
            return signature_of(step).output.restore(state.outputs[path])
        except SchemaMismatch as mismatch:
            self.refuse(
                f"the recorded output of {quoted(path)} no longer fits its schema: {mismatch}"
            )

    def decide(self, path: str, decision: Json) -> None:
        recorded = self._state.decisions.get(path, decision)
        if recorded != decision:
            before, now = _in_words(recorded), _in_words(decision)
            self.refuse(f"{quoted(path)} decided {before}, but now decides {now}")

    def fail(self, path: str, failure: Failed) -> NoReturn:
        self._failure = self._failure or failure
        raise Unfinished

    def width_of(self, concurrency: int, count: int) -> int:
        return concurrency

    def require_all_reached(self) -> None:
        state = self._state
        for path in (*state.outputs, *sorted(state.given_up), *state.pending):
            if path not in self._reached:
                cause = (
                    self._failure.message if self._failure else "a step was added, moved or removed"
                )
                self.refuse(
                    f"the workflow no longer leads to {quoted(path)}, which is in the log: {cause}"
                )

    def judge(self, path: str, answer: Any) -> Entry:
        defaults = self._state.defaults[path]
        try:
            question = self._state.pending[path]
            if question.kind == "questionnaire":
                schema = signature_of(self._asking[path]).output
            else:
                schema = answer_schema(question.kind, question.schema)
            stored = schema.store_answer(
                {**defaults, **answer} if isinstance(answer, Mapping) else answer
            )
        except SchemaMismatch as mismatch:
            return {"event": "rejected", "path": path, "violation": str(mismatch)}
        return {"event": "answered", "path": path, "answer": stored}

    def refuse(self, reason: str) -> NoReturn:
        raise Refused(f"run {self._state.id} cannot be resumed: {reason}")


def _in_words(decision: Json) -> str:
    match decision:
        case {"items": count, "digest": digest}:
            return f"on {count} items (digest {digest[:8]})"
        case {"arms": arms}:
            return f"on {', '.join(map(quoted, arms)) or 'no arm'}"
        case {"key": key}:
            return f"on the resume key {quoted(key)}"
        case {"again": again}:
            return "to go round again" if again else "to stop"
    return str(decision)
