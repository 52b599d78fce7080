"""Enums. Members are real ones, so that they compare, hash and format exactly as they would."""

import enum
import functools
from collections.abc import Sequence
from typing import Any

from wflint.evaluate.arguments import Call
from wflint.evaluate.classes import Base, Class, Decorated
from wflint.evaluate.functions import Closure
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Table
from wflint.evaluate.plain import NotPlain, compute, to_key
from wflint.evaluate.values import MISSING, External, Object, Value
from wflint.source.file import Site

TABLE = Table()

_AUTOMATIC = Object()
_MIXINS: dict[str, type] = {"builtins.str": str, "builtins.int": int}


class _EnumClass(Class):
    __slots__ = ("real",)

    def __init__(self, cls: Class, real: Any) -> None:
        super().__init__(
            cls.name,
            cls.whole,
            cls.body,
            [each for each in cls.ancestors[1:] if isinstance(each, Class | Base)],
        )
        self.real = real
        self.slots.update(real.__members__)
        real.modelled_by = self

    def call(self, vm: Interpreter, call: Call) -> Value:
        if len(call.positional) != 1 or call.named:
            return vm.call_unknown(None, call)
        return compute(vm, call.whole, self.real, call.positional)

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return compute(vm, at, self.real.__getitem__, (key,))

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        return list(self.real)

    def example(self, vm: Interpreter, at: Site) -> Value:
        return vm.one_of(tuple(self.real), at)

    def member_attribute(self, vm: Interpreter, member: Value, name: str, at: Site) -> Value:
        assert isinstance(member, enum.Enum)
        value: Value = member.value
        if name in ("name", "value"):
            return member.name if name == "name" else value
        if self.lookup(name) is MISSING and isinstance(member, str):
            return vm.attribute(value, name, at)
        return super().member_attribute(vm, member, name, at)


def members_of(kind: Value) -> tuple[Value, ...]:
    """None, for anything but an enum."""
    return tuple(kind.real) if isinstance(kind, _EnumClass) else ()


class _Enum(Base):
    __slots__ = ("real",)

    def __init__(self, real: Any) -> None:
        self.real = real

    def derive_class(self, vm: Interpreter, cls: Class, at: Site) -> Value:
        others = [each for each in cls.ancestors[1:] if each is not self]
        mixins = [_MIXINS.get(each.name) if isinstance(each, External) else None for each in others]
        has_hooks = any(name.startswith("_") for name in cls.slots)
        if not has_hooks and None not in mixins:
            try:
                members = [
                    (name, value if value is _AUTOMATIC else to_key(vm, value))
                    for name, value in cls.slots.items()
                    if not isinstance(value, Closure | Decorated)
                ]
                mixin = next(iter(mixins), None)
                return _EnumClass(cls, _real_enum(at, self.real, mixin, cls.name, *members))
            except (NotPlain, TypeError, ValueError):
                pass
        return vm.unknown(at, "is an enum that is set up in a way that is not followed").as_lost()


@functools.lru_cache(maxsize=256)
def _real_enum(
    at: Site, base: Any, mixin: type | None, name: str, *members: tuple[str, Any]
) -> Any:
    """Kept, so that what one evaluation decides about a member still means it in the replay."""
    values = [(key, enum.auto() if value is _AUTOMATIC else value) for key, value in members]
    return base(name, values, type=mixin)


@TABLE.handles("enum.auto")
def _auto(vm: Interpreter, call: Call, /) -> Value:
    return _AUTOMATIC


@TABLE.handles("enum.unique")
def _unique(vm: Interpreter, call: Call, cls: Value, /) -> Value:
    return cls


for _real in (enum.Enum, enum.Flag, enum.IntEnum, enum.IntFlag, enum.StrEnum):
    TABLE[f"enum.{_real.__name__}"] = _Enum(_real)
