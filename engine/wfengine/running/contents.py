"""Looks inside values: what they hold, and how two of them differ."""

import dataclasses
from collections import deque
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from typing import Any, NamedTuple

import pydantic

SECRETS = (pydantic.Secret, pydantic.SecretStr, pydantic.SecretBytes)
SCALARS = frozenset({str, int, float, bool, bytes, type(None)})
_PLAIN = (dict, list, str, int, float)


class Change(NamedTuple):
    where: tuple[Any, ...]
    how: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.where)) or 'it'} {self.how}"


def objects_in(value: Any) -> Iterator[Any]:
    """The value and all that it holds at any depth, in order, once each, leaving out scalars."""
    seen: set[int] = set()
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if type(each) not in SCALARS and id(each) not in seen:
            seen.add(id(each))
            yield each
            waiting += reversed(list((members_of(each) or {}).values()))


def change_between(before: Any, after: Any) -> Change | None:
    """The first difference in class or value. It never quotes a value, which may be a secret."""
    if type(before) in SCALARS and type(after) is type(before) and before == after:
        return None
    if isinstance(before, SECRETS) and before != after:
        return Change((), "is a secret, which is not stored; pass it in `deps`")
    if isinstance(before, Iterator):
        return Change((), "can be read only once; declare it as a list")
    if type(after) in _PLAIN and type(before) is not type(after):
        # The schema says no more than "any value" here, so it is what JSON makes of it.
        lost = (each for each in objects_in(before) if isinstance(each, (*SECRETS, Iterator)))
        return next(filter(None, (change_between(each, None) for each in lost)), None)
    if type(before) is not type(after):
        return Change((), f"would come back as {type(after).__name__}, not {type(before).__name__}")
    old, new = members_of(before), members_of(after)
    if old is None or new is None or isinstance(before, Set):
        return None if _is_equal(before, after) else Change((), "would come back as another value")
    if isinstance(before, Mapping) and len(old) == len(new):  # JSON makes any key a string.
        new = dict(zip(old, new.values(), strict=True))
    if old.keys() != new.keys():
        return Change((), "would come back with other keys or items")
    for key, member in old.items():
        if change := change_between(member, new[key]):
            return change._replace(where=(key, *change.where))
    return None


def members_of(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, list | tuple | deque | Set):
        return dict(enumerate(value))
    if isinstance(value, pydantic.BaseModel):
        fields = {name: vars(value).get(name) for name in type(value).model_fields}
        return fields | (value.model_extra or {})
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    return None


def _is_equal(before: Any, after: Any) -> bool:
    if type(before).__eq__ is vars(object)["__eq__"] and not isinstance(before, Enum):
        return (
            change_between(getattr(before, "__dict__", {}), getattr(after, "__dict__", {})) is None
        )
    # NaN is unequal to itself, and an array's `==` gives an array.
    return (before == after) is True or repr(before) == repr(after)
