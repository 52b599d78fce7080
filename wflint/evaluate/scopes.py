"""Variables."""

from wflint.evaluate.heap import Cell
from wflint.evaluate.values import MISSING, Value
from wflint.source import syntax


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

    @property
    def enclosing(self) -> "Scope":
        """What a function defined here can see, which leaves out a class body."""
        return self.parent.enclosing if self.annotations is not None and self.parent else self
