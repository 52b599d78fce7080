"""Puts the evaluator, the frameworks and the rules together. Imported only when a file needs it."""

import functools
from collections.abc import Iterator, Mapping

from wflint.evaluate.places import Fault
from wflint.evaluate.library import LIBRARY
from wflint.evaluate.replay import Check, find_faults
from wflint.evaluate.values import Value
from wflint.findings import Finding, Related
from wflint.frameworks import concurrency
from wflint.frameworks.adk.table import TABLE as ADK
from wflint.frameworks.agno.table import TABLE as AGNO
from wflint.frameworks.langgraph.table import TABLE as LANGGRAPH
from wflint.frameworks.wfengine import builder, steps, tasks
from wflint.frameworks.wfengine.violations import commit_faults
from wflint.rules import all_rules
from wflint.source.file import Site
from wflint.source.project import Project

KNOWN: Mapping[str, Value] = {
    **LIBRARY,
    **concurrency.TABLE,
    **ADK,
    **AGNO,
    **LANGGRAPH,
    **builder.TABLE,
    **steps.TABLE,
    **tasks.TABLE,
}


@functools.cache
def _checks() -> list[Check]:
    return [commit_faults, *(rule.legacy for rule in all_rules().values() if rule.legacy)]


class Analysis:
    """Gives each fault to the one file that should report it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._faults: dict[str, list[Fault]] = {}

    def findings(self, path: str) -> list[Finding]:
        self._faults.pop(path, None)  # The file's content may have been given anew.
        faults = self._faults_of(path)
        certain = {_identity(fault) for fault in faults if not fault.condition}
        findings: dict[tuple[Site, str, str], Finding] = {}
        for fault in sorted(faults, key=lambda fault: bool(fault.condition)):
            if fault.condition and _identity(fault) in certain:
                continue
            if at := self._site_in(path, fault):
                findings.setdefault((at, fault.code, fault.message), _finding(fault, at))
        return sorted(findings.values())

    def _faults_of(self, path: str) -> list[Fault]:
        if path not in self._faults:
            self._faults[path] = find_faults(self._project, path, KNOWN, _checks())
        return self._faults[path]

    def _site_in(self, path: str, fault: Fault) -> Site | None:
        """Where this file comes into a fault, unless a file nearer to it sees it unaided."""
        sites = [fault.place.at, *reversed(fault.place.callers)]
        files = [str(site.file.path) for site in sites]
        if path not in files:
            return None
        own = files.index(path)
        for nearer in dict.fromkeys(files[:own]):
            if any(
                _identity(other) == _identity(fault) and _reaches(other, nearer)
                for other in self._faults_of(nearer)
            ):
                return None
        return sites[own]


def _identity(fault: Fault) -> tuple[object, ...]:
    return fault.code, fault.place.at, fault.culprit


def _reaches(fault: Fault, path: str) -> bool:
    return any(str(site.file.path) == path for site in (fault.place.at, *fault.place.callers))


def _finding(fault: Fault, at: Site) -> Finding:
    return Finding(
        at.location(),
        fault.code,
        f"{fault.message} (when {fault.condition})" if fault.condition else fault.message,
        fault.label if at == fault.place.at else "leads to the fault",
        tuple(dict.fromkeys(_related(fault, at))),
        fault.notes,
        fault.fixes,
    )


def _related(fault: Fault, at: Site) -> Iterator[Related]:
    for site, label in ((fault.place.at, fault.label or "the fault is here"), *fault.related):
        if site != at:
            yield Related(site.location(), label)
