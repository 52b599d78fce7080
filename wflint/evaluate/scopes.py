"""Variables."""

from typing import TYPE_CHECKING

from wflint.evaluate.heap import Cell
from wflint.evaluate.values import MISSING, Object, Value
from wflint.source import syntax
from wflint.source.file import Site

if TYPE_CHECKING:
    from wflint.evaluate.interpreter import Interpreter


class Deferred(Object):
    """A variable's value that is only worked out if it is read."""

    __slots__ = ()

    def force(self, vm: "Interpreter") -> Value:
        raise NotImplementedError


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

    def find(self, name: str) -> Value:
        """The value as it is stored, which may be deferred or MISSING."""
        scope: Scope | None = self
        while scope is not None:
            if name in scope.slots:
                return scope.slots[name]
            is_global = scope.function is not None and name in scope.function.global_names
            scope = scope.module if is_global else scope.parent
        return MISSING

    def read(self, vm: "Interpreter", name: str, at: Site) -> Value:
        value = self.find(name)
        if value is MISSING:
            return vm.external(f"builtins.{name}", at)
        return value.force(vm) if isinstance(value, Deferred) else value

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
        if name in self.slots:
            return self
        return self.parent.owner_of(name) if self.parent else None

    @property
    def enclosing(self) -> "Scope":
        """What a function defined here can see, which leaves out a class body."""
        return self.parent.enclosing if self.annotations is not None and self.parent else self
