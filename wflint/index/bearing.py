"""The part of a summary that has a bearing on the rest of the index.

Marks start from known words and spread only through words that come to have them. A use with none
of those words never had a mark, so an edit that adds or removes it leaves every mark as it was.
"""

import functools
from collections.abc import Callable, Iterable, Set

from wflint.index.summary import ARGUMENTS, INNER, UNNAMED, Definition, Import, Store, Summary


def heir_word(owner: str) -> str:
    """Stands for a class whose every attribute has marks, since it has them from a framework."""
    return f"{owner}()"


def new_positions(
    before: Summary, after: Summary, words: Set[str], is_own: Callable[[str], bool]
) -> dict[int, int] | None:
    """Where an edit has moved the definitions that have a bearing. None if it has changed that.

    `words` are all that have marks. `is_own` says whether a module is the project's.
    """
    if _imports(before, words, is_own) != _imports(after, words, is_own):
        return None
    old, new = _definitions(before, words), _definitions(after, words)
    are_alike = len(old) == len(new) and all(
        one == other or _cut_down(one, words) == _cut_down(other, words)
        for one, other in zip(old.values(), new.values(), strict=True)
    )
    return dict(zip(old, new, strict=True)) if are_alike else None


def _imports(summary: Summary, words: Set[str], is_own: Callable[[str], bool]) -> list[Import]:
    return [
        each
        for each in summary["imports"]
        if _has_one(f"{each['bound']}.{each['module']}", words) or is_own(each["module"])
    ]


def _definitions(summary: Summary, words: Set[str]) -> dict[int, Definition]:
    """By position. Marks pass through a class, even one that has none of its own."""
    return {
        position: each
        for position, each in enumerate(summary["definitions"])
        if each["kind"] == "class"
        or not words.isdisjoint([each["name"], heir_word(each["owner"]), *each["attributes"]])
        or _has_one(".".join(each["uses"]), words)
    }


def _has_one(use: str, words: Set[str]) -> bool:
    return not words.isdisjoint(use.split("."))


def _cut_down(definition: Definition, words: Set[str]) -> Definition:
    if definition["kind"] == "class":
        return definition
    is_an_heir = heir_word(definition["owner"]) in words

    @functools.cache
    def matters(use: str) -> bool:
        return _has_one(use, words) or (is_an_heir and use.startswith("."))

    uses = list(filter(matters, definition["uses"]))
    attributes = [each for each in definition["attributes"] if each in words]
    is_named = definition["name"] in words
    carriers = _carriers(definition, matters, {INNER, ARGUMENTS} if is_named else {INNER})

    def cut(sources: Iterable[str]) -> list[str]:
        kept = (each if matters(each) else each.partition(".")[0] for each in sources)
        return sorted({each for each in kept if each in carriers or matters(each)})

    last_parts = {UNNAMED, *(use.rpartition(".")[2] for use in uses)}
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
        "called": [each for each in definition["called"] if each in words or each in last_parts],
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
