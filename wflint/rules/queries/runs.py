"""How runs relate to each other."""

from collections import defaultdict
from pathlib import Path

from wflint.facts import Facts, Where
from wflint.facts.runs import Run
from wflint.facts.values import Entry, options
from wflint.facts.workflows import HostedFunction
from wflint.findings import Location


def outermost_runs(facts: Facts) -> list[Run]:
    """Those that are not made inside another run."""
    hosted = {each.where.at for each in facts.of(HostedFunction)}
    entries = ((run, run.situation.entry) for run in facts.of(Run))
    return [run for run, entry in entries if entry.kind != "hosted" and entry.at not in hosted]


def run_numbered(facts: Facts, beside: Where, number: int) -> Run | None:
    """Numbers count among the facts that one evaluation gave."""
    return facts.derived(_by_number).get((beside.origin, beside.condition, number))


def earlier_runs(facts: Facts, run: Run) -> list[Run]:
    found = (run_numbered(facts, run.where, number) for number in run.earlier)
    return [each for each in found if each]


def earlier_on_its_thread(facts: Facts, run: Run) -> list[Run]:
    threads, namespace = set(options(run.thread)), run.config.get("checkpoint_ns")
    return [
        each
        for each in earlier_runs(facts, run)
        if each.thread == run.thread or each.thread in threads
        if each.config.get("checkpoint_ns") == namespace
    ]


def sightings_of(facts: Facts, run: Run) -> list[Run]:
    """The same call, as every root reaches it."""
    return facts.derived(_by_place)[run.where.at]


def roots_around(facts: Facts, run: Run) -> set[Entry]:
    """The run's own root, and those that come to the run by calling that root's function."""
    way = set(run.where.callers) - {run.situation.entry.at}
    return {
        each.situation.entry
        for each in sightings_of(facts, run)
        if way.issubset(each.where.callers)
    }


def _by_number(facts: Facts) -> dict[tuple[Path, object, int], Run]:
    return {(run.where.origin, run.where.condition, run.number): run for run in facts.of(Run)}


def _by_place(facts: Facts) -> defaultdict[Location, list[Run]]:
    runs = defaultdict(list)
    for run in facts.of(Run):
        runs[run.where.at].append(run)
    return runs
