"""Builds a project's index, unless the edits since the last one leave it good."""

import functools
from collections.abc import Sequence

from wflint import frameworks
from wflint.index import Basis, FrontEnd, Index, Revision, Summary, Words, build_index
from wflint.session.codec import decode, encode, from_json
from wflint.session.imports import import_graph, imported_files
from wflint.session.inputs import Environment, Inputs, digests_in
from wflint.session.memory import Indexed
from wflint.session.projects import Project
from wflint.session.workers import Workers
from wflint.source.imports import Resolver


class Indexer:
    """`known` holds summaries as JSON text, by the digest of a file's content, and is added to."""

    def __init__(
        self,
        environment: Environment,
        resolver: Resolver,
        workers: Workers,
        known: dict[str, str],
    ) -> None:
        self._environment = environment
        self._files = environment.files
        self._resolver = resolver
        self._workers = workers
        self._known = known

    def index(self, project: Project, earlier: Indexed | None) -> Indexed:
        is_same_project = earlier and earlier.paths == list(project.paths)
        if earlier and is_same_project and (revision := self._revised(earlier)):
            index, basis = revision.index, revision.basis
            imports, summarised = earlier.imports, earlier.summarised
        else:
            modelled = self._environment.modelled_folders(project.root)
            paths = [path for path in project.paths if not path.startswith(modelled)]
            imports = import_graph(paths, self._resolver, self._files.code)
            summarised = []

            def summaries(paths: Sequence[str]) -> list[Summary]:
                summarised.extend(paths)
                return self._summaries(paths)

            read = self._files.code
            index, basis = build_index(imports, _front_ends(), self._resolver, read, summaries)
        for path in imports:
            self._environment.digest(path)
        return Indexed(
            list(project.paths),
            encode(self._environment.inputs),
            imports,
            summarised,
            {digest: self._known[digest] for digest in map(self._files.digest, summarised)},
            index,
            basis,
        )

    def _revised(self, earlier: Indexed) -> Revision | None:
        """None if the index must be built again. Few edits change what a file shows to others."""
        inputs: Inputs = decode(earlier.inputs)
        if not self._environment.still_gives(tuple(x for x in inputs if x[0][0] != "digest")):
            return None
        digests = digests_in(inputs)
        edited = {
            path: self._files.code(path)
            for path in earlier.imports
            if self._files.digest(path) != digests[path]
        }
        if any(
            imported_files(path, content, self._resolver) != earlier.imports[path]
            for path, content in edited.items()
        ):
            return None
        revision = Revision(Index(*earlier.answers), Basis(*earlier.basis), self._resolver)
        read = sorted(edited.keys() & earlier.summarised)
        unread = {path: edited[path] for path in edited.keys() - read}
        is_good = revision.takes_unread(unread, earlier.imports) and all(
            revision.takes(path, from_json(earlier.summaries[str(digests[path])]), summary)
            for path, summary in zip(read, self._summaries(read), strict=True)
        )
        return revision if is_good else None

    def _summaries(self, paths: Sequence[str]) -> list[Summary]:
        known = self._known
        digests = [self._files.digest(path) for path in paths]
        new = {each: path for each, path in zip(digests, paths, strict=True) if each not in known}
        known.update(zip(new, self._workers.summarise(list(new.values())), strict=True))
        return [from_json(known[each]) for each in digests]


def _front_ends() -> list[FrontEnd]:
    return [
        FrontEnd(name, packages, functools.partial(_words, name))
        for name, packages in frameworks.front_ends().items()
    ]


def _words(front_end: str) -> Words:
    table = frameworks.load(front_end, "table")
    optional = {
        name: getattr(table, name.upper(), frozenset[str]()) for name in Words._field_defaults
    }
    return Words(table.ROOTS, table.ROOT_KEYS, **optional)
