"""One attempt at an agent step."""

import asyncio
import functools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wfengine.agents.api_keys import api_keys_of, without_keys
from wfengine.agents.decisions import PendingCalls
from wfengine.agents.models import agent_failure, resolve_model
from wfengine.agents.turn import AgentConfig, Answer, Questions, Turn
from wfengine.running.callbacks import result_of
from wfengine.running.cursors import ConversationCursor
from wfengine.running.failures import failure_from, is_being_cancelled
from wfengine.running.gates import ToolCall, answers_as_prompt, approval_question, open_questions
from wfengine.running.port import Failed, Finished, Job, Outcome, Paused, StoreFailed
from wfengine.running.scopes import RunContext, nearest_model
from wfengine.running.signatures import signature_of
from wfengine.running.values import SchemaMismatch
from wfengine.shape import AgentStep, quoted
from wfengine.store.approvals import CallRecords
from wfengine.store.conversations import Conversation


async def attempt(job: Job, default_model: Any, folder: Path) -> Outcome:
    step, cursor = job.step, job.cursor
    assert isinstance(step, AgentStep) and cursor
    name = f"step {quoted(step.name)}"
    try:
        opening = _opening(step, job.ctx, cursor, folder)
    except Exception as error:
        failure = failure_from(error, "callback.failed", f"the prompt of {name}")
        return failure._replace(may_retry=False)
    try:
        config = _config(step, job.ctx, cursor, default_model)
    except Exception as error:
        return agent_failure(error, name, None)

    conversation = Conversation(folder, cursor.key, cursor.length)
    keys = api_keys_of(config.model)
    turn = Turn(
        config,
        conversation,
        f"{job.ctx.run_id} {job.ctx.path} {cursor.length}",
        functools.partial(_report_tool_use, job.ctx, keys),
    )
    started = time.monotonic()
    deadline = asyncio.timeout(step.timeout and step.timeout - cursor.spent["seconds"])
    try:
        async with deadline:
            output = await turn.take(opening, deadline)
    except StoreFailed:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if is_being_cancelled():
            raise asyncio.CancelledError from error
        if deadline.expired():
            failure = Failed("step.timeout", f"{name} took longer than {step.timeout:g} s")
        else:
            failure = agent_failure(error, name, config.model)
        if failure.may_retry and job.may_be_retried:
            await turn.threads.all_ended()  # A retry must not overlap a tool that still runs.
        return failure._replace(details={**failure.details, "usage": turn.usage})

    usage = turn.usage
    details = {"usage": usage, "conversation": {"key": cursor.key, "length": conversation.length}}
    if isinstance(output, Questions | PendingCalls):
        spent = {
            "tokens": cursor.spent["tokens"] + usage["input_tokens"] + usage["output_tokens"],
            "seconds": round(cursor.spent["seconds"] + time.monotonic() - started, 3),
        }
        question = {**without_keys(keys, _question(output)), **details, "spent": spent}
        if step.expires_after is not None:
            question["expires_after"] = step.expires_after
        return Paused(question)
    try:
        return Finished(without_keys(keys, signature_of(step).output.store(output)), details)
    except SchemaMismatch as mismatch:
        message = without_keys(keys, f"the output of {name} was not kept: {mismatch}")
        return Failed("output.invalid", message, details={"usage": usage})


def _report_tool_use(ctx: RunContext, keys: Sequence[str], event: dict[str, Any]) -> None:
    if ctx.report:
        ctx.report(without_keys(keys, {**event, "path": ctx.path}))


def _config(
    step: AgentStep[Any], ctx: RunContext, cursor: ConversationCursor, default_model: Any
) -> AgentConfig:
    model = step.model or nearest_model(ctx) or default_model
    return AgentConfig(
        model=resolve_model(model, f"step {quoted(step.name)}"),
        tools=step.tools,
        output=step.output,
        approval=step.approval,
        deps=ctx.deps,
        instructions=step.instructions,
        asks=step.asks,
        tokens_left=step.max_tokens and step.max_tokens - cursor.spent["tokens"],
        max_output_repairs=step.max_output_repairs,
    )


def _question(pause: Questions | PendingCalls) -> dict[str, Any]:
    if isinstance(pause, PendingCalls):
        question = approval_question(pause.calls, pause.signatures)
        return {**question, "violation": pause.violation} if pause.violation else question
    return open_questions(pause.questions)


def _opening(
    step: AgentStep[Any], ctx: RunContext, cursor: ConversationCursor, folder: Path
) -> str | Answer:
    if cursor.asked is None:
        prompt: object = result_of(step.prompt, ctx) if callable(step.prompt) else step.prompt
        if not isinstance(prompt, str):
            raise TypeError(f"a prompt must be text, not {type(prompt).__name__}")
        return prompt
    if cursor.asked["kind"] == "questions":
        return answers_as_prompt(cursor.asked["schema"], cursor.answer)
    calls = [ToolCall(**call) for call in cursor.asked["calls"]]
    records = CallRecords(folder, f"{cursor.asked['path']} {cursor.length}")
    return Answer(PendingCalls(calls, cursor.asked.get("signatures", {})), cursor.answer, records)
