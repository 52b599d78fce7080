"""What code does to the world outside it, and in what order with its pauses."""

from collections.abc import Hashable
from typing import NamedTuple

from wflint.effects import Effect
from wflint.facts import Where
from wflint.facts.pauses import Witness
from wflint.facts.values import Data, Origin, Situation, Use
from wflint.findings import Location


class Action(NamedTuple):
    """A call that leaves the project, or the growth of a list or counter that outlives the run."""

    where: Where
    effect: Effect
    name: str
    """The callee's qualified name. It starts with a dot if only its last steps are known."""
    names_on_the_way: tuple[str, ...]
    """For messages: each of `where.callers`, and then `where.at`, as it is written."""
    loops: frozenset[Location]
    conditions: frozenset[Origin]
    """What the branches that it stands in hang on."""
    arguments: frozenset[Origin]
    """What its arguments may be made from."""
    result: Origin | None = None
    """Set if the result may be another the next time."""
    is_guarded: bool = False
    """It is done only if a look-up outside the run finds nothing, such as a record of doing it."""
    unless_set: frozenset[str] = frozenset()
    """The keys of the state or the config that keep it from running."""
    is_under_lock: bool = False
    holds_the_loop: bool = False
    """It is made by a coroutine, so nothing else of its event loop runs meanwhile."""
    tested: frozenset[Origin] = frozenset()
    """For one that changes something: its `conditions`, and what the exits before it hang on."""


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
    shown: frozenset[Origin] = frozenset()
    """What the question may be made from."""
    rounds: frozenset[Origin] = frozenset()
    """What the items of the loops that it stands in may be made from."""
    later_uses: tuple[tuple[Origin, Use], ...] = ()
    """What is done later with the results of `before` that it shows, and if the answer is kept."""
    found_true: frozenset[Hashable] = frozenset()
    """The names of the attributes and entries that are known to be true on the way to it."""
    leaves_a_record: bool = False
    """On the way to it, a dict or a list that outlasts the run is changed."""
    advice: str = ""
    """How to keep an effect from being repeated, where there are no nodes or tasks."""
    how_to_keep: str = ""
    """How to keep a result from one run to the next, where there are no nodes or tasks."""
    id_from: frozenset[Origin] = frozenset()
    """What the id that an answer is matched by may be made from."""
    is_gate: bool = False
    """The framework acts on the answer itself."""
    guarded: str = ""
    """In words, what the framework goes on to run unless the function stops it."""
    accepts: Data | None = None
    """The answers that a person can give, if it is a form and the function is the next step."""
    switches: frozenset[str] = frozenset()
    """The keys of the config or the context that are tested on the way to it."""
    needs_an_entry: bool = False
    """It is made only for what is listed in a container that source leaves empty."""

    @property
    def kept_uses(self) -> list[Use]:
        """Those of the `later_uses` that are of the answer."""
        return [use for origin, use in self.later_uses if origin == self.answer]


class LostChange(NamedTuple):
    """A task changes an object of its caller's, which is used after a pause."""

    where: Where
    task: str
    called_at: Location
    pause: Witness


class Prompts(NamedTuple):
    """The calls that wait for the terminal, in each of several parts that run at once."""

    where: Where
    arms: tuple[tuple[str, tuple[Action, ...]], ...]
    """Each with its name. A part that runs for several items at once is there twice."""
