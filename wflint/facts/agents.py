"""Agents whose runs return their pause, and what callers do with those runs."""

from typing import Literal, NamedTuple, TypeAlias

from wflint.facts import Where
from wflint.facts.pauses import Witness
from wflint.facts.values import Situation
from wflint.findings import Location

Sight: TypeAlias = Literal["looked at", "passed on", "ignored"]
Fate: TypeAlias = Literal["kept", "dropped", "new"]
"""An object outlives its request, or does not, or gets an answer without ever having paused."""


class AgentMade(NamedTuple):
    where: Where
    gates: tuple[Location, ...]
    """The options that make the calls of its tools wait."""
    inner: tuple[Location, ...]
    """Where the agents are made that it holds."""


class AgentRun(NamedTuple):
    """A run that is not a tool's."""

    where: Where
    framework: str
    situation: Situation
    agent: Location | None
    """Where it is made, if that is known."""
    pause: Witness | None
    is_sure: bool
    """False if the pause is a hook's, which may let all of this agent's calls pass."""
    sight: Sight
    """What becomes of the part of the result that shows a pause."""
    advice: str
    """How this framework shows a pause."""
    is_resume: bool
    is_stream: bool
    expected_at: Location | None
    """The `except` clause that waits for a pause, although a run never raises one."""


class PauseInMemory(NamedTuple):
    """Nothing but an object in memory holds a pause."""

    where: Where
    """Where the object is made, or the run whose result it is."""
    situation: Situation
    noun: str
    fate: Fate
    run_at: Location
    pause: Witness
    is_sure: bool
    advice: str
