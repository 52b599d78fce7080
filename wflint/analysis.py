"""A stop-gap between the checker and the extraction of facts."""

from typing import Any

from wflint.extraction import facts_of
from wflint.facts import Facts
from wflint.facts.legacy import Legacy
from wflint.findings import Finding, Related
from wflint.rules import Fault, all_rules


class _Everything(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return True

    def __bool__(self) -> bool:
        return True


class StopGap:
    front_ends = ("adk", "agno", "langgraph", "wfengine")

    def __init__(self, project: Any) -> None:
        self.parsed, self.resolve, self.submodule = (
            project.parsed,
            project.resolve,
            project.submodule,
        )

    def reaching(self, path: str) -> frozenset[str]:
        return _Everything()

    def writers(self, *given: str) -> tuple[Any, ...]:
        return ()

    users = writers


class Analysis:
    def __init__(self, project: Any) -> None:
        self._program: Any = StopGap(project)

    def _faults(self, path: str) -> list[tuple[str, Fault]]:
        facts = Facts(facts_of(self._program, path))
        found = [(f.code, Fault(f.message, f.where, *f[3:])) for f in facts.of(Legacy)]
        rules = all_rules().values()
        return found + [(r.code, fault) for r in rules if r.check for fault in r.check(facts)]

    def findings(self, path: str) -> list[Finding]:
        found: dict[Any, Finding] = {}
        faults = sorted(self._faults(path), key=lambda each: bool(each[1].where.condition))
        for code, fault in faults:
            where, identity = fault.where, (code, fault.where.at, fault.culprit)
            sites = [where.at, *reversed(where.callers)]
            own = next((n for n, at in enumerate(sites) if str(at.path) == path), None)
            if own is None or any(
                (c, f.where.at, f.culprit) == identity
                for nearer in {str(at.path) for at in sites[:own]}
                for c, f in self._faults(nearer)
            ):
                continue
            others = [
                f.where.condition for c, f in faults if (c, f.where.at, f.culprit) == identity
            ]
            message, related, condition = fault.message, fault.related, where.condition
            if condition and all(each and each.words != condition.opposite for each in others):
                message += f" (when {condition.words})"
                related += (Related(condition.at, "the condition that leads here"),)
            finding = Finding(
                sites[own], code, message, fault.label, related, fault.notes, fault.fixes
            )
            found.setdefault((sites[own], identity, fault.message), finding)
        return sorted(found.values())
