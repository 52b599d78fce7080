"""Finds the model, and turns what goes wrong with it into a failure that is safe to store."""

from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.models import Model, infer_model

from wfengine.agents.api_keys import api_keys_of
from wfengine.errors import Refused
from wfengine.running.failures import failure_from
from wfengine.running.port import Failed
from wfengine.shape import quoted

# The first that fits decides: its code, and whether another attempt could go better.
_FAILURES: tuple[tuple[type[Exception], str, bool], ...] = (
    (exceptions.UsageLimitExceeded, "agent.budget", False),
    (exceptions.ModelRequestRejectedError, "agent.provider", False),
    (exceptions.ModelAPIError, "agent.provider", True),
    (exceptions.UnexpectedModelBehavior, "agent.output", True),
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
    code, may_retry = next(
        ((code, may_retry) for kind, code, may_retry in _FAILURES if isinstance(error, kind)),
        ("agent.failed", True),
    )
    return failure_from(error, code, user, api_keys_of(model))._replace(may_retry=may_retry)
