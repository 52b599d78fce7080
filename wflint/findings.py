"""What the linter hands to every entry point: the command line, flake8 and the editor."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

SEVERITIES = ("warning", "error")
"""From the least to the worst."""

UNREADABLE = "AWF001"
UNUSED_NOQA = "AWF904"

Progress: TypeAlias = Callable[[str, int, int], None]
"""Is told what is being done, to how many files so far, and of how many."""


class Location(NamedTuple):
    """A span of a file. Lines and columns count code points from 1; the end is exclusive."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int

    def holds(self, other: "Location") -> bool:
        return self.path == other.path and self[1:3] <= other[1:3] and other[3:] <= self[3:]


class Related(NamedTuple):
    """Another place that takes part in a finding, and the part that it plays."""

    location: Location
    label: str


class Edit(NamedTuple):
    """Text that replaces a span."""

    location: Location
    text: str


class Fix(NamedTuple):
    """A way out of a fault. It changes what the workflow does, so a person must choose it."""

    title: str
    edits: tuple[Edit, ...]


class LetThrough(NamedTuple):
    """Before the handler here, add one that raises a library's exception again."""

    at: Location
    module: str
    name: str


class CatchOnlyErrors(NamedTuple):
    """Narrow the handler here to `Exception`."""

    at: Location


class DropCall(NamedTuple):
    """Remove the statement that calls the method here."""

    at: Location
    title: str


class RespellKey(NamedTuple):
    """Change a key of the dict that is written, passed or returned here."""

    at: Location
    wrong: str
    right: str


class RespellDestination(NamedTuple):
    """Change a name that the call here is given, or that the function here returns."""

    at: Location
    wrong: str
    right: str
    router: Location | None = None
    """A function that returns the name to the call."""
    constant: tuple[str, str] | None = None
    """The module and name of a library's constant that stands for `right`."""


Repair: TypeAlias = LetThrough | CatchOnlyErrors | DropCall | RespellKey | RespellDestination
"""A fix as a rule can state it, without the source text. It becomes edits when an editor asks."""


class Finding(NamedTuple):
    """One fault. Its name comes from the rule with its code."""

    location: Location
    code: str
    message: str
    label: str = ""
    related: tuple[Related, ...] = ()
    notes: tuple[str, ...] = ()
    fixes: tuple[Fix | Repair, ...] = ()
    severity: Literal["error", "warning"] = "error"
    formerly: tuple[tuple[Location, ...], ...] = ()
    """For each way into the fault, the places at which an earlier release could report it."""
    help: str = ""
    """Set if it is not the rule's."""

    @property
    def text(self) -> str:
        """For a format that leaves the rule's help out: the message, with any help of its own."""
        return f"{self.message}; help: {self.help}" if self.help else self.message

    @property
    def places(self) -> Iterator[Location]:
        yield self.location
        yield from (each.location for each in self.related)
        yield from (place for places in self.formerly for place in places)


class Failure(NamedTuple):
    """An internal error. Findings that rest on this file or project may be missing."""

    path: Path
    error: str

    @classmethod
    def of(cls, path: Path, error: Exception) -> "Failure":
        return cls(path, repr(error))


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """In order of place, and without those that would read as repeats."""
    first: dict[tuple[Location, str, str], Finding] = {}
    for finding in findings:
        first.setdefault((finding.location, finding.code, finding.message), finding)
    return sorted(first.values())


def unsilenced(
    findings: Iterable[Finding], is_silenced: Callable[[Finding, Location], bool]
) -> list[Finding]:
    """Those that are silenced neither where they are, nor on every way in where they once were."""
    kept = []
    for finding in findings:
        if not is_silenced(finding, finding.location):
            open_ways = tuple(
                places
                for places in finding.formerly
                if not any(is_silenced(finding, place) for place in places)
            )
            if open_ways or not finding.formerly:
                kept.append(finding._replace(formerly=open_ways))
    return kept
