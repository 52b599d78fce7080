"""Keeps an index through the edits that change nothing of what their files show to others."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wflint.index.answers import Index, definitions_of
from wflint.index.bearing import new_positions
from wflint.index.drivers import drivers_in
from wflint.index.prefilter import Prefilter, Search
from wflint.index.summary import Summary
from wflint.source.imports import Resolver


class Basis(NamedTuple):
    """How an index came about, as JSON data."""

    searches: list[Search]
    words: list[str]
    """All those that have marks."""
    run_methods: list[str]
    holding: dict[str, list[tuple[int, bool]]]
    """By file, the positions of the definitions that matter, and whether each reaches."""


class Revision:
    """Its `index` and `basis` are those that building anew would give, while each edit is taken."""

    def __init__(self, index: Index, basis: Basis, resolver: Resolver) -> None:
        self.index = index._replace(definitions=dict(index.definitions))
        self.basis = basis._replace(holding=dict(basis.holding))
        self._resolver = resolver
        self._words = frozenset(basis.words)

    def takes_unread(
        self, contents: Mapping[str, bytes], imports: Mapping[str, Sequence[str]]
    ) -> bool:
        """Whether files that had no summary still need none."""
        return not (contents and Prefilter(contents, imports).take(self.basis.searches))

    def takes(self, path: str, before: Summary, after: Summary) -> bool:
        """Whether an edit leaves every mark as it was. The file's own entries then follow it."""
        if before == after:
            return True
        methods, resolve = set(self.basis.run_methods), self._resolver.resolve
        if before["problem"] or after["problem"]:
            return False
        moved = new_positions(before, after, self._words, lambda name: bool(resolve(path, name)))
        if moved is None or drivers_in(before, methods) != drivers_in(after, methods):
            return False
        if holding := self.basis.holding.get(path):
            holding = [(moved[position], reaches) for position, reaches in holding]
            self.basis.holding[path] = holding
            self.index.definitions[path] = definitions_of(after, holding)
        return True
