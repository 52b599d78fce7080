"""Passes values through JSON and their schemas, so that they are the same after a resume."""

import contextlib
import functools
import hashlib
import json
import math
import operator
import types
import typing
from collections import abc
from collections.abc import Hashable, Mapping
from typing import Any

import pydantic
import pydantic_core

from wfengine.running.contents import SECRETS, change_between, objects_in
from wfengine.running.entries import Json

_CONFIG = pydantic.ConfigDict(
    arbitrary_types_allowed=True,
    ser_json_bytes="base64",
    val_json_bytes="base64",
    ser_json_inf_nan="constants",
)
_MAX_PROBLEMS = 5
_STREAMS = (
    abc.Iterable,
    abc.Iterator,
    abc.Generator,
    abc.AsyncIterable,
    abc.AsyncIterator,
    abc.AsyncGenerator,
)
_ANYTHING = pydantic_core.SchemaSerializer(pydantic_core.core_schema.any_schema())


class SchemaMismatch(Exception):
    """A value does not fit its schema, or cannot be turned into JSON."""


class Schema:
    """A type annotation as something to check, store and restore values with."""

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation
        self._is_anything = annotation is Any or annotation is object
        try:
            # Pydantic takes a configuration for a list of models, but not for a model.
            self._adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(
                _as_lists(list[annotation]), config=_CONFIG
            )
        except (
            pydantic.PydanticUserError,
            pydantic_core.SchemaError,
            NameError,
            TypeError,
        ) as error:
            raise SchemaMismatch(f"{annotation!r} cannot serve as a schema: {error}") from error

    def check(self, value: Any) -> Any:
        """The value, converted where the schema allows that."""
        if self._takes_as_it_is(value):
            return value
        try:
            return self._adapter.validate_python([value])[0]
        except Exception as error:
            raise _mismatch(error) from error

    def store(self, value: Any) -> Json:
        """Checks a value and gives JSON from which `restore` is known to make the same again.

        Where there is no schema, the value is whatever JSON makes of it.
        """
        if self._takes_as_it_is(value):
            return value
        if self._is_anything:
            return self._dump(value)[0]
        return self._faithful(value, self.check(value))

    def store_answer(self, answer: Any) -> Json:
        """As `store`, but a misspelt field is a fault rather than a default silently taken."""
        is_open = getattr(self.annotation, "model_config", {}).get("extra") == "allow"
        try:
            text = pydantic_core.to_json([as_json_data(answer, by_alias=False)])
            checked = self._adapter.validate_json(
                text, by_name=True, extra=None if is_open else "forbid"
            )
        except Exception as error:
            raise _mismatch(error) from error
        return self._faithful(answer, checked[0])

    def restore(self, stored: Json) -> Any:
        if self._takes_as_it_is(stored):
            return stored
        try:
            text = pydantic_core.to_json([stored])
            return self._adapter.validate_json(text, by_name=True, by_alias=False)[0]
        except Exception as error:
            raise _mismatch(error) from error

    def json_schema(self) -> dict[str, Any]:
        """The caller's own copy."""
        return dict(json.loads(self._json_schema_text))

    @functools.cached_property
    def _json_schema_text(self) -> str:
        try:
            return json.dumps(pydantic.TypeAdapter(self.annotation).json_schema())
        except pydantic.PydanticUserError as error:
            raise SchemaMismatch(f"it has no JSON Schema: {error}") from error

    def _takes_as_it_is(self, value: Any) -> bool:
        """Neither the schema nor JSON would change such a value, so pydantic can be spared."""
        kind = type(value)
        if kind is not self.annotation and not self._is_anything:
            return value is None and self.annotation is None
        if kind is int:
            return bool(value.bit_length() < 64)
        return kind is bool or value is None or (kind is str and value.isascii())

    def _faithful(self, given: Any, checked: Any) -> Json:
        try:
            stored, restored = self._dump(checked)
            if not (change := change_between(checked, restored)):
                return stored
            fault = SchemaMismatch(f"JSON and its schema would change it: {change}")
        except SchemaMismatch as mismatch:
            fault = mismatch
        # A validator that transforms must meet what it met the first time, not its own result.
        if not any(isinstance(each, SECRETS) for each in objects_in(checked)):
            for original in (_by_field_name(given, checked), given):
                with contextlib.suppress(SchemaMismatch):
                    stored = schema_of(Any).store(original)
                    if not change_between(checked, self.restore(stored)):
                        return stored
        raise fault

    def _dump(self, checked: Any) -> tuple[Json, Any]:
        """The JSON, and what comes back from it."""
        try:
            text = self._adapter.dump_json(
                [checked], by_alias=False, round_trip=True, warnings=False
            )
            stored = json.loads(text.decode())
            if b"null" in text:
                plain = self._adapter.dump_python(
                    [checked], by_alias=False, round_trip=True, warnings=False
                )
                text = pydantic_core.to_json(stored := _with_non_finite(stored, plain))
            restored = self._adapter.validate_json(text, by_name=True, by_alias=False)
            return stored[0], restored[0]
        except Exception as error:
            raise SchemaMismatch(f"it cannot be stored as JSON: {_mismatch(error)}") from error


def as_json_data(value: Any, *, by_alias: bool = True) -> Json:
    """What JSON makes of a value that has no schema."""
    data = json.loads(pydantic_core.to_json(value, by_alias=by_alias))
    return _with_non_finite(data, _ANYTHING.to_python(value, by_alias=by_alias, warnings=False))


def _with_non_finite(data: Json, plain: Any) -> Json:
    """Puts back each NaN and infinity, which a model writes as null whatever holds the model."""
    if data is None and _is_non_finite(plain):
        return plain
    if isinstance(data, dict) and isinstance(plain, Mapping) and len(data) == len(plain):
        # By position where JSON has turned a key into text.
        originals = (plain.get(key, each) for key, each in zip(data, plain.values(), strict=True))
        return dict(zip(data, map(_with_non_finite, data.values(), originals), strict=True))
    if isinstance(data, list) and isinstance(plain, abc.Set):
        lost = filter(_is_non_finite, plain)
        return [next(lost, None) if each is None else each for each in data]
    if isinstance(data, list) and isinstance(plain, abc.Sequence) and len(data) == len(plain):
        return list(map(_with_non_finite, data, plain))
    return data


def _is_non_finite(value: Any) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def _as_lists(annotation: Any) -> Any:
    """Pydantic would give an iterator for `Iterable[int]`, which only its first reader can use."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if (origin or annotation) in _STREAMS:
        return types.GenericAlias(list, _as_lists(arguments[0]) if arguments else Any)
    is_union = origin in (typing.Union, types.UnionType)
    if not is_union and origin not in (list, tuple, dict):
        return annotation
    inner = tuple(map(_as_lists, arguments))
    if inner == arguments:
        return annotation
    return functools.reduce(operator.or_, inner) if is_union else origin[inner]


def _by_field_name(given: Any, checked: Any) -> Any:
    """What was given, without aliases, and with the defaults that could not be made again."""
    if isinstance(checked, pydantic.RootModel):
        return _by_field_name(checked.root if given is checked else given, checked.root)
    if isinstance(checked, pydantic.BaseModel):
        if given is checked:
            given = {name: value for name, value in checked if name in checked.model_fields_set}
        if not isinstance(given, Mapping):
            return given
        named = dict(checked.model_extra or {})
        for name, field in type(checked).model_fields.items():
            aliases = getattr(field.validation_alias, "choices", [field.validation_alias])
            keys = [key for key in (*aliases, name) if isinstance(key, str) and key in given]
            if keys:
                named[name] = _by_field_name(given[keys[0]], getattr(checked, name))
            elif field.default_factory:
                named[name] = getattr(checked, name)
        return named
    if isinstance(given, Mapping) and isinstance(checked, Mapping):
        return {key: _by_field_name(value, checked.get(key)) for key, value in given.items()}
    if isinstance(given, list | tuple) and isinstance(checked, list | tuple):
        return list(map(_by_field_name, given, checked)) if len(given) == len(checked) else given
    return given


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


def _mismatch(error: Exception) -> SchemaMismatch:
    """A validator is the user's code, so it may have raised anything."""
    if not isinstance(error, pydantic.ValidationError):
        return SchemaMismatch(f"{error}")
    problems = [
        ": ".join(filter(None, (".".join(map(str, problem["loc"][1:])), problem["msg"])))
        for problem in error.errors(include_url=False)
    ]
    more = len(problems) - _MAX_PROBLEMS
    return SchemaMismatch(
        "; ".join(problems[:_MAX_PROBLEMS]) + (f"; and {more} more" if more > 0 else "")
    )
