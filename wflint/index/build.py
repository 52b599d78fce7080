"""Builds the index in rounds. Each reads the files that could use what the last one found."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from wflint.index.answers import Index, Reaching, is_test, joined
from wflint.index.names import FrontEnd, Global, Names, Vocabulary
from wflint.index.prefilter import Prefilter
from wflint.index.reach import Reach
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
    while batch := prefilter.take(builder.candidates()):
        builder.add(zip(batch, summaries(batch), strict=True))
    return builder.index()


class _Builder:
    def __init__(
        self, front_ends: Sequence[FrontEnd], resolver: Resolver, prefilter: Prefilter
    ) -> None:
        self._front_ends = front_ends
        self._prefilter = prefilter
        self._resolver = resolver
        self._vocabulary = Vocabulary(front_ends)
        self._names = Names(resolver)
        self._reach = Reach(self._names, self._vocabulary)
        self._framework_users: set[str] = set()
        self._exports: dict[str, set[str]] = defaultdict(set)
        """By module, the names that have been searched for."""
        self._unsearched: list[Global] = []
        self._takers: dict[Global, list[Global]] = defaultdict(list)

    def add(self, summaries: Iterable[tuple[str, Summary]]) -> None:
        in_use = len(self._vocabulary.roots)
        for path, summary in summaries:
            self._note_imports(path, summary)
            self._reach.add(path, summary)
        if len(self._vocabulary.roots) > in_use:
            self._reach.start_again()
        self._reach.settle()

    def candidates(self) -> set[str]:
        """A superset of the files that could use something that has marks."""
        prefilter = self._prefilter
        found = self._reach.wanted.union(*map(self._users_of, self._front_ends))
        for key in self._vocabulary.keys:
            found.update(prefilter.having(key))
        for method in self._vocabulary.run_methods:
            found.update(each for each in prefilter.having(method) if not is_test(each))
        for name, holders in self._reach.shared.items():
            for holder in holders:
                found.update(each for each in prefilter.having(name, holder) if not is_test(each))
        for module, names in self._new_exports().items():
            importers = prefilter.importing(module, names)
            found.update(each for each in importers if is_test(module) or not is_test(each))
        # A module can be had from a file that imports it and names nothing in it.
        exporting = [path for path, names in self._exports.items() if names]
        modules = {part for path in exporting for part in path.removesuffix(".py").split(os.sep)}
        found.update(path for path, name in self._reach.unread_names if name in modules)
        return found

    def _users_of(self, front_end: FrontEnd) -> set[str]:
        """Most tests that import a package name none of its roots, and need not be read."""
        having = self._prefilter.having
        users = {path for package in front_end.packages for path in having(*package.split("."))}
        if others := {path for path in users if not is_test(path)}:
            return others
        roots = self._vocabulary.roots.get(front_end.name)
        return users if roots is None else self._prefilter.with_any(users, roots)

    def _note_imports(self, path: str, summary: Summary) -> None:
        """What a file imports can be imported from it in turn."""
        for each in summary["imports"]:
            name, bound = each["name"], Global(path, each["bound"])
            module = self._names.module(path, each["module"])
            if isinstance(module, str):
                if self._vocabulary.notice(each) and not is_test(path):
                    self._framework_users.add(path)
                roots = self._vocabulary.roots_under(f"{module}.{name}")
                if name == "*":
                    self._unsearched += [Global(path, root) for root in roots]
                elif name in roots or (roots and not (name or "")[:1].isupper()):  # Or a module.
                    self._unsearched.append(bound)
                continue
            self._pass_on(Global(module.path, name or "*"), bound)
            if (
                name
                and each["is_aliased"]
                and (inner := self._resolver.submodule(module.path, name))
            ):
                self._pass_on(Global(inner, "*"), bound)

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

    def index(self) -> Index:
        reach = self._reach
        named: dict[Global, list[int]] = defaultdict(list)
        for path, position in sorted(reach.holding):
            if not (summary := reach.summaries[path])["problem"]:
                definition = summary["definitions"][position]
                name = definition["name"] if definition["kind"] == "function" else ""
                named[Global(path, name)].append(position)
        definitions: dict[str, list[Reaching]] = {}
        stores: dict[str, list[list[str]]] = {}
        for (path, name), positions in sorted(named.items()):
            summary = reach.summaries[path]
            own = [summary["definitions"][each] for each in positions]
            reaches = any(reach.marked[path, each] for each in positions)
            definitions.setdefault(path, []).append(_reaching(summary, name, own, reaches=reaches))
            targets = (target for each in positions for target in reach.stored[path, each])
            for stored in sorted(_with_originals(summary, _last_names(targets))):
                stores.setdefault(stored, []).append([path, name])
        marked = {path for path, _ in reach.marked}
        return Index(
            front_ends=sorted(self._vocabulary.roots),
            unreadable={
                path: [problem["reason"], problem["line"], problem["column"]]
                for path in sorted(marked | self._framework_users)
                if (problem := reach.summaries[path]["problem"])
            },
            definitions=definitions,
            stores=stores,
            imports={path: sorted(self._names.imported_files(path)) for path in sorted(marked)},
        )


def _bound_as(bound: Global, name: str) -> Global:
    return Global(bound.path, name) if bound.name == "*" else bound


def _reaching(summary: Summary, name: str, own: list[Definition], *, reaches: bool) -> Reaching:
    mentions = {use.partition(".")[0].lstrip("=") for each in own for use in each["uses"]}
    mentions.update(*(each["attributes"] for each in own))
    return {
        "name": name,
        "reaches": reaches,
        "nested": sorted({inner for each in own for inner in each["nested"]}),
        "mentions": joined(_with_originals(summary, mentions) - {""}),
    }


def _last_names(targets: Iterable[str]) -> set[str]:
    """Without the attributes of `self`."""
    parts = (target.rpartition(".") for target in targets)
    return {last for holder, dot, last in parts if holder or not dot}


def _with_originals(summary: Summary, names: set[str]) -> set[str]:
    """Adds the names that those which are aliases have where they come from."""
    aliases = (each for each in summary["imports"] if each["is_aliased"] and each["bound"] in names)
    return names | {each["name"] for each in aliases if each["name"]}
