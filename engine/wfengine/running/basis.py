"""What a question's text was made from: the code of its `show`, and the values that this reads.

A text may differ each time, as when it holds the clock. Its basis then tells if it has changed.
"""

import contextlib
import datetime
import enum
import functools
import hashlib
import inspect
import numbers
import os
import pathlib
import sys
import types
import uuid
from collections.abc import Mapping, Set
from typing import Any, TypeAlias

from wfengine.running.contents import members_of
from wfengine.running.scopes import RunContext
from wfengine.running.values import fingerprint

Digests: TypeAlias = dict[int, tuple[object, str]]
"""Of large collections, by `id`, so that each of many questions need not read them again."""

_SELF_DESCRIBING = (
    *(str, bytes, numbers.Number, types.NoneType, enum.Enum, uuid.UUID, pathlib.PurePath),
    *(datetime.date, datetime.time, datetime.timedelta),
)
_CALLED_UNNAMED = ("__call__", "__format__", "__getitem__", "__repr__", "__str__")
_CLOCKS = {"now", "utcnow", "today", "time", "time_ns", "ctime", "strftime", "monotonic"}
_LARGE = 50


class WatchedContext:
    """Stands in for a context, and notes what is read from it."""

    def __init__(self, ctx: RunContext) -> None:
        self._ctx = ctx
        self.values_read: list[Any] = []
        self.deps_read: list[Any] = []

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._ctx, name)
        if name == "deps":
            self.deps_read = [value]
            return value
        if name in ("result", "input_of"):
            return lambda *given, **named: self._noted(value(*given, **named))
        return self._noted(value)

    @property
    def lacked_deps(self) -> bool:
        return any(each is None for each in self.deps_read)

    def _noted(self, value: Any) -> Any:
        self.values_read.append(value)
        return value


class Basis:
    """Follows the application's own functions, and of an object the attributes that they name."""

    def __init__(self, show: object, ctx: WatchedContext, digests: Digests) -> None:
        self._digests = digests
        self._package = _package_of(show)
        self._parts: list[str] = []
        self._seen: dict[int, object] = {}
        self._names: set[str] = set(_CALLED_UNNAMED)
        self._objects: list[tuple[object, set[str]]] = []
        """Each with the names that have been looked up on it."""
        self._waiting: list[Any] = [show, *ctx.values_read]
        self._describe_all()
        for deps in ctx.deps_read:
            if self._names.isdisjoint(getattr(deps, "__dict__", ())):
                self._waiting.append(deps)
            else:  # What else it holds may be new with every request.
                self._objects.append((deps, set()))
            self._describe_all()

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(self._parts).encode()).hexdigest()[:16]

    @property
    def names_a_clock(self) -> bool:
        return not self._names.isdisjoint(_CLOCKS)

    def _describe_all(self) -> None:
        self._look_up_names()
        while self._waiting:
            while self._waiting:
                # Any object may refuse to be looked into. It then counts by its type alone.
                with contextlib.suppress(Exception):
                    self._describe(self._waiting.pop())
            self._look_up_names()

    def _describe(self, value: Any) -> None:
        self._parts.append(type(value).__name__)
        if isinstance(value, _SELF_DESCRIBING):
            self._parts.append(repr(value))
            return
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, types.FunctionType):
            self._describe_function(value)
        elif isinstance(value, types.CodeType):  # Not its line numbers, which any edit moves.
            self._parts += [value.co_code.hex(), *value.co_names]
            self._names.update(value.co_names)
            self._waiting += value.co_consts
            # A text in the code may be the name of a setting.
            self._parts += [os.environ.get(each, "") for each in _setting_names(value)]
        elif isinstance(value, functools.partial):
            self._waiting += [value.func, value.args, value.keywords]
        elif isinstance(value, types.MethodType):
            self._waiting += [value.__func__, value.__self__]
        elif isinstance(value, property):
            self._waiting.append(value.fget)
        elif isinstance(value, dict | list | tuple | Set):
            self._describe_collection(value)
        elif not isinstance(value, types.ModuleType | type) or self._is_own(value):
            self._describe_object(value)

    def _describe_function(self, function: types.FunctionType) -> None:
        self._waiting.append(getattr(function, "__wrapped__", None))
        if self._is_own(function):
            names, scope = _names_in(function.__code__), function.__globals__
            self._waiting += [function.__code__, function.__defaults__, function.__kwdefaults__]
            self._waiting += [scope[name] for name in names if name in scope]
            self._waiting += [_held_by(cell) for cell in function.__closure__ or ()]

    def _describe_collection(self, values: Any) -> None:
        if len(values) > _LARGE or isinstance(values, Set):
            if id(values) not in self._digests:
                self._digests[id(values)] = values, fingerprint(values)
            self._parts.append(self._digests[id(values)][1])
        else:
            self._parts.append(str(len(values)))
            self._waiting += [*values, *(values.values() if isinstance(values, dict) else ())]

    def _describe_object(self, value: object) -> None:
        self._objects.append((value, set()))
        if isinstance(value, types.ModuleType | type) or value is os.environ:
            return
        if (members := members_of(value)) is not None:
            self._waiting.append(dict(members))
            return
        attributes: Mapping[str, Any] = getattr(value, "__dict__", {})
        self._waiting.append(attributes.get("__wrapped__"))
        self._parts += [
            each for each in attributes.values() if isinstance(each, str)
        ]  # A template.

    def _look_up_names(self) -> None:
        for owner, looked_up in self._objects:
            for name in sorted(self._names - looked_up):
                found = inspect.getattr_static(owner, name, None)
                if isinstance(found, types.MemberDescriptorType):
                    found = getattr(owner, name, None)
                if found is not None and not inspect.ismethoddescriptor(found):
                    self._waiting.append(found)
                elif isinstance(found, staticmethod | classmethod):
                    self._waiting.append(found.__func__)
            looked_up |= self._names

    def _is_own(self, definition: Any) -> bool:
        package = _package_of(definition)
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        is_library = package in sys.stdlib_module_names or "-packages" in file
        return package == self._package or not is_library


def _package_of(definition: Any) -> str:
    while isinstance(definition, functools.partial):
        definition = definition.func
    attribute = "__name__" if isinstance(definition, types.ModuleType) else "__module__"
    return str(getattr(definition, attribute, "")).partition(".")[0]


def _names_in(code: types.CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _setting_names(code: types.CodeType) -> list[str]:
    texts = (each for each in code.co_consts if isinstance(each, str))
    return [each for each in texts if each.isascii() and each.isidentifier()]


def _held_by(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # The variable has not been assigned yet.
        return None
