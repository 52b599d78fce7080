"""Builds a project's index, unless nothing that it was built from has changed."""

import functools
from collections.abc import Sequence

from wflint import frameworks
from wflint.index import FrontEnd, Index, Summary, Words, build_index
from wflint.session.codec import decode, encode
from wflint.session.imports import import_graph, imported_files
from wflint.session.inputs import Environment, Inputs
from wflint.session.memory import Indexed
from wflint.session.projects import Project
from wflint.session.workers import Workers
from wflint.source.imports import Resolver


class Indexer:
    """`known` holds summaries by the digest of a file's content, and is added to."""

    def __init__(
        self,
        environment: Environment,
        resolver: Resolver,
        workers: Workers,
        known: dict[str, Summary],
    ) -> None:
        self._environment = environment
        self._files = environment.files
        self._resolver = resolver
        self._workers = workers
        self._known = known

    def index(self, project: Project, earlier: Indexed | None) -> Indexed:
        if earlier and earlier.paths == list(project.paths) and self._is_good(earlier):
            imports, index, summarised = earlier.imports, earlier.answers, earlier.summarised
        else:
            modelled = self._environment.modelled_folders(project.root)
            paths = [path for path in project.paths if not path.startswith(modelled)]
            imports = import_graph(paths, self._resolver, self._files.code)
            summarised = []

            def summaries(paths: Sequence[str]) -> list[Summary]:
                summarised.extend(paths)
                return self._summaries(paths)

            read = self._files.code
            index = build_index(imports, _front_ends(), self._resolver, read, summaries)
        for path in imports:
            self._environment.digest(path)
        return Indexed(
            list(project.paths),
            encode(self._environment.inputs),
            imports,
            summarised,
            {digest: self._known[digest] for digest in map(self._files.digest, summarised)},
            Index(*index),
        )

    def _is_good(self, earlier: Indexed) -> bool:
        """Many edits, such as to a comment or a constant, leave a file's summary as it was."""
        inputs: Inputs = decode(earlier.inputs)
        digests = {words[0]: digest for (name, *words), digest in inputs if name == "digest"}
        edited = [path for path, digest in digests.items() if self._files.digest(path) != digest]
        others = tuple(each for each in inputs if each[0][0] != "digest")
        return (
            self._environment.still_gives(others)
            and set(edited).issubset(earlier.summarised)
            and self._summaries(edited) == [earlier.summaries[str(digests[p])] for p in edited]
            and all(
                imported_files(path, self._files.code(path), self._resolver)
                == earlier.imports[path]
                for path in edited
            )
        )

    def _summaries(self, paths: Sequence[str]) -> list[Summary]:
        known = self._known
        digests = [self._files.digest(path) for path in paths]
        new = {each: path for each, path in zip(digests, paths, strict=True) if each not in known}
        known.update(zip(new, self._workers.summarise(list(new.values())), strict=True))
        return [known[each] for each in digests]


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
