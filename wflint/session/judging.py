"""Runs the rules over a project's facts."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from wflint.facts import Fact, Facts
from wflint.findings import Failure
from wflint.rules import Rule, all_rules
from wflint.session.merging import Sighting


def judge(facts: Sequence[Fact]) -> tuple[list[Sighting], list[Failure]]:
    """A rule that fails is run again on each file's facts, so that the other files lose nothing."""
    whole = Facts(facts)
    sightings: list[Sighting] = []
    failures: list[Failure] = []
    for rule in all_rules().values():
        try:
            sightings += _sightings(rule, whole)
        except Exception as error:
            by_origin: defaultdict[Path, list[Fact]] = defaultdict(list)
            for fact in facts:
                by_origin[fact.where.origin].append(fact)
            at_fault = [path for path, its in by_origin.items() if _fails(rule, its)]
            rest = [fact for fact in facts if fact.where.origin not in at_fault]
            if _fails(rule, rest):
                at_fault = list(by_origin)
            else:
                sightings += _sightings(rule, Facts(rest))
            failures += (Failure.of(path, error) for path in at_fault)
    return sightings, failures


def _sightings(rule: Rule, facts: Facts) -> list[Sighting]:
    faults = rule.check(facts) if rule.check else ()
    return [Sighting(rule, fault) for fault in faults if fault.where.is_possible]


def _fails(rule: Rule, facts: Sequence[Fact]) -> bool:
    try:
        _sightings(rule, Facts(facts))
    except Exception:
        return True
    return False
