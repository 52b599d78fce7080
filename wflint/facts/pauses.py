"""Pauses, and what stands in their way."""

from typing import Literal, NamedTuple, TypeAlias

from wflint.facts import Where
from wflint.facts.versions import Release
from wflint.findings import Location, Related


class Witness(NamedTuple):
    """The calls that lead to a pause. The last of them pauses."""

    calls: tuple[Related, ...]
    note: str

    @property
    def at(self) -> Location:
        return self.calls[-1].location


Catcher: TypeAlias = Literal[
    "handler", "finally", "suppression", "retry", "fallback", "collector", "group"
]
Outcome: TypeAlias = Literal["passed on", "dropped", "replaced", "unknown"]


class Caught(NamedTuple):
    """A pause that is raised as an exception meets code that takes exceptions of its class."""

    where: Where
    framework: str
    catcher: Catcher
    code: str
    """The catcher as it is written, for a message."""
    outcome: Outcome
    pause: Witness
    mended_in: Release | None = None
    """Set if the catcher is a library's, and only its earlier releases do this."""
    error: str = ""
    """The name of the pause's class, if the framework has no single one."""


class InnerRun(NamedTuple):
    """A node, step or tool runs something that can pause, and that returns its pause."""

    where: Where
    framework: str
    pause: Witness
    is_looked_at: bool
    """The part of the result that shows a pause is read, or goes where it may be."""
    is_sure: bool = True
    """False if the pause is a hook's, which may let all of this agent's calls pass."""
    advice: str = ""
    """How this framework passes a pause on."""
    may_be_made_up_for: bool = False
    """What the caller goes on with may itself hold back while the pause is open."""


class NoPlaceForPause(NamedTuple):
    """An agent can pause, and was made without what the framework needs to hold a pause."""

    where: Where
    pause: Witness
    lack: str
    """In words, with what comes of it."""
    advice: str
    run_at: Location | None
    """A run that does not make up for it."""
    subject: str = "a tool can pause"
    since: Release | None = None
    """Set if earlier releases need nothing of the kind, or offer nothing."""


class MayBeHeld(NamedTuple):
    """A run of the agent that is made here, or unknown code, may supply what holds a pause."""

    where: Where
    is_for_every_run: bool = False
    """It is given to the agent itself."""


class PauseInAThread(NamedTuple):
    """A pause is made in a thread that was not given the context of the run."""

    where: Where
    """The call that starts the thread."""
    pause: Witness


class RouteByRemark(NamedTuple):
    """With one entry of an answer left blank, a router takes one way whatever the other says."""

    where: Where
    """The router's test."""
    pause_at: Location
    node: str
    key: str
    remark: str
    """The entry that does change the way, if it is filled in."""
    blank: str | None
    route: str
    """What the router returns."""
    target: str
    differing: frozenset[str]
    """The keys of the state from which later code could still tell the answers apart."""
