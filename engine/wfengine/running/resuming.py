"""Decides what a resume does, for every back end, and changes nothing.

The decision is a list of entries. A back end must append them to the very log that they were
decided on, or not at all: the local store holds the run's lock; Temporal takes the first signal.
"""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, NoReturn, TypeAlias

from wfengine.errors import NotFound, Refused, StaleAnswer
from wfengine.running import questions
from wfengine.running.basis import Digests
from wfengine.running.entries import Answered, Asked, Json, Rejected, Resumed, RunEntry
from wfengine.running.gates import answer_schema, decided_calls
from wfengine.running.port import Failed
from wfengine.running.position import Arrival, Position
from wfengine.running.questionnaires import asking, change_since
from wfengine.running.replay import Replay, refuse_resume, require_committed, verify_replay
from wfengine.running.runs import Run, Status, ToolCall
from wfengine.running.served import require_text
from wfengine.running.signatures import signature_of
from wfengine.running.state import RunState
from wfengine.running.values import SchemaMismatch
from wfengine.shape import AgentStep, CommittedWorkflow, Questionnaire, quoted

EditCheck: TypeAlias = Callable[[AgentStep[Any], Sequence[ToolCall], Any], Awaitable[str | None]]
"""Given a step, its edited calls and `deps`, says what is wrong with the arguments."""

_MOST_NAMED = 5


class Resumption(NamedTuple):
    entries: list[RunEntry]
    """They accept or reject each answer, and ask again whatever has changed."""
    position: Position
    """From where the run goes on, once the entries are in its log."""

    def open(self, state: RunState, resumed: Resumed, at: float) -> list[RunEntry]:
        """Brings the state up to date, and gives the entries with which the log must follow."""
        opening = [resumed, *self.entries]
        for entry in opening:
            entry["at"] = at
            state.apply(entry)
            self.position.note(entry)
        return opening


async def decide_resume(
    flow: CommittedWorkflow,
    state: RunState,
    answers: Mapping[str, Any] | None,
    deps: Any,
    check_edits: EditCheck,
    position: Position | None = None,
    *,
    by: str | None = None,
) -> Resumption | Run:
    """Gives the run itself if it has completed. Raises `Refused` if it cannot go on.

    With the `position` at which this very workflow blocked on this very log, nothing is replayed.
    """
    require_committed(flow)
    at = time.time()
    by_path = _answers_by_path(state, answers, by, at)
    entries: list[RunEntry] = []
    if position:
        waiting = {path: position.waiting[path] for path in by_path}
    else:
        replay = await verify_replay(flow, state, deps)
        if state.status is Status.COMPLETED:
            return replace(state.as_run(), output=replay.output)
        position, waiting = Position(replay.info), replay.waiting
        entries += await outdated_answers(state, replay)
    entries += state.questions.expiries(at)
    in_time = {
        path: each for path, each in waiting.items() if not state.questions.is_overdue(path, at)
    }
    return Resumption(entries + await _verdicts(state, in_time, by_path, check_edits, by), position)


async def decide_answers(
    flow: CommittedWorkflow,
    state: RunState,
    answers: Mapping[str, Any],
    deps: Any,
    check_edits: EditCheck,
    by: str | None = None,
    position: Position | None = None,
) -> list[RunEntry]:
    """The entries that accept or reject each answer, or ask its question again.

    They touch only pending questions, so they can follow later entries if `still_hold` says so.
    """
    require_committed(flow)
    by_path = _answers_by_path(state, answers, by, time.time())
    if not by_path:
        raise Refused(f"no answer was given for run {state.id}")
    for path in by_path:
        if (question_id := state.questions.pending[path].id) in state.questions.closed_ids:
            _refuse_key(state, question_id)  # Only `resume` revives a cancelled run.
    waiting = (position or await verify_replay(flow, state, deps)).waiting
    return await _verdicts(
        state, {path: waiting[path] for path in by_path}, by_path, check_edits, by
    )


def still_hold(state: RunState, entries: Sequence[RunEntry], at: float) -> bool:
    """Whether the questions on which `decide_answers` gave these entries are open as they were."""
    asking = state.questions

    def holds(entry: Any) -> bool:
        question = asking.pending.get(entry["path"])
        if not question or question.id not in asking.open_ids:
            return False
        expected = asking.id_for(entry) if entry["event"] == "asked" else question.id
        return entry["id"] == expected and not asking.is_overdue(question.path, at)

    return all(map(holds, entries))


async def _verdicts(
    state: RunState,
    waiting: Mapping[str, Arrival],
    by_path: Mapping[str, Any],
    check_edits: EditCheck,
    by: str | None,
) -> list[RunEntry]:
    again = _Reasking(state).changed_among(waiting)
    entries: list[RunEntry] = []
    for path, answer in by_path.items():
        if path not in again:
            verdict = await _judge(state, waiting[path], answer, check_edits)
            if by is not None:
                verdict["by"] = by
            entries.append(verdict)
    return [*entries, *again.values()]


def require_not_stale(state: RunState, answers: Mapping[str, Any] | None) -> None:
    """For a run that is busy, so that a second click is not told that a retry may work."""
    for key in answers if isinstance(answers, Mapping) else ():
        if key in state.questions.closed_ids:
            _refuse_key(state, key)


def _answers_by_path(
    state: RunState, answers: Mapping[str, Any] | None, by: object, at: float
) -> dict[str, Any]:
    """Raises `Refused` unless each key is the id or the path of its own pending question."""
    require_text("by", by)
    if not isinstance(answers, Mapping | None):
        kind = type(answers).__name__
        refuse_resume(
            state, f"answers must be a dict from each question's id to its answer, not {kind}"
        )
    by_path: dict[str, Any] = {}
    for key, answer in (answers or {}).items():
        path = state.questions.open_ids.get(key, key)
        if path not in state.questions.pending:
            _refuse_key(state, key)
        if state.questions.is_overdue(path, at):
            question_id = state.questions.pending[path].id
            refuse_resume(state, f"question {question_id} has expired", StaleAnswer)
        if path in by_path:
            refuse_resume(state, f"{quoted(path)} is answered twice, by its id and by its path")
        by_path[path] = answer
    return by_path


async def outdated_answers(state: RunState, replay: Replay) -> list[Asked]:
    """Asks again what has changed between its answer and the first step that would act on it."""
    again = _Reasking(state).changed_among(replay.unused_answers())
    if again and (undecided := await replay.decisions_after(again)):
        next(iter(again.values()))["undecided"] = undecided
    return list(again.values())


def _refuse_key(state: RunState, key: Any) -> NoReturn:
    if reason := state.questions.closed_ids.get(key):
        refuse_resume(state, f"question {key} {reason}", StaleAnswer)
    named = state.questions.in_order()[:_MOST_NAMED]
    waiting = (
        f"(pending: {', '.join(f'{each.id} at {quoted(each.path)}' for each in named) or 'none'})"
    )
    if key in state.outputs or key in state.questions.askings:
        refuse_resume(state, f"{quoted(key)} has its answer already {waiting}", StaleAnswer)
    is_id = isinstance(key, str) and questions.ID.fullmatch(key)
    fault = "is not a question of this run" if is_id else "is not a pending question"
    refuse_resume(state, f"{quoted(key)} {fault} {waiting}", NotFound)


@dataclass
class _Reasking:
    state: RunState

    def changed_among(self, arrivals: Mapping[str, Arrival]) -> dict[str, Asked]:
        """Only questionnaires. An agent's next attempt compares its tools, where they run."""
        again: dict[str, Asked] = {}
        digests: Digests = {}
        for path, (step, ctx) in arrivals.items():
            before = self.state.questions.askings[path]
            if not isinstance(step, Questionnaire) or before["kind"] != "questionnaire":
                continue
            if change := change_since(before, step, ctx, digests):
                asked = again[path] = asking(self, step, ctx, digests)
                asked["id"], asked["violation"] = self.state.questions.id_for(asked), change
        return again

    def fail(self, path: str, failure: Failed) -> NoReturn:
        refuse_resume(self.state, failure.message)


async def _judge(
    state: RunState, arrival: Arrival, answer: Any, check_edits: EditCheck
) -> Answered | Rejected:
    step, ctx = arrival
    path = ctx.path
    asked, question_id = state.questions.askings[path], state.questions.pending[path].id
    is_form = asked["kind"] == "questionnaire"
    if not isinstance(step, Questionnaire if is_form else AgentStep):
        refuse_resume(state, f"{quoted(path)} is no longer the kind of step that asked")
    if isinstance(answer, Mapping):
        answer = {**asked.get("defaults", {}), **answer}
    try:
        schema = (
            signature_of(step).output if is_form else answer_schema(asked["kind"], asked["schema"])
        )
        stored = schema.store_answer(answer)
        if isinstance(step, AgentStep) and asked["kind"] == "approval":
            edited = _edited_calls(asked, stored)
            if edited and (fault := await check_edits(step, edited, ctx.deps)):
                raise SchemaMismatch(fault)
    except SchemaMismatch as mismatch:
        return {"event": "rejected", "path": path, "id": question_id, "violation": str(mismatch)}
    return {
        "event": "answered",
        "path": path,
        "id": question_id,
        "answer": stored,
        "shown": asked["text"],
    }


def _edited_calls(asked: Asked, approval: Json) -> list[ToolCall]:
    calls = [ToolCall(**call) for call in asked["calls"]]
    if unknown := approval["calls"].keys() - {call.id for call in calls}:
        raise SchemaMismatch(f"calls: no waiting call has the id {quoted(min(unknown))}")
    return [each.call for each in decided_calls(calls, approval) if each.approve and each.is_edited]
