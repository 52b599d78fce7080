"""What a framework's own checks refuse."""

from typing import NamedTuple

from wflint.facts import Where
from wflint.findings import Fix, Location, Related


class Subject(NamedTuple):
    """What a refusal is about. One call can make several nodes that are each refused."""

    node: Location | None
    """Where the step or construct is made."""
    limit: Location | None
    """Where the workflow is made whose limit it exceeds."""
    value: str


class Refusal(NamedTuple):
    """A violation that `wfengine.shape` finds, in its words, with its places in the source."""

    where: Where
    code: str
    message: str
    subject: Subject
    label: str
    related: tuple[Related, ...]
    path: str | None
    """The way to the step, if the refusal is of an overlap around it."""
    fixes: tuple[Fix, ...]
