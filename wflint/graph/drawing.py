"""What a picture shows: the chosen workflows, with each finding on the part at fault."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from wfengine.shape import quoted
from wflint.cells import Cells
from wflint.errors import UsageError
from wflint.findings import UNREADABLE, Finding, Location
from wflint.graph.targets import outline_at
from wflint.outline import Outline, Part
from wflint.session import Session
from wflint.text import display_path

_NAMED_SUBJECT = re.compile(r'(step|workflow|the name) "')


class Drawing(NamedTuple):
    workflows: Sequence[Part]
    findings: Mapping[Part, Sequence[Finding]]
    other_findings: Sequence[Finding] = ()
    """The file's findings that are on no part of any workflow."""
    cells: Cells = Cells()


def draw(session: Session, path: Path, name: str | None) -> Drawing:
    """The workflows at a path, or those that `name` names. Raises UsageError if there are none."""
    paths, outline = outline_at(session, path, name)
    own = _findings(session, paths)
    if not outline.workflows and not outline.asked_for:
        unreadable = (each.message for each in own if each.code == UNREADABLE)
        raise UsageError(f"{display_path(path)}: {next(unreadable, 'no workflow found')}")
    chosen = (
        outline.workflows
        if name is None
        else _named(outline, name, "folder" if path.is_dir() else "file")
    )
    # Workflows that are not drawn take part too, or their findings would land on look-alikes.
    parts_at = _by_location([*chosen, *outline.workflows])

    findings: defaultdict[Part, list[Finding]] = defaultdict(list)
    others: list[Finding] = []
    for finding in own:
        # A fault in another file's factory is reported at the call, with the part as related.
        places = [finding.location, *(related.location for related in finding.related)]
        candidates = next((parts_at[place] for place in places if place in parts_at), [])
        at_fault = _likeliest(candidates, finding)
        for part in at_fault:
            findings[part].append(finding)
        if not at_fault:
            others.append(finding)
    imported = {location.path for location in parts_at} - {*paths}
    for finding in _findings(session, imported):
        if finding not in own:
            for part in _likeliest(parts_at.get(finding.location, []), finding):
                findings[part].append(finding)
    return Drawing(chosen, dict(findings), others if name is None else (), session.cells)


def _findings(session: Session, paths: Collection[Path]) -> list[Finding]:
    """Those that point into the files, or did in an earlier release."""
    findings, failures = session.check(paths)
    if failures:
        raise UsageError(f"{display_path(failures[0].path)}: internal error: {failures[0].error}")
    return [
        finding
        for finding in findings
        if any(at.path in paths for at in (finding.location, *chain(*finding.formerly)))
    ]


def _named(outline: Outline, name: str, whole: str) -> list[Part]:
    """A variable comes first, since several workflows may share a name."""
    for named in (outline.variables, outline.asked_for):
        if by_variable := [part for variable, part in named if variable == name]:
            return list(dict.fromkeys(by_variable))
    wholes = [*outline.workflows, *(part for _, part in outline.variables)]
    inner = [part for part in _all(outline.workflows) if part.kind in ("workflow", "graph")]
    if by_name := [part for part in outline.workflows if part.name == name]:
        return by_name
    if nested := [part for part in (*wholes, *inner) if part.name == name]:
        return nested[:1]
    names = [*(variable for variable, _ in outline.variables), *(part.name for part in wholes)]
    listed = ", ".join(map(quoted, dict.fromkeys(names)))
    raise UsageError(f"no workflow {quoted(name)}; the {whole} has {listed}")


def _all(workflows: Iterable[Part]) -> list[Part]:
    return [part for workflow in workflows for part in workflow.with_descendants()]


def _by_location(workflows: Iterable[Part]) -> dict[Location, list[Part]]:
    parts = dict.fromkeys(_all(workflows))
    made: dict[Location, list[Part]] = {}
    placed: dict[Location, list[Part]] = {}
    for part in parts:
        for location in dict.fromkeys(filter(None, (part.location, *part.arguments))):
            made.setdefault(location, []).append(part)
        if part.placed_at:
            placed.setdefault(part.placed_at, []).append(part)
    # One call makes a foreach and places its body; a finding there is about the foreach.
    return placed | made


def _likeliest(candidates: list[Part], finding: Finding) -> list[Part]:
    """A factory makes many parts in one place; the names in the message tell them apart."""
    named = [part for part in candidates if _is_named(part, finding.message)]
    if not named:
        # The subject is then a part that is not drawn, unless it hides in an unknown one.
        has_subject = _NAMED_SUBJECT.match(finding.message)
        named = [part for part in candidates if not has_subject or _has_unknown(part)]
    is_about_overlap = any(part.overlap and part.overlap in finding.label for part in named)
    at_fault = [part for part in named if part.overlap or not is_about_overlap]
    # One call can make both a fan-out and its body.
    bodies = [child for part in at_fault if part.overlap for child in part.children]
    return [part for part in at_fault if part.children or part not in bodies]


def _has_unknown(part: Part) -> bool:
    return any(each.unknown for each in part.with_descendants())


def _is_named(part: Part, message: str) -> bool:
    names = (name for each in part.with_descendants() for name in (each.name, each.made_as))
    return any(quoted(name) in message for name in names if name is not None)
