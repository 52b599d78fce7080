"""Passes values through JSON and their schemas, so that they are the same after a resume."""

import functools
import hashlib
import json
from collections.abc import Hashable
from typing import Any

import pydantic
import pydantic_core

from wfengine.running.state import Json

_CONFIG = pydantic.ConfigDict(
    arbitrary_types_allowed=True,
    ser_json_bytes="base64",
    val_json_bytes="base64",
    ser_json_inf_nan="constants",
)
_MAX_PROBLEMS = 5
_ANYTHING = pydantic_core.SchemaSerializer(pydantic_core.core_schema.any_schema())


class Misfit(Exception):
    """A value does not fit its schema, or cannot be turned into JSON."""


class Schema:
    """A type annotation as something to check, store and restore values with."""

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation
        try:
            # Pydantic takes a configuration for a list of models, but not for a model.
            self._adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(
                list[annotation], config=_CONFIG
            )
        except (
            pydantic.PydanticUserError,
            pydantic_core.SchemaError,
            NameError,
            TypeError,
        ) as error:
            raise Misfit(f"{annotation!r} cannot serve as a schema: {error}") from error

    def check(self, value: Any) -> Any:
        """The value, converted where the schema allows that."""
        try:
            return self._adapter.validate_python([value])[0]
        except Exception as error:
            raise _misfit(error) from error

    def store(self, value: Any) -> Json:
        """Checks a value and gives its JSON, which `restore` is known to accept."""
        return self._dump(self.check(value))

    def store_answer(self, answer: Any) -> Json:
        """As `store`, but a misspelt field is a fault rather than a default silently taken."""
        is_open = getattr(self.annotation, "model_config", {}).get("extra") == "allow"
        try:
            text = pydantic_core.to_json([answer], by_alias=False)
            checked = self._adapter.validate_json(
                text, by_name=True, extra=None if is_open else "forbid"
            )
        except Exception as error:
            raise _misfit(error) from error
        return self._dump(checked[0])

    def restore(self, stored: Json) -> Any:
        try:
            text = pydantic_core.to_json([stored])
            return self._adapter.validate_json(text, by_name=True, by_alias=False)[0]
        except Exception as error:
            raise _misfit(error) from error

    def json_schema(self) -> dict[str, Any]:
        """The caller's own copy."""
        return dict(json.loads(self._json_schema_text))

    @functools.cached_property
    def _json_schema_text(self) -> str:
        try:
            return json.dumps(pydantic.TypeAdapter(self.annotation).json_schema())
        except pydantic.PydanticUserError as error:
            raise Misfit(f"it has no JSON Schema: {error}") from error

    def _dump(self, checked: Any) -> Json:
        try:
            text = self._adapter.dump_json(
                [checked], by_alias=False, round_trip=True, warnings=False
            )
            self._adapter.validate_json(text, by_name=True, by_alias=False)
            return json.loads(text)[0]
        except Exception as error:
            raise Misfit(f"it cannot be stored as JSON: {_misfit(error)}") from error


def schema_of(annotation: Any) -> Schema:
    """Building one takes longer than running a step, so they are shared."""
    try:
        return _shared_schema(annotation, repr(annotation))
    except TypeError:  # Annotated with something that has no hash.
        return Schema(annotation)


@functools.lru_cache(maxsize=1024)
def _shared_schema(annotation: Hashable, spelling: str) -> Schema:
    """The spelling tells `int | str` from `str | int`, which are equal but convert differently."""
    return Schema(annotation)


def fingerprint(value: Any) -> str:
    """Tells whether a callback gave the same value again, without storing the value."""
    plain = _ANYTHING.to_python(value, exclude_defaults=True, warnings=False)
    return hashlib.sha256(_canonical(plain).encode(errors="surrogatepass")).hexdigest()[:32]


def _canonical(value: Any) -> str:
    if isinstance(value, dict):
        return (
            f"{{{','.join(sorted(f'{_canonical(k)}:{_canonical(v)}' for k, v in value.items()))}}}"
        )
    if isinstance(value, set | frozenset):  # Their order differs from process to process.
        return f"<{','.join(sorted(map(_canonical, value)))}>"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_canonical, value))}]"
    if not isinstance(value, str | int | float | None):
        value = pydantic_core.to_jsonable_python(
            value, bytes_mode="hex", fallback=lambda other: type(other).__name__
        )
    return json.dumps(value)


def _misfit(error: Exception) -> Misfit:
    """A validator is the user's code, so it may have raised anything."""
    if not isinstance(error, pydantic.ValidationError):
        return Misfit(f"{error}")
    problems = [
        ": ".join(filter(None, (".".join(map(str, problem["loc"][1:])), problem["msg"])))
        for problem in error.errors(include_url=False)
    ]
    more = len(problems) - _MAX_PROBLEMS
    return Misfit("; ".join(problems[:_MAX_PROBLEMS]) + (f"; and {more} more" if more > 0 else ""))
