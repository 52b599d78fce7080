"""Turns immutable plain data into what JSON can hold, and back.

A value becomes a list of rows, the last of which is the whole. A row is a constant, or a kind and
the numbers of earlier rows. Equal parts share a row, since facts repeat the same few places.
"""

import enum
import functools
import importlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

Encoded: TypeAlias = list[Any]

_CONSTANTS = frozenset({str, int, bool, float, type(None)})
_OWN_PACKAGES = ("wflint.", "wfengine.shape.")
_path = functools.lru_cache(maxsize=10_000)(Path)
_MAKERS: dict[str, Callable[[list[Any]], object]] = {
    "tuple": tuple,
    "frozenset": frozenset,
    "path": lambda parts: _path(parts[0]),
    "bytes": lambda parts: bytes.fromhex(parts[0]),
}


def as_json(data: object) -> str:
    import json  # A tree without workflows is checked without it.

    return json.dumps(data, separators=(",", ":"))


def from_json(text: str | bytes) -> Any:
    import json

    return json.loads(text)


def encode(whole: object) -> Encoded:
    """Raises TypeError for anything but constants, paths, tuples, frozensets and named tuples."""
    rows: Encoded = []
    numbers: dict[tuple[object, ...], int] = {}
    by_identity: dict[int, int] = {}

    def row_of(value: Any) -> int:
        kind: Any = type(value)
        key: tuple[object, ...]
        if kind in _CONSTANTS:
            key = kind, value  # The kind keeps 1 and True apart.
        elif id(value) in by_identity:
            return by_identity[id(value)]
        elif isinstance(value, (tuple, frozenset)):
            key = _name(kind), *[row_of(item) for item in value]
        elif isinstance(value, Path):
            key = "path", row_of(str(value))
        elif isinstance(value, enum.Enum):  # A project's `StrEnum` passes for a name.
            return row_of(value.value)
        elif kind is bytes:
            key = "bytes", row_of(value.hex())
        else:
            raise TypeError(f"{kind.__qualname__} is not plain data")
        number = numbers.setdefault(key, len(rows))
        if number == len(rows):
            rows.append(value if kind in _CONSTANTS else list(key))
        if kind not in _CONSTANTS:
            by_identity[id(value)] = number
        return number

    row_of(whole)
    return rows


def decode(rows: Encoded) -> Any:
    values: list[object] = []
    for row in rows:
        if type(row) is list:
            row = _maker(row[0])([values[number] for number in row[1:]])
        values.append(row)
    return values[-1]


@functools.cache
def _name(kind: type) -> str:
    return kind.__name__ if kind in (tuple, frozenset) else f"{kind.__module__}:{kind.__qualname__}"


@functools.cache
def _maker(name: str) -> Callable[[list[Any]], object]:
    """Stored data can name only the linter's own named tuples, and runs no code of theirs."""
    if name in _MAKERS:
        return _MAKERS[name]
    module, _, qualified_name = name.partition(":")
    if not module.startswith(_OWN_PACKAGES):
        raise TypeError(f"{name} is not one of the linter's named tuples")
    kind: Any = functools.reduce(
        getattr, qualified_name.split("."), importlib.import_module(module)
    )
    return functools.partial(tuple.__new__, kind)
