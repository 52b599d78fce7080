"""Merges the sightings of each fault into one finding, and decides where that is reported."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from wflint.findings import Finding, Location, Related, distinct
from wflint.rules import Fault, Rule


class Sighting(NamedTuple):
    rule: Rule
    fault: Fault

    @property
    def identity(self) -> Hashable:
        return self.rule.code, self.fault.where.at, self.fault.culprit

    @property
    def route(self) -> tuple[Location, ...]:
        """The fault's place, then the calls that led there, innermost first."""
        return self.fault.where.at, *reversed(self.fault.where.callers)

    @property
    def call(self) -> Location | None:
        """Where the file that was being evaluated comes into it."""
        return next((at for at in self.route if at.path == self.fault.where.origin), None)

    @property
    def nearer_files(self) -> Iterator[Path]:
        """Those between the fault and that call. One of them may show the fault unaided."""
        if self.call:
            yield from (at.path for at in self.route[: self.route.index(self.call)])


def merge(
    sightings: Sequence[Sighting],
    is_checked: Callable[[Path], bool],
    is_excluded: Callable[[Path], bool],
    definitions: Container[Location] = (),
) -> list[Finding]:
    """Sightings from files that are not checked only tell what those files show unaided.

    `definitions` are those of the functions that were run without a caller.
    """
    unaided = {(each.identity, each.fault.where.origin) for each in sightings if each.call}
    merged: defaultdict[tuple[Location, Hashable], list[Sighting]] = defaultdict(list)
    formerly: defaultdict[Hashable, set[tuple[Location, ...]]] = defaultdict(set)
    for sighting in sightings:
        rule, fault = sighting
        if not is_checked(fault.where.origin):
            continue
        is_nearest = not any((sighting.identity, path) in unaided for path in sighting.nearer_files)
        call = sighting.call if is_nearest else None
        if not rule.blames_caller and not is_excluded(fault.where.at.path):
            at = fault.where.at
        elif call:
            at = call
        elif others := [place for place in fault.formerly if is_checked(place.path)]:
            at = others[0]
        else:
            continue
        merged[at, sighting.identity].append(sighting)
        if places := (*filter(None, [call]), *fault.formerly):
            formerly[at, sighting.identity].add(places)
    return distinct(
        _finding(key[0], alike)._replace(formerly=_real_ways(formerly[key], definitions))
        for key, seen in merged.items()
        for alike in _told_apart(seen)
    )


def _real_ways(
    ways: set[tuple[Location, ...]], definitions: Container[Location]
) -> tuple[tuple[Location, ...], ...]:
    """The first release never took a decorated function's own definition for a way in."""
    return tuple(sorted([way for way in ways if way[0] not in definitions] or ways))


def _told_apart(seen: list[Sighting]) -> list[list[Sighting]]:
    """One call of a factory may make several faulty parts, which only their names tell apart."""
    if not seen[0].rule.blames_caller:
        return [seen]
    by_message = defaultdict(list)
    for sighting in seen:
        by_message[sighting.fault.message].append(sighting)
    # Deciding a condition may only fill in a name, so a certain fault stands for the others.
    return list(filter(_is_certain, by_message.values())) or list(by_message.values())


def _is_certain(seen: list[Sighting]) -> bool:
    conditions = {each.fault.where.condition for each in seen}
    words = {each.words for each in conditions if each}
    return any(each is None or each.opposite in words for each in conditions)


def _finding(at: Location, seen: list[Sighting]) -> Finding:
    rule, fault = min(
        seen,
        key=lambda each: (
            each.fault.is_guess,
            each.fault.where.condition is not None,
            each.fault.where.origin != at.path,
        ),
    )
    message = fault.message
    related = [Related(fault.where.at, fault.label or "the fault is here"), *fault.related]
    if (condition := fault.where.condition) and not _is_certain(seen):
        message += f" (when {condition.words})"
        related.append(Related(condition.at, "the condition that leads here"))
    return Finding(
        at,
        rule.code,
        message,
        fault.label if at == fault.where.at else "leads to the fault",
        tuple(each for each in dict.fromkeys(related) if each.location != at),
        fault.notes,
        fault.fixes,
        "warning" if fault.is_guess else rule.severity,
        help=fault.help,
    )
