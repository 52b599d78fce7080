"""Variables."""

from collections.abc import Hashable, Sequence, Set
from typing import Any

from wflint.evaluate.heap import Cell
from wflint.evaluate.values import MISSING, Object, Unknown, Value, join
from wflint.source import syntax


class Deferred(Object):
    """A variable's value that is only worked out if it is read."""

    __slots__ = ()

    @property
    def may_change(self) -> bool:
        """Whether it may be a container or a builder of its module's own."""
        return False

    @property
    def as_far_as_known(self) -> Value:
        """What can be said of it without running anything."""
        return self

    def force(self, vm: Any) -> Value:
        """`vm` is the interpreter, which this module lies below."""
        raise NotImplementedError


class _DeferredChoice(Deferred):
    """What ways through the code leave in a variable, if one of them leaves it deferred."""

    __slots__ = ("cause", "choice", "name", "options")

    def __init__(self, options: Sequence[Value], cause: Unknown, name: Hashable) -> None:
        self.options = options
        """Empty once they have been worked out."""
        self.choice = join(options, cause, name)
        self.cause = cause
        self.name = name

    @property
    def as_far_as_known(self) -> Value:
        return self.choice

    def force(self, vm: Any) -> Value:
        options, self.options = self.options, ()
        if options:
            forced = [each.force(vm) if isinstance(each, Deferred) else each for each in options]
            self.choice = join(forced, self.cause, self.name)
        return self.choice


class Scope(Cell):
    """The variables of a module, a class body, a call or a comprehension."""

    __slots__ = ("annotations", "function", "is_comprehension", "module", "parent", "source")

    def __init__(
        self, parent: "Scope | syntax.Module", function: syntax.Function | None = None
    ) -> None:
        super().__init__()
        self.parent = parent if isinstance(parent, Scope) else None
        self.module: Scope = self.parent.module if self.parent else self
        self.source: syntax.Module = parent.source if isinstance(parent, Scope) else parent
        self.function = function
        self.is_comprehension = False
        self.annotations: dict[str, syntax.Expression] | None = None
        """Kept for a class body alone."""

    def merged(self, key: Hashable, values: Sequence[Value], cause: Unknown) -> Value:
        differ = any(each is not values[0] for each in values)
        if differ and any(isinstance(each, Deferred) for each in values):
            return _DeferredChoice(values, cause, key)
        return super().merged(key, values, cause)

    def find(self, name: str) -> Value:
        """The value as it is stored, which may be deferred or MISSING."""
        owner = self.owner_of(name)
        return owner.slots[name] if owner else MISSING

    def holder_of(self, name: str) -> "Scope":
        """The scope that an assignment to `name` here writes to."""
        if self.function is None:
            return self
        if name in self.function.global_names:
            return self.module
        if name in self.function.nonlocal_names:
            return self.parent.owner_of(name) or self if self.parent else self
        return self

    def owner_of(self, name: str) -> "Scope | None":
        """The nearest scope in which `name` is bound."""
        scope: Scope | None = self
        while scope is not None and name not in scope.slots:
            is_global = scope.function is not None and name in scope.function.global_names
            scope = scope.module if is_global else scope.parent
        return scope

    def owners_of(self, names: Set[str]) -> "list[tuple[str, Scope]]":
        """Those of the names that are bound, in order, each with its `owner_of`."""
        bound, scope = names & self.slots.keys(), self
        while scope.parent:
            scope = scope.parent
            bound |= names & scope.slots.keys()
        return [(name, owner) for name in sorted(bound) if (owner := self.owner_of(name))]

    @property
    def enclosing(self) -> "Scope":
        """What a function defined here can see, which leaves out a class body."""
        return self.parent.enclosing if self.annotations is not None and self.parent else self
