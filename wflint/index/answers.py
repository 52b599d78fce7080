"""The finished index."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from wflint.facts.values import is_a_test_file
from wflint.index.summary import Definition, Summary
from wflint.source.imports import CHANGES_AN_IMPORT

_REACHING_IN_A_LARGE_PROJECT = 100


class Reaching(TypedDict):
    """The definitions of one name in one file that matter. Words are joined, to load quickly."""

    name: str
    reaches: bool
    """If not, they only pass on or store something that may be a workflow."""
    nested: list[str]
    mentions: str


def definitions_of(summary: Summary, holding: Iterable[tuple[int, bool]]) -> list[Reaching]:
    """`holding` has the positions of those that matter, and whether each reaches."""
    named: dict[str, list[Definition]] = defaultdict(list)
    reaching = set()
    for position, reaches in holding:
        definition = summary["definitions"][position]
        named[name := function_name(definition)].append(definition)
        if reaches:
            reaching.add(name)
    return [
        {
            "name": name,
            "reaches": name in reaching,
            "nested": sorted({inner for each in own for inner in each["nested"]}),
            "mentions": _joined(with_originals(summary, _mentions(summary, own)) - {""}),
        }
        for name, own in sorted(named.items())
    ]


def function_name(definition: Definition) -> str:
    """Empty for what runs with the module's body."""
    return definition["name"] if definition["kind"] == "function" else ""


def with_originals(summary: Summary, names: set[str]) -> set[str]:
    """Adds the names that those which are aliases have where they come from."""
    aliases = (each for each in summary["imports"] if each["is_aliased"] and each["bound"] in names)
    return names | {each["name"] for each in aliases if each["name"]}


def _mentions(summary: Summary, definitions: list[Definition]) -> set[str]:
    heads = {use.partition(".")[0].lstrip("=") for each in definitions for use in each["uses"]}
    if any(_changes_an_import(summary, each) for each in definitions):
        heads.add(CHANGES_AN_IMPORT)
    return heads.union(*(each["attributes"] for each in definitions))


def _changes_an_import(summary: Summary, definition: Definition) -> bool:
    stores = definition["stores"] if definition["kind"] == "statement" else ()
    changed = (each["target"] for each in stores if each["how"] not in ("argument", "name"))
    heads = {target.partition(".")[0] for target in changed}
    return bool(heads) and any(each["bound"] in heads for each in summary["imports"])


def _joined(words: Iterable[str]) -> str:
    return f" {' '.join(sorted(words))} "


class Index(NamedTuple):
    """JSON data, so that it can be cached. Every answer is sorted."""

    front_ends: list[str]
    """The names of those whose packages the project imports."""
    unreadable: dict[str, list[Any]]
    """The reason, line and column, for each file that matters and cannot be read."""
    definitions: dict[str, list[Reaching]]
    stores: dict[str, list[list[str]]]
    """For each name that is stored under, the file and the name of each definition that does."""
    imports: dict[str, list[str]]
    """The project's files that each file imports, if something in it reaches."""

    @property
    def roots(self) -> list[str]:
        """The files that are worth evaluating."""
        return [
            path for path, of in self.definitions.items() if any(each["reaches"] for each in of)
        ]

    def is_large(self) -> bool:
        own = (of for path, of in self.definitions.items() if not is_a_test_file(path))
        return sum(each["reaches"] for of in own for each in of) > _REACHING_IN_A_LARGE_PROJECT

    def reaching(self, path: str) -> frozenset[str]:
        """The bare names of the file's reaching functions and methods, and of those inside them."""
        found = (each for each in self.definitions.get(path, ()) if each["reaches"])
        return frozenset(name for each in found for name in (each["name"], *each["nested"]) if name)

    def holding(self, path: str) -> frozenset[str]:
        """As `reaching`, with those that only pass a workflow on. A statement's name is empty."""
        found = self.definitions.get(path, ())
        return frozenset(name for each in found for name in (each["name"], *each["nested"]))

    def users(self, name: str) -> tuple[tuple[str, str], ...]:
        """The definitions that mention a name. A test is no part of an application's start-up."""
        word = _joined([name])
        return tuple(
            (path, each["name"])
            for path, found in self.definitions.items()
            if not is_a_test_file(path)
            for each in found
            if word in each["mentions"]
        )

    def writers(self, reader: str, name: str) -> tuple[tuple[str, str], ...]:
        """The definitions that store under a name, in the application nearest `reader`."""
        storing = self.stores.get(name, ())
        writers = [
            (path, each) for path, each in storing if path == reader or not is_a_test_file(path)
        ]
        paths = self._nearest(reader, {path for path, _ in writers})
        return tuple(each for each in writers if each[0] in paths)

    def _nearest(self, reader: str, paths: set[str]) -> set[str]:
        if reader in paths or len(paths) <= 1:
            return paths & {reader} or paths
        imported = self._imported_by(reader)
        connected = {
            path for path in paths if path in imported or reader in self._imported_by(path)
        }
        if connected:
            return connected
        shared = {path: _shared_folders(reader, path) for path in paths}
        most = max(shared.values())
        return {path for path in paths if shared[path] == most}

    def _imported_by(self, path: str) -> set[str]:
        found, pending = {path}, [path]
        while pending:
            new = set(self.imports.get(pending.pop(), ())) - found
            found |= new
            pending += new
        return found


def _shared_folders(one: str, other: str) -> int:
    return len(set(Path(one).parents) & set(Path(other).parents))
