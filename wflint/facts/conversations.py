"""What a framework's callers do with its conversations, in terms that hold for every framework."""

from collections.abc import Hashable
from typing import Literal, NamedTuple

from wflint.facts import Where
from wflint.facts.values import Data, Situation
from wflint.facts.versions import Release
from wflint.facts.workflows import Reference, Store
from wflint.findings import Location


class Turn(NamedTuple):
    """A call that adds to the conversation that a store keeps under a key."""

    where: Where
    situation: Situation
    key: Data | None
    """None if the store is an object that holds one conversation."""
    key_name: str
    """What the framework calls the key, such as `thread_id`, or that object."""
    store: Store
    workflow: Reference | None
    is_resume: bool = False
    key_at: Location | None = None
    """Where the key is written, if it is a constant and that is known."""
    address: tuple[Data, ...] = ()
    """All else that tells where the messages are stored, such as a path or a prefix."""
    is_a_job: bool = False
    """It is a check or a set task, whose input is made of constants and the time."""


class Writer(NamedTuple):
    """A call that adds to a conversation, with nothing to keep other calls out."""

    where: Where
    noun: str
    """What holds the conversation, such as "agent" or "session"."""
    conversation: Hashable
    """Equal for the same one, among the facts of one file."""
    made_at: Location
    refuses_overlap: bool
    situation: Situation
    refuses_since: Release | None = None
    """Set if earlier releases let calls overlap."""


class TurnsAtOnce(NamedTuple):
    where: Where
    arms: tuple[tuple[Writer, ...], ...]
    is_sure: bool = True
    """False if one is a task that may have ended."""


class KeyGiven(NamedTuple):
    """A key is given to a store that does not take every text."""

    where: Where
    key: Data
    key_name: str
    refused: str
    """A regular expression for what a key may not contain."""
    reserved: tuple[str, ...] = ()
    """What it may not be."""
    since: Release | None = None
    """Set if earlier releases take any text."""


class Answering(NamedTuple):
    """An answer is sent to a waiting run."""

    where: Where
    situation: Situation
    takes_any_question: bool
    """Nothing in it, or on the way to it, tells which asking it is meant for."""
    advice: str
    """How this framework ties an answer to one asking."""


Sight = Literal["looked at", "printed", "passed on", "tokens only", "skipped", "ignored"]


class Misreading(NamedTuple):
    """A place where a caller reads a pause in a form that it does not have."""

    at: Location
    story: str
    label: str
    help: str


class Reception(NamedTuple):
    """What a caller does with the part of a result, a stream or a state that shows a pause."""

    sight: Sight = "passed on"
    advice: str = ""
    """How this kind of call shows a pause."""
    misread_at: Location | None = None
    """Where a loop would use a pause as an ordinary update, and so fail."""
    expected_at: Location | None = None
    """The `except` clause that waits for a pause, although this call never raises one."""
    is_unreachable: bool = False
    """The call stands in such a clause."""
    vain_look: Misreading | None = None
    """It looks for a pause where there never is one. That does not count for its sight."""
    failing_read: Misreading | None = None
    """It raises when it comes to the pause."""
    is_discarded: bool = False
    """It gives a stream that nothing reads, or is never awaited, so nothing is run."""
