"""Carries the faults of rules that do not read facts yet."""

from typing import NamedTuple

from wflint.facts import Where
from wflint.findings import Fix, Related


class Legacy(NamedTuple):
    where: Where
    code: str
    message: str
    label: str
    related: tuple[Related, ...]
    notes: tuple[str, ...]
    culprit: str
    fixes: tuple[Fix, ...]
