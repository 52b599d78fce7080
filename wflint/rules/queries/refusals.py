"""The faults that `commit()` refuses. Their rules are written in `wfengine.shape` alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from wflint.facts import Facts
from wflint.facts.refusals import Refusal
from wflint.rules import Fault


@dataclass(frozen=True)
class Refused:
    """The check of a rule that reports the engine's violations of one code."""

    code: str

    def __call__(self, facts: Facts) -> Iterator[Fault]:
        for each in facts.of(Refusal):
            if each.code == self.code:
                notes = () if each.path is None else (f"path: {each.path}",)
                yield Fault(
                    each.message,
                    each.where,
                    each.label,
                    each.related,
                    notes,
                    each.subject,
                    each.fixes,
                )
