"""What code does to the world outside it, and in what order with its pauses."""

from typing import Literal, NamedTuple

from wflint.facts import Where
from wflint.facts.pauses import Witness
from wflint.facts.values import Data, Origin, Situation, Use
from wflint.findings import Location


class Action(NamedTuple):
    """A call that leaves the project, or the growth of a list that outlives the run."""

    where: Where
    kind: Literal["call", "growth"]
    name: str
    """The callee's qualified name. It starts with a dot if only its last steps are known."""
    names_on_the_way: tuple[str, ...]
    """For messages: each of `where.callers`, and then `where.at`, as it is written."""
    text: str | None
    """The known start of its first argument, such as a statement of SQL."""
    keywords: frozenset[str]
    """The names of its keyword arguments, and the constant keys of the dicts among them."""
    loops: frozenset[Location]
    conditions: frozenset[Origin]
    """What the branches that it stands in hang on."""
    arguments: frozenset[Origin]
    """What its arguments may be made from."""
    result: Origin | None = None


class Asking(NamedTuple):
    """A pause, inside the function that is run again from its start on each resume."""

    where: Where
    framework: str
    situation: Situation
    witness: Witness
    is_inner: bool
    """It is that of a workflow or a task that is run here, which keeps its own answers."""
    question: Data | None
    answer: Origin | None
    uses: tuple[Use, ...]
    """Of the answer."""
    conditions: frozenset[Origin]
    """What the branches that it stands in hang on."""
    before: tuple[Action, ...]
    """All that may be done on the way to it, in order."""
    between: tuple[Action, ...]
    """Those of `before` that follow an earlier pause."""
    after: tuple[Action, ...]
