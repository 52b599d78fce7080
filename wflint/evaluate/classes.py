"""The checked code's own classes and their instances."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.functions import DEFINED_CLASS, Closure, Wrapped
from wflint.evaluate.heap import BEGINNING, Cell
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Method, Native
from wflint.evaluate.scopes import Deferred, Scope
from wflint.evaluate.sources import PARAMETER
from wflint.evaluate.values import (
    MISSING,
    SCALARS,
    Choice,
    External,
    Object,
    Template,
    Unknown,
    Value,
    alternatives,
    join,
    may_be_missing,
)
from wflint.source.file import Site

_LISTS_OF_FIELDS = ("__annotations__", "__dataclass_fields__", "__fields__", "model_fields")
_UNSEEN_ATTRIBUTES = "<unseen>"
_NOT_FOLLOWED = ("__getattribute__", "__setattr__")


class Decorated(Model):
    """A function under `property`, `cached_property`, `classmethod` or `staticmethod`."""

    __slots__ = ("function", "kind")

    def __init__(self, kind: str, function: Value) -> None:
        self.kind = kind
        self.function = function

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name != "setter":
            return super().attribute(vm, name, at)
        # Setters are not run, so assigning to the property is handing the object to unknown code.
        return Method(Native(name, _keep_getter), self)


def _keep_getter(vm: Interpreter, call: Call, getter: Decorated, setter: Value, /) -> Value:
    return getter


class Base(Subscriptable):
    """A base class from a library that the linter models. This one adds no behaviour."""

    __slots__ = ()

    members: ClassVar[Mapping[str, Value]] = {}

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        is_known = name in ("__new__", "__setattr__")
        return (
            vm.external(f"builtins.object.{name}", at)
            if is_known
            else super().attribute(vm, name, at)
        )

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self

    def derive_class(self, vm: Interpreter, cls: "Class", at: Site) -> Value:
        """Completes a class that inherits from this one."""
        return cls


class Class(Cell, Subscriptable):
    """Its slots are those of its body."""

    __slots__ = ("ancestors", "body", "is_frozen", "keywords", "name", "whole")

    def __init__(self, name: str, whole: Site, body: Scope, bases: Sequence[Value]) -> None:
        super().__init__(dict(body.slots))
        self.name = name
        self.whole = whole
        self.body = body
        self.is_frozen = False
        self.keywords = frozenset[str]()
        """The names of the options among its bases."""
        inherited = [
            each
            for base in bases
            for each in (base.ancestors if isinstance(base, Class) else (base,))
        ]
        # Keeping the last mention of a shared base gives Python's order for ordinary hierarchies.
        by_identity = {id(each): each for each in reversed(inherited)}
        self.ancestors: list[Value] = [self, *reversed(by_identity.values())]

    def lookup(self, name: str, after: "Class | None" = None) -> Value:
        """A class attribute as it is stored; the base itself if an unknown one may supply it."""
        start = self.ancestors.index(after) + 1 if after in self.ancestors else 0
        for ancestor in self.ancestors[start:]:
            if isinstance(ancestor, Class):
                if name in ancestor.slots:
                    return ancestor.slots[name]
            elif isinstance(ancestor, Unknown):
                return ancestor.part(name)
            elif isinstance(ancestor, Base) and name in ancestor.members:
                return ancestor.members[name]
        return MISSING

    def own_classes(self) -> Iterator["Class"]:
        """From the most basic to this one."""
        return (each for each in reversed(self.ancestors) if isinstance(each, Class))

    def methods(self) -> Iterator[Closure]:
        for member in (member for each in self.own_classes() for member in each.slots.values()):
            while isinstance(member, Decorated | Wrapped):
                member = member.function
            if isinstance(member, Closure):
                yield member

    @property
    def has_unknown_base(self) -> bool:
        return not all(isinstance(each, Class | Base) for each in self.ancestors)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name == "__name__":
            return self.name
        if name in _LISTS_OF_FIELDS and not self.has_unknown_base:
            fields = (key for each in self.own_classes() for key in each.body.annotations or ())
            return Dict({key: vm.unknown(at, "describes a field") for key in fields})
        return self.bind(vm, self.lookup(name), MISSING, at)

    def bind(self, vm: Interpreter, member: Value, receiver: Value, at: Site) -> Value:
        """What reading a class attribute gives, through `receiver` unless that is MISSING."""
        if member is MISSING:
            return vm.unknown(at, "is an attribute that is not defined in the class", receiver)
        if isinstance(member, Deferred):
            return member.force(vm)
        if isinstance(member, Choice) and receiver is not MISSING:
            options = [*alternatives(member), *[MISSING] * member.may_be_missing]
            bound_options = (
                each if isinstance(each, Choice) else self.bind(vm, each, receiver, at)
                for each in options
            )
            return join(list(bound_options), member)
        if isinstance(member, Decorated):
            kind, function = member.kind, member.function
            if kind in ("staticmethod", "classmethod"):
                return function if kind == "staticmethod" else Method(function, self)
            return member if receiver is MISSING else vm.call(function, Call(at, at, (receiver,)))
        if receiver is MISSING:
            return member
        if isinstance(member, Instance) and member.cls.lookup("__get__") is not MISSING:
            return vm.unknown(at, "is a descriptor", receiver)
        is_function = isinstance(member, Model) and member.binds
        if isinstance(member, Unknown) and not (is_function or _is_data(member)):
            # It may be a method, whose call would then hand the receiver to unknown code.
            bound = Unknown(
                member.at,
                member.why,
                hash((member.symbol, id(receiver))),
                member.forks,
                (member, receiver),
            )
            bound.access = member.access
            return bound
        return Method(member, receiver) if is_function else member

    def member_attribute(self, vm: Interpreter, member: Value, name: str, at: Site) -> Value:
        """An attribute of an instance that is one of Python's own values. See `class_of`."""
        return self.bind(vm, self.lookup(name), member, at)

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self

    def call(self, vm: Interpreter, call: Call) -> Value:
        if any(name in each.slots for each in self.own_classes() for name in _NOT_FOLLOWED):
            return vm.call_unknown(self, call, "makes an object in a way that is not followed")
        initialiser = self.lookup("__init__")
        # A class with `__new__` or a metaclass is most often a singleton, made by an earlier call.
        may_be_kept = any("__new__" in each.slots for each in self.own_classes())
        with vm.filling_a_cache() if may_be_kept else contextlib.nullcontext():
            instance = self._new(vm, call)
            if initialiser is not MISSING:
                vm.call(self.bind(vm, initialiser, instance, call.at), call)
        if may_be_kept:
            instance.forget_constants(vm, vm.unknown(call.whole, "may be made earlier").as_lost())
            instance.born = BEGINNING
        return instance

    def _new(self, vm: Interpreter, call: Call) -> "Instance":
        new = self.lookup("__new__")
        is_run = isinstance(new, Closure) and new.reaches(vm)
        made = alternatives(vm.call(new, call.with_leading(self))) if is_run else []
        return next((each for each in made if isinstance(each, Instance)), None) or Instance(self)


class Instance(Cell, Subscriptable):
    __slots__ = ("cls",)

    compares_by_value = True

    def __init__(self, cls: Class) -> None:
        super().__init__()
        self.cls = cls

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in self.slots:
            return self.slots[name]
        if name == "__class__":
            return self.cls
        if name == "__dict__":  # Whoever holds it may change any attribute.
            return vm.call_unknown(None, Call(at, at, (self,)), "is not followed")
        member = self.cls.lookup(name)
        unseen = self.slots.get(_UNSEEN_ATTRIBUTES, MISSING)
        if isinstance(unseen, Unknown) and (member is MISSING or isinstance(member, SCALARS)):
            return unseen.derive(name)
        if isinstance(member, Decorated) and member.kind == "cached_property":
            is_lasting = self.born < vm.stack.root.began
            with vm.filling_a_cache() if is_lasting else contextlib.nullcontext():
                vm.heap.write(self, name, self.cls.bind(vm, member, self, at))
            return self.slots[name]
        if member is MISSING and self._stands_in_for_a_workflow():
            return self._special(vm, "__getattr__", Call(at, at, (name,)))
        return self.cls.bind(vm, member, self, at)

    def _stands_in_for_a_workflow(self) -> bool:
        """Any other class with a `__getattr__` may have attributes that are set unseen."""
        return isinstance(self.cls.lookup("__getattr__"), Closure) and any(
            isinstance(each, Model) and not isinstance(each, Cell | Unknown)
            for each in self.slots.values()
        )

    def copy(self) -> "Instance":
        twin = Instance(self.cls)
        twin.slots.update(self.slots)
        return twin

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        member = self.cls.lookup(name)
        if isinstance(member, Decorated) and member.kind == "property":
            vm.escape([self, value], vm.unknown(at, "is set through a property"))
        elif name == "__dict__":  # Most often so that all instances share what the first one made.
            self.forget_constants(vm, vm.unknown(at, "replaces all attributes").as_lost())
            self.born = BEGINNING
        else:
            vm.heap.write(self, name, value)

    def has(self, name: str) -> bool | None:
        """None if that is not known."""
        member = self.slots[name] if name in self.slots else self.cls.lookup(name)
        if member is not MISSING:
            holders: tuple[Cell, ...] = (self, *self.cls.own_classes())
            is_assigned = any(name in each.slots for each in holders) and not may_be_missing(member)
            return True if is_assigned or not isinstance(member, Unknown) else None
        is_open = self.cls.has_unknown_base or _UNSEEN_ATTRIBUTES in self.slots
        return None if is_open or self.cls.lookup("__getattr__") is not MISSING else False

    def _special(self, vm: Interpreter, name: str, call: Call) -> Value:
        return vm.call(self.cls.bind(vm, self.cls.lookup(name), self, call.at), call)

    def call(self, vm: Interpreter, call: Call) -> Value:
        return self._special(vm, "__call__", call)

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self._special(vm, "__getitem__", Call(at, at, (key,)))

    def iterate(self, vm: Interpreter, at: Site) -> Sequence[Value]:
        iterator = self._special(vm, "__iter__", Call(at, at))
        return (
            super().iterate(vm, at) if isinstance(iterator, Instance) else vm.iterate(iterator, at)
        )

    def truth(self, vm: Interpreter, at: Site) -> bool | Unknown:
        for name in ("__bool__", "__len__"):
            if self.cls.lookup(name) is not MISSING:
                result = self._special(vm, name, Call(at, at))
                return result if isinstance(result, Unknown) else bool(result)
        return True

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        values = list(self.slots.values())
        if not self.cls.is_frozen:
            self.forget_constants(vm, cause)
        return values

    def forget_constants(self, vm: Interpreter, cause: Unknown) -> None:
        for name, value in list(self.slots.items()):
            if not isinstance(value, Object):
                vm.heap.write(self, name, cause.derive((name, id(self))))
        if _UNSEEN_ATTRIBUTES not in self.slots:
            vm.heap.write(self, _UNSEEN_ATTRIBUTES, cause.derive(id(self)))

    def loosen(self, vm: Interpreter, cause: Unknown) -> None:
        """Allows for any of its methods to have been called."""
        methods = self.cls.methods()
        for name in sorted(
            {name for each in methods for name in each.node.usage.assigned_attributes}
        ):
            held = [each for each in [self.slots.get(name)] if isinstance(each, Model)]
            vm.heap.write(
                self, name, join([*held, cause.derive((name, id(self)))], cause.as_lost())
            )
        for value in list(self.slots.values()):
            is_filled = isinstance(value, List | Dict) and value.truth(vm, cause.at) is True
            if isinstance(value, Model) and not isinstance(value, Instance) and not is_filled:
                value.loosen(vm, cause)


def as_shown(vm: Interpreter, value: Value, at: Site) -> Value:
    """What its own `__str__` makes of an object. Any other value stays as it is."""
    has_one = isinstance(value, Instance) and isinstance(value.cls.lookup("__str__"), Closure)
    return vm.call(vm.attribute(value, "__str__", at), Call(at, at)) if has_one else value


def class_of(value: Value) -> Class | None:
    """Enum members and named tuples are real ones, of real classes that point to their models."""
    cls = value.cls if isinstance(value, Instance) else vars(type(value)).get("modelled_by")
    return cls if isinstance(cls, Class) else None


def _is_data(value: Unknown) -> bool:
    """A text, or something made from a new id or a result."""
    return type(value) is Template or any(each.kind != PARAMETER for each in value.sources)


class Super(Model):
    __slots__ = ("after", "receiver")

    def __init__(self, after: Class, receiver: Class | Instance) -> None:
        self.after = after
        self.receiver = receiver

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        cls = self.receiver if isinstance(self.receiver, Class) else self.receiver.cls
        member = cls.lookup(name, self.after)
        if member is MISSING and name == "__init__":
            return Native(name, _do_nothing)
        if member is MISSING and name == "__new__":
            return vm.external("builtins.object.__new__", at)
        return cls.bind(vm, member, MISSING if cls is self.receiver else self.receiver, at)


def _do_nothing(vm: Interpreter, call: Call, /, *values: Value, **named: Value) -> None:
    return None


def _registries(metaclass: Class) -> list[str]:
    """What a metaclass that only keeps one instance of each class has beside its `__call__`."""
    return [name for name, value in metaclass.slots.items() if not isinstance(value, Closure)]


def create_class(vm: Interpreter, name: str, body: Scope, bases: Call) -> Value:
    metaclass = bases.named.get("metaclass")
    if isinstance(metaclass, Class) and set(metaclass.slots) <= {
        "__call__",
        *_registries(metaclass),
    }:
        body.slots.setdefault("__new__", metaclass)
    elif metaclass is not None and not isinstance(metaclass, Base):
        return vm.unknown(bases.at, "has a metaclass")
    modelled = [
        base
        if isinstance(base, Class | Base | Unknown)
        else External(bases.at, base.name if isinstance(base, Native) else name)
        for base in bases.positional
    ]
    cls = Class(name, bases.whole, body, modelled)
    cls.is_frozen, cls.keywords = bases.named.get("frozen") is True, frozenset(bases.named)
    body.slots[DEFINED_CLASS] = cls
    if isinstance(hook := cls.lookup("__init_subclass__", after=cls), Closure | Decorated):
        function = hook.function if isinstance(hook, Decorated) else hook
        vm.call(function, bases._replace(positional=(cls,)))
    for ancestor in cls.ancestors:
        if isinstance(ancestor, Base) and type(ancestor) is not Base:
            return ancestor.derive_class(vm, cls, bases.at)
    return cls
