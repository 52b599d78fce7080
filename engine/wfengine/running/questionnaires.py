"""Puts a questionnaire to a person, and tells whether it is still what the person saw."""

import json
import re
from collections.abc import Mapping
from typing import Any

from wfengine.running.basis import Basis, Digests, WatchedContext
from wfengine.running.callbacks import result_of
from wfengine.running.entries import Asked, Json
from wfengine.running.interpreter import FailureHandler, call_back
from wfengine.running.port import Failed
from wfengine.running.scopes import RunContext
from wfengine.running.signatures import signature_of
from wfengine.running.values import SchemaMismatch, as_json_data
from wfengine.shape import Questionnaire, quoted

_TEXT_CHANGED = "the question's text has changed since it was asked"
_SCHEMA_CHANGED = "the answer's schema has changed since the question was asked"


def asking(
    handler: FailureHandler, step: Questionnaire[Any], ctx: RunContext, digests: Digests
) -> Asked:
    """The entry that asks, as yet without an id. A callback that raises fails the handler."""
    watched = WatchedContext(ctx)
    text = call_back(handler, lambda _: _text(step, watched), ctx, "`show`")
    defaults = call_back(handler, lambda ctx: _defaults(step, ctx), ctx, "`defaults`")
    try:
        schema = _schema(step, defaults)
        on_expiry = None if step.on_expiry is None else _stored_on_expiry(step, defaults)
    except SchemaMismatch as mismatch:
        message = f"{quoted(step.name)} cannot be asked: {mismatch}"
        handler.fail(ctx.path, Failed("output.invalid", message))
    asked: Asked = {
        "event": "asked",
        "path": ctx.path,
        "kind": "questionnaire",
        "text": text,
        "schema": schema,
        "defaults": defaults,
        "basis": Basis(step.show, watched, digests).digest,
    }
    if step.expires_after is not None:
        asked["expires_after"] = step.expires_after
    if step.on_expiry is not None:
        asked["on_expiry"] = on_expiry
    return asked


def change_since(
    asked: Asked, step: Questionnaire[Any], ctx: RunContext, digests: Digests
) -> str | None:
    """What is no longer as it was asked, in words for a `violation`."""
    changes = [
        *[_TEXT_CHANGED] * _has_other_text(asked, step, ctx, digests),
        *[_SCHEMA_CHANGED] * _has_other_schema(asked, step),
    ]
    return ", and ".join(changes) or None


def _has_other_text(
    asked: Asked, step: Questionnaire[Any], ctx: RunContext, digests: Digests
) -> bool:
    watched = WatchedContext(ctx)
    try:
        text = _text(step, watched)
    except Exception:
        # A Temporal client may lack the workers' `deps`. The worker then makes this check.
        return not watched.lacked_deps
    if text == asked["text"]:
        return False
    basis = Basis(step.show, watched, digests)
    if asked.get("basis", basis.digest) != basis.digest or not callable(step.show):
        return True
    # A basis cannot see everything, so the difference must also have a harmless cause.
    is_reordered = sorted(re.findall(r"\w+", text)) == sorted(re.findall(r"\w+", asked["text"]))
    return not (is_reordered or basis.names_a_clock or _differs_each_time(step, watched, text))


def _differs_each_time(step: Questionnaire[Any], ctx: WatchedContext, text: str) -> bool:
    try:
        return _text(step, ctx) != text
    except Exception:
        return False


def _has_other_schema(asked: Asked, step: Questionnaire[Any]) -> bool:
    """With the defaults that were shown, since those are the ones that fill the answer."""
    try:
        schema = _schema(step, asked.get("defaults", {}))
    except SchemaMismatch:
        return True
    return schema != asked["schema"] and _comparable(schema) != _comparable(asked["schema"])


def _comparable(schema: Json) -> str:
    """Without the order of lists, which may come from a set, and with NaN equal to itself."""
    if isinstance(schema, dict):
        in_order = {
            "prefixItems": repr,
            "default": _comparable if schema.get("uniqueItems") else repr,
        }
        parts = {key: in_order.get(key, _comparable)(value) for key, value in schema.items()}
        return f"{{{','.join(f'{key!r}:{parts[key]}' for key in sorted(parts))}}}"
    if isinstance(schema, list):
        return f"[{','.join(sorted(map(_comparable, schema)))}]"
    return json.dumps(schema)


def _text(step: Questionnaire[Any], ctx: WatchedContext) -> str:
    return str((result_of(step.show, ctx) if callable(step.show) else step.show) or "")


def _defaults(step: Questionnaire[Any], ctx: RunContext) -> dict[str, Json]:
    given = result_of(step.defaults, ctx) if step.defaults else None
    defaults = as_json_data({} if given is None else given)
    if not isinstance(defaults, dict):
        raise TypeError(f"defaults must be a dict or a model, not {type(given).__name__}")
    return defaults


def _stored_on_expiry(step: Questionnaire[Any], defaults: Mapping[str, Json]) -> Json:
    answer = step.on_expiry
    try:
        return signature_of(step).output.store_answer(
            {**defaults, **answer} if isinstance(answer, Mapping) else answer
        )
    except SchemaMismatch as mismatch:
        raise SchemaMismatch(f"its on_expiry is no valid answer: {mismatch}") from None


def _schema(step: Questionnaire[Any], defaults: Mapping[str, Json]) -> dict[str, Any]:
    schema = signature_of(step).output.json_schema()
    for name, default in defaults.items():
        if name not in schema.get("properties", ()):
            raise SchemaMismatch(
                f"it has a default for {quoted(name)}, which is not one of its fields"
            )
        schema["properties"][name]["default"] = default
        schema["required"] = [each for each in schema.get("required", ()) if each != name]
    return schema
