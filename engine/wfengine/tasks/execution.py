"""Runs a task in its session until it ends or pauses."""

import asyncio
from dataclasses import asdict, replace
from typing import Any

# First, since it says what to install if pydantic-ai is missing.
import wfengine.agents  # noqa: F401

# isort: split
from pydantic import ValidationError
from pydantic_ai import ModelMessagesTypeAdapter
from pydantic_ai.models import Model

from wfengine.agents.api_keys import api_keys_of, without_keys
from wfengine.agents.models import agent_failure, resolve_model
from wfengine.agents.toolbox import as_tools
from wfengine.agents.turn import AgentConfig, Decision, PendingCalls, Turn
from wfengine.errors import Refused
from wfengine.running.failures import is_being_cancelled
from wfengine.running.port import StoreFailed
from wfengine.running.signatures import agent_output
from wfengine.running.state import Entry
from wfengine.running.task_results import Gate, TaskResult, TaskStatus
from wfengine.running.values import SchemaMismatch, fingerprint
from wfengine.store.approvals import ApprovedCalls
from wfengine.store.conversations import Conversation
from wfengine.store.folders import Folder
from wfengine.store.log import Log
from wfengine.tasks.sessions import Session, Sessions
from wfengine.tasks.task import Task

_PLAN_FIRST = "Do not do the task yet. Look into it as far as you need, then answer with your plan."
_CARRY_OUT = "The plan is approved. Carry it out."
_UNKNOWN_TOKEN = "no checkpoint has this token: it is unknown, or has been used"


async def run_task(sessions: Sessions, task: Task, default_model: Any, deps: Any) -> TaskResult:
    model, terms = resolve_model(task.model or default_model, "the task"), _terms(task)
    folder = sessions.folders.create()
    created = {"event": "created", "session": folder.id, **terms}
    with folder.writing() as log:
        execution = _Execution(task, model, deps, folder, log, Session(created))
        execution.keep(created)
        try:
            if task.review == "plan":
                return await execution.go_on(f"{task.prompt}\n\n{_PLAN_FIRST}", is_planning=True)
            return await execution.go_on(task.prompt)
        except asyncio.CancelledError:
            folder.remove()  # Nobody has learnt its id, so nobody else could release it.
            raise


async def resume_task(
    sessions: Sessions,
    task: Task,
    token: str,
    approve: bool,
    reason: str,
    default_model: Any,
    deps: Any,
) -> TaskResult:
    if not isinstance(approve, bool):
        raise Refused(f"approve must be True or False, not {approve!r}")
    if not isinstance(reason, str):
        raise Refused(f"reason must be text, not {reason!r}")
    if (folder := sessions.folder_for(token)) is None:
        raise Refused(_UNKNOWN_TOKEN)
    with folder.writing() as log:
        session = log.load(Session)
        if (gate := session.gate_for(token)) is None:
            raise Refused(_UNKNOWN_TOKEN)
        task = _as_checkpointed(task, session.created)
        model = resolve_model(task.model or default_model, "the task")
        execution = _Execution(task, model, deps, folder, log, session)
        if approve or gate.kind == "approval":
            execution.require_history()
        execution.keep({"event": "decided", "approve": approve, "reason": reason})
        if not approve and gate.kind != "approval":
            return execution.fail("review.rejected", f"the review was rejected. {reason}".strip())
        if gate.kind == "plan":
            return await execution.go_on(f"{_CARRY_OUT} {reason}".strip())
        approved = ApprovedCalls(folder.path, str(session.length))
        return await execution.go_on(Decision(gate.tool_calls, approve, reason, approved))


def _terms(task: Task) -> Entry:
    """What a checkpoint holds of its task, and what it can recognise the rest by."""
    try:
        output = fingerprint(agent_output(task.output).json_schema())
        tools = {
            tool.name: fingerprint(tool.function_schema.json_schema)
            for tool in as_tools(task.tools)
        }
    except (SchemaMismatch, AttributeError, TypeError, RuntimeError) as error:
        raise Refused(f"the task's tools or output cannot be used: {error}") from None
    policy = {"approval": task.approval, "review": task.review, "read_only": task.read_only}
    model = task.model if isinstance(task.model, str) else None
    return {
        "prompt": task.prompt,
        "policy": policy,
        "model": model,
        "tools": tools,
        "output": output,
    }


def _as_checkpointed(task: Task, created: Entry) -> Task:
    """The prompt is not compared: an orchestrator may have added to it."""
    terms = _terms(task)
    if differing := {name for name, _ in terms["tools"].items() ^ created["tools"].items()}:
        raise Refused(
            "the task does not match its checkpoint:"
            f" these tools are missing, new or changed: {', '.join(sorted(differing))}"
        )
    if terms["output"] != created["output"]:
        raise Refused(
            "the task does not match its checkpoint, which was made for another output type"
        )
    # An orchestrator may have chosen the model too; only an object cannot be stored.
    model = task.model if isinstance(task.model, Model) else created["model"] or task.model
    return replace(task, prompt=created["prompt"], model=model, **created["policy"])


class _Execution:
    def __init__(
        self, task: Task, model: Model, deps: Any, folder: Folder, log: Log, session: Session
    ) -> None:
        self._task = task
        self._model = model
        self._deps = deps
        self._conversation = Conversation(folder.path, "@main", session.length)
        self._log = log
        self._session = session

    def keep(self, entry: Entry) -> None:
        try:
            self._log.append(entry)
            self._log.sync_now()
        except StoreFailed as failure:
            raise Refused(str(failure)) from None

    def require_history(self) -> None:
        """A token spent on a conversation that cannot go on would lose the pause."""
        try:
            ModelMessagesTypeAdapter.validate_json(b"[%b]" % b",".join(self._conversation.read()))
        except (OSError, ValidationError) as error:
            raise Refused(
                f"the conversation of session {self._session.id} cannot be read: {error}"
            ) from None

    async def go_on(self, opening: str | Decision, *, is_planning: bool = False) -> TaskResult:
        turn = Turn(self._config(is_planning), self._conversation)
        try:
            output = await turn.take(opening)
        except StoreFailed as store_failure:
            raise Refused(str(store_failure)) from None
        except Exception as error:
            if is_being_cancelled():
                raise asyncio.CancelledError from error
            failure = agent_failure(error, "the task", self._model)
            return self.fail(failure.code, failure.message, usage=turn.usage)
        progress = {"length": self._conversation.length, "usage": turn.usage}
        if isinstance(output, PendingCalls):
            return self._pause(
                Gate("dry_run" if self._task.review == "dry_run" else "approval", output.calls),
                progress,
            )
        if is_planning:
            return self._pause(Gate("plan", plan=output), progress)
        self.keep({"event": "completed", **progress})
        return TaskResult(TaskStatus.COMPLETED, output, session_id=self._session.id)

    def fail(self, code: str, message: str, **details: Any) -> TaskResult:
        self.keep({"event": "failed", "code": code, "message": message, **details})
        return TaskResult(TaskStatus.FAILED, None, code, self._session.id, error_message=message)

    def _pause(self, gate: Gate, progress: Entry) -> TaskResult:
        shown = without_keys(api_keys_of(self._model), asdict(gate))
        paused = {"event": "paused", "token": self._session.new_token(), **shown, **progress}
        self.keep(paused)
        self._session.apply(paused)
        assert self._session.checkpoint
        return self._session.checkpoint

    def _config(self, is_planning: bool) -> AgentConfig:
        task = self._task
        if is_planning:
            approval = "allow" if task.approval == "allow" else "deny"
            return AgentConfig(
                self._model, as_tools(task.tools, read_only=True), None, approval, self._deps
            )
        is_dry = task.review == "dry_run"
        tools = as_tools(task.tools, read_only=task.read_only, hold_changes=is_dry)
        return AgentConfig(
            self._model, tools, task.output, "durable" if is_dry else task.approval, self._deps
        )
