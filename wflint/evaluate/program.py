"""All that an evaluation may ask about a project."""

from typing import Protocol, TypeAlias

from wflint.effects import NamedCalls
from wflint.findings import Location
from wflint.source import syntax

Definition: TypeAlias = tuple[str, str]
"""A file and the bare name of a function in it. The name of the module's own body is empty."""


class Program(Protocol):
    """The facts of a file depend on these answers alone, which is what lets them be cached."""

    @property
    def front_ends(self) -> tuple[str, ...]:
        """The names of those whose packages the project imports."""

    def is_large(self) -> bool:
        """Whether many of its functions, tests apart, reach a workflow."""

    def parsed(self, path: str) -> syntax.Module:
        """Raises `Unreadable`."""

    def resolve(self, importer: str, module: str) -> str | None:
        """The project's module that `module`, with any leading dots, means in `importer`."""

    def submodule(self, package: str, name: str) -> str | None: ...

    def named_calls(self, path: str) -> NamedCalls:
        """Those that the file's settings call effects, or harmless."""

    def reaching(self, path: str) -> frozenset[str]:
        """The names of the file's functions that reach something that a front end models."""

    def holding(self, path: str) -> frozenset[str]:
        """Those, and the ones that pass a workflow on. Empty if nothing in the file does either."""

    def writers(self, reader: str, name: str) -> tuple[Definition, ...]:
        """The reaching definitions of the reader's application that store under `name`."""

    def users(self, name: str) -> tuple[Definition, ...]:
        """The reaching definitions that mention `name`."""

    def served(self, path: str) -> tuple[tuple[str, Location], ...]:
        """The file's variables that a platform is told to run, and where it is told so."""
