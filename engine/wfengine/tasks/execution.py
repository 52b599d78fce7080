"""Runs a task in its session until it ends or pauses."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

# First, since it says what to install if pydantic-ai is missing.
import wfengine.agents  # noqa: F401

# isort: split
from wfengine.agents.api_keys import api_keys_of, without_keys
from wfengine.agents.decisions import PendingCalls
from wfengine.agents.edits import fault_before_turn
from wfengine.agents.history import History
from wfengine.agents.models import agent_failure, resolve_model
from wfengine.agents.turn import AgentConfig, Answer, Turn
from wfengine.errors import NotFound, Refused, StaleAnswer
from wfengine.running.failures import is_being_cancelled
from wfengine.running.gates import Approval, decided_calls
from wfengine.running.port import STORE_FAILED, StoreFailed
from wfengine.running.signatures import agent_output
from wfengine.running.task_results import Gate, TaskResult, TaskStatus
from wfengine.running.values import SchemaMismatch, schema_of
from wfengine.shape import quoted
from wfengine.store.approvals import CallRecords
from wfengine.store.conversations import Conversation
from wfengine.store.folders import Folder
from wfengine.store.log import Log
from wfengine.tasks.sessions import Entry, Session, Sessions
from wfengine.tasks.task import Task
from wfengine.tasks.terms import as_recorded, require_same_output, terms_of

_PLAN_FIRST = "Do not do the task yet. Look into it as far as you need, then answer with your plan."
_CARRY_OUT = "The plan is approved. Carry it out."
_UNKNOWN_TOKEN = "no checkpoint has this token: it is unknown, or has been used"


async def run_task(
    sessions: Sessions, task: Task, default_model: Any, deps: Any, id: str | None = None
) -> TaskResult:
    terms = terms_of(task) | ({} if id is None else {"id": id})
    if id is None or not sessions.exists(id):
        resolve_model(task.model or default_model, "the task")  # Before anything is made.
    with sessions.writing(id) as (folder, log):
        if folder.has_begun and (session := Session.load_if_begun(log)):
            if result := _outcome_so_far(session, task, terms):
                return result
            task = as_recorded(task, session.created)
            return await _Execution(task, default_model, deps, folder, log, session).go_on()
        created = {"event": "created", "session": folder.id, **terms}
        execution = _Execution(task, default_model, deps, folder, log, Session(created))
        try:
            result = await execution.go_on(created)
        except asyncio.CancelledError:
            if id is None:  # Nobody has learnt its id, so nobody else could release it.
                folder.remove()
            raise
        except Refused:
            folder.remove()
            raise
        if result.error_code == STORE_FAILED and not execution.has_called_tools:
            folder.remove()
            raise Refused(result.error_message)
        return result


async def resume_task(
    sessions: Sessions,
    task: Task,
    token: str,
    answer: Mapping[str, Any],
    default_model: Any,
    deps: Any,
) -> TaskResult:
    decision = _checked(answer)
    if (folder := sessions.folder_for(token)) is None:
        raise NotFound(_UNKNOWN_TOKEN)
    with folder.writing() as log:
        session = log.load(Session)
        if (gate := session.gate_for(token)) is None:
            raise (StaleAnswer if session.has_given(token) else NotFound)(_UNKNOWN_TOKEN)
        if session.decision not in (None, decision):
            raise StaleAnswer(
                "this token has been used, and only the same decision continues its task:"
                f" {json.dumps(session.decision)}"
            )
        task = as_recorded(task, session.created)
        execution = _Execution(task, default_model, deps, folder, log, session)
        if _goes_on(gate, decision):
            execution.require_history(gate)
        if session.decision:
            return await execution.go_on()
        if unknown := decision["calls"].keys() - {call.id for call in gate.tool_calls}:
            raise Refused(f"calls: no waiting call has the id {quoted(min(unknown))}")
        decided = decided_calls(gate.tool_calls, decision)
        edited = [each.call for each in decided if each.approve and each.is_edited]
        if edited and (fault := await fault_before_turn(edited, task.tools, deps)):
            raise Refused(fault)
        return await execution.go_on({"event": "decided", **decision})


def _checked(answer: Mapping[str, Any]) -> Entry:
    if not isinstance(answer["approve"], bool):
        raise Refused(f"approve must be True or False, not {answer['approve']!r}")
    if not isinstance(answer["reason"], str):
        raise Refused(f"reason must be text, not {answer['reason']!r}")
    try:
        return dict(schema_of(Approval).store_answer(answer))
    except SchemaMismatch as mismatch:
        raise Refused(str(mismatch)) from None


def _goes_on(gate: Gate, decision: Entry) -> bool:
    """A review is rejected if nothing of it is approved."""
    if gate.kind == "dry_run":
        return any(each.approve for each in decided_calls(gate.tool_calls, decision))
    return gate.kind == "approval" or bool(decision["approve"])


def _outcome_so_far(session: Session, task: Task, terms: Entry) -> TaskResult | None:
    """Of a task that is run again under its id. None if it was cut short."""
    if terms["id"] != session.created.get("id"):  # 48 bits of their hashes name the folder.
        raise Refused(f"the id {quoted(terms['id'])} collides with that of session {session.id}")
    if any(terms[name] != session.created[name] for name in ("prompt", "policy")):
        raise Refused(
            f"the id {quoted(terms['id'])} belongs to a task with another prompt or policy"
        )
    match session.ending:
        case {"event": "failed", "code": code, "message": message}:
            return TaskResult(TaskStatus.FAILED, None, code, session.id, error_message=message)
        case {"output": stored}:
            require_same_output(terms, session.created)
            try:
                output = agent_output(task.output).restore(stored)
            except SchemaMismatch as mismatch:
                raise Refused(f"the task's stored output no longer fits: {mismatch}") from None
            return TaskResult(TaskStatus.COMPLETED, output, session_id=session.id)
    return session.checkpoint


class _Execution:
    def __init__(
        self, task: Task, default_model: Any, deps: Any, folder: Folder, log: Log, session: Session
    ) -> None:
        self._task = task
        self._model = resolve_model(task.model or default_model, "the task")
        self._deps = deps
        self._folder = folder
        self._conversation = Conversation(folder.path, "@main", session.length)
        self._log = log
        self._session = session
        self.has_called_tools = False

    def require_history(self, gate: Gate) -> None:
        """A token spent on a conversation that cannot go on would lose the pause."""
        try:
            history = History(self._conversation)
            history.require_waiting(gate.tool_calls)
            history.keep_for_next_turn()
        except (OSError, Refused) as error:
            raise Refused(
                f"the conversation of session {self._session.id} cannot be read: {error}"
            ) from None

    async def go_on(self, opening: Entry | None = None) -> TaskResult:
        """Logs `opening`, and takes the turn that follows. `Refused` only if nothing is logged."""
        if opening:
            try:
                self._log.append(opening)
            except StoreFailed as failure:
                raise Refused(str(failure)) from None
            if opening is not self._session.created:
                self._session.apply(opening)
        try:
            self._log.sync_now()
            return await self._next_turn()
        except StoreFailed as failure:
            return self._failed(STORE_FAILED, str(failure))

    async def _next_turn(self) -> TaskResult:
        task, session = self._task, self._session
        gate, decision = session.gate, session.decision
        if gate is None or decision is None:
            if task.review == "plan":
                return await self._take(f"{task.prompt}\n\n{_PLAN_FIRST}", is_planning=True)
            return await self._take(task.prompt)
        reason = decision["reason"]
        if not _goes_on(gate, decision):
            return self._fail("review.rejected", f"the review was rejected. {reason}".strip())
        if gate.kind == "plan":
            return await self._take(f"{_CARRY_OUT} {reason}".strip())
        asked = PendingCalls(gate.tool_calls, session.signatures)
        records = CallRecords(self._folder.path, str(session.length))
        return await self._take(Answer(asked, decision, records))

    async def _take(self, opening: str | Answer, *, is_planning: bool = False) -> TaskResult:
        scope = f"task {self._session.id} {self._session.length}"
        turn = Turn(self._config(is_planning), self._conversation, scope)
        try:
            output = await turn.take(opening)
        except StoreFailed:
            raise
        except Exception as error:
            if is_being_cancelled():
                raise asyncio.CancelledError from error
            failure = agent_failure(error, "the task", self._model)
            return self._fail(failure.code, failure.message, usage=turn.usage)
        finally:
            self.has_called_tools = turn.has_called_tools
        progress: Entry = {"length": self._conversation.length, "usage": turn.usage}
        if isinstance(output, PendingCalls):
            gate = Gate(
                "dry_run" if self._task.review == "dry_run" else "approval",
                output.calls,
                violation=output.violation,
            )
            return self._pause(gate, {**progress, "signatures": output.signatures})
        if is_planning:
            return self._pause(Gate("plan", plan=output), progress)
        if "id" in self._session.created:
            try:
                stored = agent_output(self._task.output).store(output)
            except SchemaMismatch as mismatch:
                message = f"the output of the task was not kept: {mismatch}"
                return self._fail("output.invalid", self._redacted(message), usage=turn.usage)
            progress["output"] = self._redacted(stored)
        self._keep({"event": "completed", **progress})
        return TaskResult(TaskStatus.COMPLETED, output, session_id=self._session.id)

    def _keep(self, entry: Entry) -> None:
        self._log.append(entry)
        self._log.sync_now()
        self._session.apply(entry)

    def _redacted(self, value: Any) -> Any:
        return without_keys(api_keys_of(self._model), value)

    def _fail(self, code: str, message: str, **details: Any) -> TaskResult:
        self._keep({"event": "failed", "code": code, "message": message, **details})
        return self._failed(code, message)

    def _failed(self, code: str, message: str) -> TaskResult:
        return TaskResult(TaskStatus.FAILED, None, code, self._session.id, error_message=message)

    def _pause(self, gate: Gate, progress: Entry) -> TaskResult:
        shown = self._redacted(asdict(gate))
        self._keep({"event": "paused", "token": self._session.new_token(), **shown, **progress})
        assert self._session.checkpoint
        return self._session.checkpoint

    def _config(self, is_planning: bool) -> AgentConfig:
        task = self._task
        config = AgentConfig(self._model, task.tools, task.output, task.approval, self._deps)
        if is_planning:
            approval = "allow" if task.approval == "allow" else "deny"
            return replace(config, output=None, approval=approval, read_only=True)
        if task.review == "dry_run":
            config = replace(config, approval="durable", hold_changes=True)
        return replace(config, read_only=task.read_only)
