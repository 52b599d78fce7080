"""The state of a graph: the keys that it has, and what is written to them."""

from typing import Literal, NamedTuple, TypeAlias

from wflint.findings import Location

Merging: TypeAlias = Literal["none", "appends", "other"]


class Key(NamedTuple):
    name: str
    merging: Merging
    """What its reducer does with an update. "other" also stands for one that is not known."""
    at: Location | None = None
    """None if a library declares it."""


class Schema(NamedTuple):
    """The keys of all the classes that declare a workflow's state."""

    name: str
    at: Location | None
    keys: tuple[Key, ...]
    is_complete: bool = True
    """No class, and no base of one, is unknown."""

    def key(self, name: str) -> Key | None:
        return next((each for each in self.keys if each.name == name), None)


class Write(NamedTuple):
    key: str
    is_sure: bool = True
    """It is in the update on every way that returns the update."""
    is_handed_back: bool = False
    """It only comes along with the whole state, so it is written if it had a value."""
    holds_given: bool = False
    """Its value includes all that the key held."""
    is_a_list: bool = False
    is_unchanged: bool = False
    """Its value is what the key held, and no more."""
    names: tuple[str, ...] = ()
    """The texts that its value may be, if they could name a node."""


class Update(NamedTuple):
    """One of the things that a node or a tool may return, as what it writes."""

    at: Location
    writes: tuple[Write, ...]
    is_failure: bool = False
    """It is returned from an `except` clause."""

    def write_to(self, key: str) -> Write | None:
        return next((each for each in self.writes if each.key == key), None)
