"""Runs inside a node, step or tool whose pause goes no further."""

from collections.abc import Iterator

from wflint.facts import Facts
from wflint.facts.pauses import InnerRun


def lost_inner_pauses(facts: Facts, *frameworks: str) -> Iterator[InnerRun]:
    return (
        run for run in facts.of(InnerRun) if run.framework in frameworks and not run.is_looked_at
    )
