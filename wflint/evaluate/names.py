"""The qualified names that have a model."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import TypeAlias

from wflint.evaluate.values import MISSING, Value

CallHandler: TypeAlias = Callable[..., Value]


class Names:
    """Joins tables of models.

    Besides a qualified name, a key may be `*.name` for a method on an unknown receiver,
    `*.name=` for an assignment to such an attribute, `*.name[]` for reading an entry of it,
    or `prefix.*` for any call below a package that has no model of its own. Those are functions of
    the interpreter, the call and the unknown callee, which return MISSING to leave it unknown.
    The model under `raise name` is called where an exception of that class is raised. Under
    `package.Class[]` is the attribute in which a generic class has its first argument's instance.
    """

    def __init__(
        self, tables: Iterable[Mapping[str, Value | CallHandler]], roots: Set[str]
    ) -> None:
        self.roots = roots
        """Those that make a workflow, a store or a pause."""
        self._models: dict[str, Value] = {}
        self._patterns: defaultdict[str, list[CallHandler]] = defaultdict(list)
        for table in tables:
            for name, model in table.items():
                if callable(model):
                    self._patterns[name].append(model)
                else:
                    self._models[name] = model
        self._packages = {name.partition(".")[0] for name in self._models}

    def model_of(self, name: str) -> Value:
        return self._models.get(name, MISSING)

    def handlers_for(self, callee: str) -> Sequence[CallHandler]:
        """Those that may know an unknown call, by its qualified name, most particular first."""
        prefix, _, last = callee.rpartition(".")
        handlers = list(self._patterns.get(f"*.{last}", ()))
        while prefix:
            handlers += self._patterns.get(f"{prefix}.*", ())
            prefix = prefix.rpartition(".")[0]
        return handlers

    def covers(self, module: str) -> bool:
        return module.partition(".")[0] in self._packages

    def members_of(self, module: str) -> list[str]:
        split = (name.rpartition(".") for name in self._models)
        return [name for prefix, _, name in split if prefix == module]
