"""One attempt at an agent step."""

import asyncio
import time
from pathlib import Path
from typing import Any

from wfengine.agents.models import agent_failure, resolve_model
from wfengine.agents.toolbox import as_tools
from wfengine.agents.turn import Brief, Decision, Held, Questions, Turn
from wfengine.running.failures import failure_from, is_being_cancelled
from wfengine.running.gates import ToolCall, answers_as_prompt, approval_question, open_questions
from wfengine.running.port import Failed, Finished, Job, Outcome, Paused
from wfengine.running.scopes import RunContext, nearest_model
from wfengine.running.signatures import signature_of
from wfengine.running.sittings import Sitting
from wfengine.running.values import Misfit
from wfengine.shape import AgentStep, quoted
from wfengine.store.approvals import ApprovedCalls
from wfengine.store.conversations import Conversation


async def attempt(job: Job, default_model: Any, folder: Path) -> Outcome:
    step, sitting = job.step, job.sitting
    assert isinstance(step, AgentStep) and sitting
    name = f"step {quoted(step.name)}"
    model = step.model or nearest_model(job.ctx) or default_model
    try:
        opening = _opening(step, job.ctx, sitting, folder)
    except Exception as error:
        return failure_from(error, "callback.failed", f"the prompt of {name}")._replace(
            may_retry=False
        )
    conversation = Conversation(folder, sitting.key, sitting.length)
    turn = resolved = None
    started = time.monotonic()
    deadline = asyncio.timeout(step.timeout and step.timeout - sitting.spent["seconds"])
    try:
        resolved = resolve_model(model, name)
        brief = Brief(
            resolved,
            as_tools(step.tools),
            step.output,
            step.approval,
            job.ctx.deps,
            step.instructions,
            step.asks,
            step.max_tokens and step.max_tokens - sitting.spent["tokens"],
            step.max_output_repairs,
        )
        turn = Turn(brief, conversation)
        async with deadline:
            output = await turn.take(opening)
    except (Exception, SystemExit) as error:
        if is_being_cancelled():
            raise asyncio.CancelledError from error
        if deadline.expired():
            failure = Failed("step.timeout", f"{name} took longer than {step.timeout:g} s")
        else:
            failure = agent_failure(error, name, resolved)
        return failure._replace(details={"usage": turn.usage} if turn else {})

    details = {
        "usage": turn.usage,
        "conversation": {"key": sitting.key, "length": conversation.length},
    }
    if isinstance(output, Questions | Held):
        spent = {
            "tokens": sitting.spent["tokens"]
            + turn.usage["input_tokens"]
            + turn.usage["output_tokens"],
            "seconds": round(sitting.spent["seconds"] + time.monotonic() - started, 3),
        }
        question = (
            approval_question(output.calls)
            if isinstance(output, Held)
            else open_questions(output.questions)
        )
        return Paused({**question, **details, "spent": spent})
    try:
        return Finished(signature_of(step).output.store(output), details)
    except Misfit as misfit:
        message = f"the output of {name} was not kept: {misfit}"
        return Failed("output.invalid", message, details={"usage": turn.usage})


def _opening(
    step: AgentStep[Any], ctx: RunContext, sitting: Sitting, folder: Path
) -> str | Decision:
    if sitting.asked is None:
        prompt: object = step.prompt(ctx) if callable(step.prompt) else step.prompt
        if not isinstance(prompt, str):
            raise TypeError(f"a prompt must be text, not {type(prompt).__name__}")
        return prompt
    if sitting.asked["kind"] == "questions":
        return answers_as_prompt(sitting.asked["schema"], sitting.answer)
    calls = [ToolCall(**call) for call in sitting.asked["calls"]]
    approved = ApprovedCalls(folder, f"{sitting.asked['path']} {sitting.length}")
    return Decision(calls, sitting.answer["approve"], sitting.answer["reason"], approved)
