"""Keeps a model's API key out of the store, should a provider echo it or a tool read it."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

# A local server takes any word for a key, and that word must not be cut out of what agents say.
_SHORTEST_REAL_KEY = 20


def api_keys_of(model: Model | None) -> list[str]:
    if isinstance(model, WrapperModel):
        return api_keys_of(model.wrapped)
    if isinstance(model, FallbackModel):
        return [key for each in model.models for key in api_keys_of(each)]
    key = getattr(getattr(model, "client", None), "api_key", None)
    return [key] if isinstance(key, str) else []


def redact(keys: Iterable[str], json_text: bytes) -> bytes:
    for key in keys:
        if len(key) >= _SHORTEST_REAL_KEY:
            json_text = json_text.replace(key.encode(), b"***")
    return json_text


def without_keys(keys: Iterable[str], json_value: Any) -> Any:
    return json.loads(redact(keys, json.dumps(json_value).encode()))
