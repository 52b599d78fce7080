"""The part of a summary that has a bearing on the rest of the index.

Marks start from known words and spread only through words that come to have them. A use with none
of those words never had a mark, so an edit that adds or removes it leaves every mark as it was.
"""

from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from wflint.index.summary import ARGUMENTS, INNER, Definition, Import, Store, Summary


class Bearing(NamedTuple):
    imports: list[Import]
    definitions: dict[int, Definition]
    """By their positions in the summary."""

    def is_like(self, other: "Bearing") -> bool:
        mine, theirs = (list(each.definitions.values()) for each in (self, other))
        return self.imports == other.imports and mine == theirs


def heir_word(owner: str) -> str:
    """Stands for a class whose every attribute has marks, since it has them from a framework."""
    return f"{owner}()"


def bearing_of(summary: Summary, words: Set[str], is_own: Callable[[str], bool]) -> Bearing:
    """`words` are all that have marks. `is_own` says whether a module is the project's."""
    imports = [
        each
        for each in summary["imports"]
        if _has_one(f"{each['bound']}.{each['module']}", words) or is_own(each["module"])
    ]
    definitions = {
        position: cut
        for position, each in enumerate(summary["definitions"])
        if (cut := _cut_down(each, words))
    }
    return Bearing(imports, definitions)


def _has_one(use: str, words: Set[str]) -> bool:
    return not words.isdisjoint(use.split("."))


def _cut_down(definition: Definition, words: Set[str]) -> Definition | None:
    """None if nothing is left."""
    if definition["kind"] == "class":  # Marks pass through a class that has none of its own.
        return definition
    is_an_heir = heir_word(definition["owner"]) in words

    def matters(use: str) -> bool:
        return _has_one(use, words) or (is_an_heir and use.startswith("."))

    uses = list(filter(matters, definition["uses"]))
    attributes = [each for each in definition["attributes"] if each in words]
    is_named = definition["name"] in words
    if not (uses or attributes or is_named):
        return None
    carriers = _carriers(definition, matters, {INNER, ARGUMENTS} if is_named else {INNER})

    def cut(sources: Iterable[str]) -> list[str]:
        kept = (each if matters(each) else each.partition(".")[0] for each in sources)
        return sorted({each for each in kept if each in carriers or matters(each)})

    last_parts = {use.rpartition(".")[2] for use in uses}
    stores: list[Store] = [
        {**store, "sources": sources}
        for store in definition["stores"]
        if (sources := cut(store["sources"]))
    ]
    return {
        **definition,
        "nested": [],
        "uses": uses,
        "attributes": attributes,
        "taken": [each for each in definition["taken"] if each in words or each in last_parts],
        "flows": {name: cut(of) for name, of in definition["flows"].items() if name in carriers},
        "stores": stores,
    }


def _carriers(definition: Definition, matters: Callable[[str], bool], given: set[str]) -> set[str]:
    """With those that are given, the locals that may come from a use that matters."""
    carriers = set(given)
    while new := {
        local
        for local, sources in definition["flows"].items()
        if local not in carriers
        if any(matters(each) or each.partition(".")[0] in carriers for each in sources)
    }:
        carriers |= new
    return carriers
