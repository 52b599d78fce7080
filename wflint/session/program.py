"""A project as evaluation sees it."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from wflint import frameworks
from wflint.effects import NamedCalls
from wflint.facts.serving import Served
from wflint.findings import Location
from wflint.index import Index
from wflint.session import langgraph_json
from wflint.session.inputs import Environment, Recorder
from wflint.session.projects import with_parents
from wflint.source.imports import Resolver

if TYPE_CHECKING:
    from wflint.evaluate.program import Definition
    from wflint.source import syntax


def make_resolver(environment: Environment) -> Resolver:
    packages = {package for each in frameworks.front_ends().values() for package in each}
    return Resolver(environment.listing, environment.import_roots, packages)


class Interrupted(BaseException):
    """Unlike an `Exception`, it is not taken for an internal error."""


class RecordedProgram(Recorder):
    """A `Program` that notes what it is asked."""

    def __init__(
        self,
        environment: Environment,
        resolver: Resolver,
        index: Index,
        may_go_on: Callable[[], bool] = lambda: True,
    ) -> None:
        super().__init__()
        self._may_go_on = may_go_on
        self._environment = environment
        self._resolver = resolver
        self._index = index
        self._trees: dict[str, syntax.Module] = {}

    @property
    def front_ends(self) -> tuple[str, ...]:
        return self.front_end_names()

    def front_end_names(self) -> tuple[str, ...]:
        return self._noted("front_end_names", lambda: tuple(self._index.front_ends))

    def is_large(self) -> bool:
        return self._noted("is_large", self._index.is_large)

    def digest(self, path: str) -> str:
        return self._noted("digest", self._environment.digest, path)

    def parsed(self, path: str) -> "syntax.Module":
        # Held here, since one evaluation must not meet two trees of a file.
        if path not in self._trees:
            self.digest(path)
            self._trees[path] = self._environment.files.parsed(path)
        return self._trees[path]

    def resolve(self, importer: str, module: str) -> str | None:
        return self._noted("resolve", self._resolver.resolve, importer, module)

    def submodule(self, package: str, name: str) -> str | None:
        return self._noted("submodule", self._resolver.submodule, package, name)

    def named_calls(self, path: str) -> NamedCalls:
        return self._noted("named_calls", self._environment.named_calls, path)

    def reaching(self, path: str) -> frozenset[str]:
        """Every call of a function asks this, so it is also where `Interrupted` is raised."""
        if not self._may_go_on():
            raise Interrupted
        return self._noted("reaching", self._index.reaching, path)

    def holding(self, path: str) -> frozenset[str]:
        return self._noted("holding", self._index.holding, path)

    def writers(self, reader: str, name: str) -> tuple["Definition", ...]:
        return self._noted("writers", self._index.writers, reader, name)

    def users(self, name: str) -> tuple["Definition", ...]:
        return self._noted("users", self._index.users, name)

    def served(self, path: str) -> tuple[tuple[str, Location], ...]:
        return self._noted("served", self._served, path)

    def _served(self, path: str) -> tuple[tuple[str, Location], ...]:
        folders = with_parents(os.path.dirname(path))
        facts = langgraph_json.facts_in(folders, self._environment.content, self._resolver.resolve)
        graphs = (each for each in facts if isinstance(each, Served))
        return tuple((each.name, each.where.at) for each in graphs if str(each.path) == path)
