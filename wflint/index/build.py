"""Builds the index in rounds. Each reads the files that could use what the last one found."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from wflint.index.answers import Index, Reaching, joined
from wflint.index.names import FrontEnd, Global, Names, Vocabulary
from wflint.index.prefilter import Prefilter
from wflint.index.reach import REACHES, Reach
from wflint.index.summary import Definition, Summary
from wflint.source.imports import Resolver


def build_index(
    paths: Iterable[str],
    front_ends: Sequence[FrontEnd],
    resolver: Resolver,
    read: Callable[[str], bytes],
    summaries: Callable[[Sequence[str]], Iterable[Summary]],
) -> Index:
    """`read` gives a file's bytes, and `summaries` gives `summarise` of each file of a batch."""
    prefilter = Prefilter({path: read(path) for path in paths})
    builder = _Builder(front_ends, resolver, prefilter)
    packages = {package for each in front_ends for package in each.packages}
    batch = prefilter.take(path for each in packages for path in prefilter.having(*each.split(".")))
    while batch:
        builder.add(zip(batch, summaries(batch), strict=True))
        batch = prefilter.take(builder.candidates())
    return builder.index()


class _Builder:
    def __init__(
        self, front_ends: Sequence[FrontEnd], resolver: Resolver, prefilter: Prefilter
    ) -> None:
        self._prefilter = prefilter
        self._vocabulary = Vocabulary(front_ends)
        self._names = Names(resolver)
        self._reach = Reach(self._names, self._vocabulary)
        self._framework_users: set[str] = set()
        self._exports: dict[str, set[str]] = defaultdict(set)
        """By module, the names that have been searched for."""

    def add(self, summaries: Iterable[tuple[str, Summary]]) -> None:
        in_use = len(self._vocabulary.roots)
        for path, summary in summaries:
            if any([self._vocabulary.notice(each) for each in summary["imports"]]):
                self._framework_users.add(path)
            self._reach.add(path, summary)
        if len(self._vocabulary.roots) > in_use:
            self._reach.start_again()
        self._reach.settle()

    def candidates(self) -> set[str]:
        """A superset of the files that could use something that has marks."""
        prefilter = self._prefilter
        found = set(self._reach.wanted)
        for key in self._vocabulary.keys:
            found.update(prefilter.having(key))
        for name, holders in self._reach.shared.items():
            for holder in holders:
                found.update(prefilter.having(name, holder))
        while new := self._new_exports():
            for module, names in new.items():
                self._exports[module] |= names
                found |= prefilter.importing(module, names)
        return found

    def _new_exports(self) -> dict[str, set[str]]:
        return {
            path: new
            for path, summary in self._reach.summaries.items()
            if (
                new := {*self._reach.globals[path], *self._passed_on(path, summary)}
                - self._exports[path]
            )
        }

    def _passed_on(self, path: str, summary: Summary) -> Iterator[str]:
        """The names that a file imports, and that would matter to a file that took them from it."""
        for each in summary["imports"]:
            module = self._names.module(path, each["module"])
            name, bound = each["name"], each["bound"]
            if isinstance(module, str):
                if name == "*":
                    yield from self._vocabulary.roots_under(module)
                elif self._vocabulary.roots_under(f"{module}.{name}"):
                    yield bound
            elif name == "*":
                yield from self._exports[module.path]
            elif name in self._exports[module.path]:
                yield bound
            elif each["is_aliased"] and bound not in self._exports[path]:
                meanings = self._names.meanings(path, bound, lambda _: None)
                modules = [m for m in meanings if isinstance(m, Global) and not m.name]
                if any(self._exports[m.path] for m in modules):
                    yield bound

    def index(self) -> Index:
        reach = self._reach
        found: dict[str, dict[str, list[Definition]]] = defaultdict(lambda: defaultdict(list))
        for (path, position), marks in sorted(reach.marked.items()):
            summary = reach.summaries[path]
            if REACHES in marks and not summary["problem"]:
                definition = summary["definitions"][position]
                name = definition["name"] if definition["kind"] == "function" else ""
                found[path][name].append(definition)
        marked = {path for path, _ in reach.marked}
        return Index(
            front_ends=sorted(self._vocabulary.roots),
            unreadable={
                path: [problem["reason"], problem["line"], problem["column"]]
                for path in sorted(marked | self._framework_users)
                if (problem := reach.summaries[path]["problem"])
            },
            definitions={
                path: [
                    _reaching(reach.summaries[path], name, named[name]) for name in sorted(named)
                ]
                for path, named in found.items()
            },
            imports={path: sorted(self._names.imported_files(path)) for path in sorted(marked)},
        )


def _reaching(summary: Summary, name: str, definitions: list[Definition]) -> Reaching:
    mentions: set[str] = set()
    stores: set[str] = set()
    for each in definitions:
        mentions.update(
            each["attributes"], (use.partition(".")[0].lstrip("=") for use in each["uses"])
        )
        targets = [store["target"].rpartition(".") for store in each["stores"]]
        stores.update(last for holder, dot, last in targets if holder or not dot)
    for imported in summary["imports"]:
        if imported["is_aliased"] and imported["name"]:
            for words in (mentions, stores):
                if imported["bound"] in words:
                    words.add(imported["name"])
    nested = sorted({inner for each in definitions for inner in each["nested"]})
    return {
        "name": name,
        "nested": nested,
        "mentions": joined(mentions - {""}),
        "stores": joined(stores),
    }
