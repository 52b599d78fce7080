"""Points in an evaluation."""

from typing import NamedTuple, TypeAlias

from wflint.evaluate.paths import Circumstances
from wflint.evaluate.scopes import Scope
from wflint.evaluate.values import Value
from wflint.source import syntax
from wflint.source.file import Site

Enclosing: TypeAlias = syntax.Try | syntax.With | syntax.For | syntax.While | syntax.Comprehension


class Place(NamedTuple):
    """A point in an evaluation: where it is, the calls that led there and what they assumed."""

    at: Site
    callers: tuple[Site, ...]
    """Innermost last."""
    circumstances: Circumstances


class Frame(NamedTuple):
    """A call that is being followed."""

    function: syntax.Function
    scope: Scope
    callers: tuple[Site, ...]
    """The calls that led to it. Its own is last."""
    doubts: int
    """How many conditions were open when it began."""

    @property
    def at(self) -> Site:
        return self.callers[-1]


class Thread(NamedTuple):
    """A call that has a function run in another thread."""

    at: Site
    call_depth: int
    has_context: bool
    """It is given a copy of the caller's context variables."""


class Enclosure(NamedTuple):
    """A `try`, `with`, loop or comprehension that is being run, in this call or in a caller."""

    node: Enclosing
    scope: Scope
    manager: Value
    call_depth: int
    item: Value = None
    """That of this round of a `for` loop, or the unknown condition of a `while` loop."""
