"""What a check of a project leaves for the next one, in this process or in another."""

from typing import TYPE_CHECKING, NamedTuple

from wflint.findings import Failure, Finding
from wflint.session.cache import Cache
from wflint.session.codec import Encoded, decode, encode
from wflint.session.inputs import Inputs
from wflint.session.projects import Project

if TYPE_CHECKING:
    from wflint.index import Basis, Index

_PROJECTS_KEPT = 20


class Result(NamedTuple):
    """A project's findings, before any setting or `# noqa`."""

    project: Project
    inputs: Inputs
    findings: tuple[Finding, ...] = ()
    off_by_default: frozenset[str] = frozenset()
    """Codes. With these, a check that has nothing to show need not import the rules."""
    failures: tuple[Failure, ...] = ()
    is_consistent: bool = True
    """False if a file changed while it was being checked."""
    seen: tuple[tuple[str, str, int], ...] = ()
    """A file, a kind of thing such as a pause, and how many of them were understood there."""


class Indexed(NamedTuple):
    """A project's index and what it was built from, as JSON data."""

    paths: list[str]
    inputs: Encoded
    imports: dict[str, list[str]]
    """For each file that is indexed, the files that it may import."""
    summarised: list[str]
    summaries: dict[str, str]
    """By the digest of a file's content. They stay JSON text, since an edit needs few of them."""
    answers: "Index"
    basis: "Basis"


class Parts(NamedTuple):
    """The work that led to a result, most of which outlives an edit."""

    indexed: Indexed
    evaluated: dict[str, Encoded]
    """By path."""


class Memory:
    """It only keeps. Whoever takes from it checks the inputs."""

    def __init__(self, cache: Cache | None) -> None:
        self._cache = cache
        self._results: dict[str, Result] = {}
        self._parts: dict[str, Parts] = {}

    def result(self, project: Project) -> Result | None:
        name = _name(project)
        if name not in self._results and self._cache and (stored := self._cache.load(name)):
            self._results[name] = decode(stored)
        result = self._results.get(name)
        return result if result and result.project == project else None

    def parts(self, project: Project) -> Parts | None:
        name = _name(project)
        if name not in self._parts and self._cache:
            stored = self._cache.load(f"parts of {name}")
            return Parts(Indexed(*stored[0]), stored[1]) if stored else None
        return self._parts.get(name)

    def keep(self, result: Result, parts: Parts) -> None:
        name = _name(result.project)
        # An editor's later checks are of text that may never be saved. A project with no sign of
        # a workflow is as quick to check as to look up.
        cache = self._cache if parts.indexed.summaries and name not in self._parts else None
        self._parts.pop(name, None)
        self._parts[name] = parts
        if cache:
            cache.store(f"parts of {name}", parts)
        if result.is_consistent and not result.failures:
            self._results[name] = result
            if cache:
                cache.store(name, encode(result))

    def trim(self) -> None:
        for oldest in list(self._parts)[:-_PROJECTS_KEPT]:
            del self._parts[oldest]
            self._results.pop(oldest, None)
        if self._cache:
            self._cache.trim()


def _name(project: Project) -> str:
    return f"{'skipped' if project.is_skipped else 'searched'} {project.root}"
