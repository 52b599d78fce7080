"""Builds the index in rounds. Each reads the files that could use what the last one found."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from wflint.facts.values import is_a_test_file
from wflint.index.answers import Index, definitions_of, function_name, with_originals
from wflint.index.basis import Basis
from wflint.index.names import FrontEnd, Global, Names, Vocabulary
from wflint.index.prefilter import Prefilter, Search
from wflint.index.reach import Reach
from wflint.index.summary import Import, Summary
from wflint.source.imports import COMMON_NAMES, Resolver


def build_index(
    imports: Mapping[str, Sequence[str]],
    front_ends: Sequence[FrontEnd],
    resolver: Resolver,
    read: Callable[[str], bytes],
    summaries: Callable[[Sequence[str]], Iterable[Summary]],
) -> tuple[Index, Basis]:
    """`imports` has every file, with those that it may import.

    `read` gives a file's bytes, and `summaries` gives `summarise` of each file of a batch.
    """
    prefilter = Prefilter({path: read(path) for path in imports}, imports)
    builder = _Builder(front_ends, resolver)
    # Tests wait a round, since most of them name none of the roots of a front end in use.
    batch = prefilter.take(builder.first_searches())
    while True:
        builder.add(zip(batch, summaries(batch), strict=True))
        if not (batch := prefilter.take(builder.new_searches(), builder.wanted())):
            return builder.finish()


class _Builder:
    def __init__(self, front_ends: Sequence[FrontEnd], resolver: Resolver) -> None:
        self._front_ends = front_ends
        self._searches: dict[Search, None] = {}
        self._resolver = resolver
        self._vocabulary = Vocabulary(front_ends)
        self._names = Names(resolver, self._vocabulary)
        self._reach = Reach(self._names, self._vocabulary)
        self._framework_users: set[str] = set()
        self._exports: dict[str, set[str]] = defaultdict(set)
        """By module, the names that have been searched for."""
        self._unsearched: list[Global] = []
        self._takers: dict[Global, list[Global]] = defaultdict(list)
        self._in_doubt: list[tuple[str, Import, str]] = []
        """Imports from a module of the project's that has a framework's name, with its path."""

    def add(self, summaries: Iterable[tuple[str, Summary]]) -> None:
        in_use = len(self._vocabulary.roots)
        for path, summary in summaries:
            self._note_imports(path, summary)
            self._reach.add(path, summary)
        self._settle_doubts()
        if len(self._vocabulary.roots) > in_use:
            self._reach.start_again()
        self._reach.settle()

    def first_searches(self) -> list[Search]:
        return self._new(
            Search("package", package) for each in self._front_ends for package in each.packages
        )

    def new_searches(self) -> list[Search]:
        """With the earlier ones, they find every file that could use something that has marks."""
        return self._new(self._for_what_has_marks())

    def wanted(self) -> set[str]:
        """A module can be had from a file that imports it and names nothing in it."""
        modules = self._exporting_modules()
        passing_on = {path for path, name in self._names.unread if name in modules}
        return self._reach.wanted | passing_on

    def _new(self, searches: Iterable[Search]) -> list[Search]:
        new = [each for each in searches if each not in self._searches]
        self._searches.update(dict.fromkeys(new))
        return new

    def _for_what_has_marks(self) -> Iterator[Search]:
        vocabulary = self._vocabulary
        for front_end in self._front_ends:
            roots = tuple(sorted(vocabulary.roots.get(front_end.name, ())))
            yield from (Search("tested package", each, roots) for each in front_end.packages)
        yield from (Search("key", key) for key in sorted(vocabulary.keys))
        yield from (Search("attribute", method) for method in sorted(vocabulary.run_methods))
        for name, holders in self._reach.shared.items():
            yield from (Search("attribute", name, (holder,)) for holder in holders)
        for module, names in self._new_exports().items():
            yield Search("module", module, tuple(sorted(names)))

    def _exporting_modules(self) -> set[str]:
        """Their names, and those of the packages around them."""
        exporting = [path for path, names in self._exports.items() if names]
        return {part for path in exporting for part in path.removesuffix(".py").split(os.sep)}

    def _note_imports(self, path: str, summary: Summary) -> None:
        """What a file imports can be imported from it in turn."""
        for each in summary["imports"]:
            name, bound = each["name"], Global(path, each["bound"])
            module = self._names.module(path, each["module"])
            if isinstance(module, str):
                if self._vocabulary.notice(each) and not is_a_test_file(path):
                    self._framework_users.add(path)
                roots = self._vocabulary.roots_under(qualified := f"{module}.{name}")
                may_be_a_module = roots and not (name or "")[:1].isupper()
                if name == "*":
                    self._unsearched += [Global(path, root) for root in roots]
                elif may_be_a_module or self._vocabulary.is_root(qualified):
                    self._unsearched.append(bound)
                continue
            self._pass_on(Global(module.path, name or "*"), bound)
            if name and each["module"] in COMMON_NAMES:
                self._in_doubt.append((path, each, module.path))
            if (
                name
                and each["is_aliased"]
                and (inner := self._resolver.submodule(module.path, name))
            ):
                self._pass_on(Global(inner, "*"), bound)

    def _settle_doubts(self) -> None:
        """A name that the project's own module does not have can only be the framework's."""
        doubts, self._in_doubt = self._in_doubt, []
        for path, imported, module in doubts:
            name, summary = imported["name"] or "", self._reach.summaries.get(module)
            if self._resolver.submodule(module, name):
                continue
            if summary is None and module.endswith(".py"):
                self._reach.wanted.add(module)
                self._in_doubt.append((path, imported, module))
            elif summary is None or not _binds(summary, name):
                self._vocabulary.notice(imported)
                self._unsearched.append(Global(path, imported["bound"]))

    def _pass_on(self, source: Global, bound: Global) -> None:
        """A `source` named `*` stands for every name of its module."""
        self._takers[source].append(bound)
        exported = self._exports[source.path]
        for name in exported if source.name == "*" else exported & {source.name}:
            self._unsearched.append(_bound_as(bound, name))

    def _new_exports(self) -> dict[str, set[str]]:
        """By module, the names that have come to matter to a file that imports them."""
        pending, self._unsearched = self._unsearched, []
        pending += [Global(path, name) for path, of in self._reach.globals.items() for name in of]
        new: dict[str, set[str]] = defaultdict(set)
        while pending:
            path, name = export = pending.pop()
            if name not in self._exports[path]:
                self._exports[path].add(name)
                new[path].add(name)
                takers = (*self._takers.get(export, ()), *self._takers.get(Global(path, "*"), ()))
                pending += [_bound_as(bound, name) for bound in takers]
        return new

    def finish(self) -> tuple[Index, Basis]:
        reach = self._reach
        holding: dict[str, list[tuple[int, bool]]] = {}
        stored: dict[Global, set[str]] = defaultdict(set)
        for path, position in sorted(reach.holding):
            if not (summary := reach.summaries[path])["problem"]:
                holding.setdefault(path, []).append((position, reach.marked[path, position]))
                name = Global(path, function_name(summary["definitions"][position]))
                targets = reach.stored[path, position]
                with_holders = {".".join(target.split(".")[-2:]) for target in targets}
                stored[name] |= with_originals(summary, _last_names(targets)) | with_holders
        stores: dict[str, list[list[str]]] = {}
        for writer, names in sorted(stored.items()):
            for each in sorted(names):
                stores.setdefault(each, []).append(list(writer))
        marked = {path for path, _ in reach.marked}
        index = Index(
            front_ends=sorted(self._vocabulary.roots),
            unreadable={
                path: [problem["reason"], problem["line"], problem["column"]]
                for path in sorted(marked | self._framework_users)
                if (problem := reach.summaries[path]["problem"])
            },
            definitions={
                path: definitions_of(reach.summaries[path], its) for path, its in holding.items()
            },
            stores=stores,
            imports={path: sorted(self._names.imported_files(path)) for path in sorted(marked)},
        )
        words = self._vocabulary.words() | reach.words() | self._exporting_modules()
        words.update(*self._exports.values())
        methods = sorted(self._vocabulary.run_methods)
        return index, Basis(list(self._searches), sorted(words - {""}), methods, holding)


def _binds(summary: Summary, name: str) -> bool:
    own = (each for each in summary["imports"] if each["module"] not in COMMON_NAMES)
    return any(each["bound"] in (name, "*") for each in own) or any(
        name in (each["name"], *(store["target"] for store in each["stores"]))
        for each in summary["definitions"]
    )


def _bound_as(bound: Global, name: str) -> Global:
    return Global(bound.path, name) if bound.name == "*" else bound


def _last_names(targets: Iterable[str]) -> set[str]:
    """Without the attributes of `self`."""
    parts = (target.rpartition(".") for target in targets)
    return {last for holder, dot, last in parts if holder or not dot}
