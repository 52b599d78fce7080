"""Finds the model, and turns what goes wrong with it into a failure that is safe to store."""

from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.fallback import ResponseRejected

from wfengine.agents.api_keys import api_keys_of
from wfengine.errors import Refused
from wfengine.running.failures import failure_from
from wfengine.running.port import Failed
from wfengine.shape import quoted

LONGEST_RETRY_AFTER = 300
"""In seconds. A run is better stopped, and resumed later, than held for longer."""

# The first that fits decides: its code, and whether another attempt could go better.
_FAILURES: tuple[tuple[type[Exception], str, bool], ...] = (
    (exceptions.UsageLimitExceeded, "agent.budget", False),
    (exceptions.ModelRequestRejectedError, "agent.provider", False),
    (exceptions.ModelQuotaExceededError, "agent.provider", False),
    (exceptions.ModelAPIError, "agent.provider", True),
    (exceptions.UnexpectedModelBehavior, "agent.output", True),
    (ResponseRejected, "agent.output", True),
    (exceptions.UserError, "agent.setup", False),
    (Refused, "agent.setup", False),
)


def resolve_model(model: Any, user: str) -> Model:
    """Raises `Refused` if there is none, or its provider lacks a key or a package."""
    if model is None:
        raise Refused(f"{user} has no model: give one to it, to its workflow or to the runner")
    if not isinstance(model, str | Model):
        raise Refused(
            f"the model of {user} must be a pydantic-ai model or its name, not {quoted(model)}"
        )
    try:
        return infer_model(model)
    except Exception as error:  # Each provider's SDK has an error of its own for a missing key.
        raise Refused(f"{user} cannot use the model {quoted(model)}: {error}") from None


def agent_failure(error: BaseException, user: str, model: Model | None) -> Failed:
    """With several causes, another attempt is made as soon as any of them allows one."""
    causes = _causes(error)
    verdicts = [_verdict(each) for each in causes]
    waits = [wait for _, wait in verdicts if wait is not None]
    keys = api_keys_of(model)
    failure = failure_from(error, verdicts[0][0], user, keys)
    if causes != [error]:
        messages = (failure_from(each, "", "one", keys).message for each in causes)
        failure = failure._replace(message=f"every model of {user} failed: {'; '.join(messages)}")
    if not waits:
        return failure._replace(may_retry=False)
    if (wait := min(waits)) > LONGEST_RETRY_AFTER:
        message = f"{failure.message} (the provider asks for a wait of {wait:.0f} s)"
        return failure._replace(message=message, may_retry=False)
    return failure._replace(details={"retry_after": round(wait, 3)} if wait else {})


def _causes(error: BaseException) -> list[BaseException]:
    if isinstance(error, exceptions.FallbackExceptionGroup):
        return [cause for each in error.exceptions for cause in _causes(each)]
    return [error]


def _verdict(error: BaseException) -> tuple[str, float | None]:
    """The code, and the seconds to wait before another attempt if one could go better."""
    code, may_retry = next(
        ((code, may_retry) for kind, code, may_retry in _FAILURES if isinstance(error, kind)),
        ("agent.failed", True),
    )
    wait = error.retry_after if isinstance(error, exceptions.ModelAPIError) else None
    return code, (wait or 0.0) if may_retry else None
