"""What a call does to the world outside the program, told by its qualified name."""

import fnmatch
import functools
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

from wflint.effects.table import BY_NAME, BY_RECEIVER, CARRIERS, KNOWN, Kind, Row

_BRACKETS = re.compile(r"\(\)|\[\]")
_WORD_BREAK = re.compile(r"[._]|(?<=[a-z])(?=[A-Z])")


class Effect(NamedTuple):
    kind: Kind
    does: str = ""
    """Completes a sentence that starts with the call."""
    is_guess: bool = False
    """Only the call's last name tells."""

    @property
    def changes_something(self) -> bool:
        return self.kind in ("write", "overwrite", "unclear")

    @property
    def is_unsettled(self) -> bool:
        """Its arguments tell whether it reads or writes."""
        return self.kind in ("statement", "request", "command")

    @property
    def varies(self) -> bool:
        """The same call may give another result the next time."""
        return self.kind in ("model", "fetch", "read", "clock", "chance")


NO_EFFECT = Effect("none")
GROWS = Effect("write", "adds to something that outlives the run")
RUNS_ANY_TOOL = Effect("write", "runs a tool that is not seen to only read")


class NamedCalls(NamedTuple):
    """The settings `extend-effects` and `extend-harmless`."""

    effects: tuple[str, ...] = ()
    harmless: tuple[str, ...] = ()

    def effect_of(self, name: str) -> Effect | None:
        """None if the settings say nothing of it. A name that starts with a dot is partly known."""
        if self.harmless and _is_among(name, self.harmless):
            return NO_EFFECT
        if self.effects and _is_among(name, self.effects):
            return Effect("write", "is listed in extend-effects")
        return None


def _is_among(name: str, patterns: Iterable[str]) -> bool:
    plain = f".{_BRACKETS.sub('', name)}"
    return any(fnmatch.fnmatchcase(plain, f"*.{_BRACKETS.sub('', each)}") for each in patterns)


@functools.lru_cache(maxsize=10_000)
def effect_of(name: str) -> Effect:
    """Some kinds are only settled by the call's arguments: see `arguments.settled`."""
    owner, _, last = _BRACKETS.sub("", name).rpartition(".")
    if not last or name.endswith(")"):
        return NO_EFFECT
    spellings = (last, last.removeprefix("a"), last.removesuffix("_async"))
    is_carried = not CARRIERS.isdisjoint(owner.split(".")[2:])
    for row in (each for each in KNOWN if each.kind != "none" or not is_carried):
        if f"{owner}.".startswith(_prefixes(row)) and any(map(_calls(row).match, spellings)):
            return Effect(row.kind, row.does)
    if owner.partition(".")[0] in sys.stdlib_module_names:
        return NO_EFFECT
    receiver = _WORD_BREAK.split(owner)[-1].lower()
    is_handed_in = not CARRIERS.isdisjoint(owner.split("."))
    for row in (*(each for each in BY_RECEIVER if receiver in each.packages.split()), *BY_NAME):
        if any(map(_calls(row).match, spellings)):
            # A function that a package of its own offers for reading asks a service.
            is_live = row.kind == "read" and "_" in last and owner.isidentifier()
            # An object of unknown origin is most often the project's own, whose names say little.
            is_vague = row.needs_an_origin and name.startswith(".") and not is_handed_in
            if is_vague and row.kind != "write":
                return NO_EFFECT
            kind: Kind = "fetch" if is_live else "unclear" if is_vague else row.kind
            return Effect(kind, row.does, is_guess=True)
    return NO_EFFECT


def is_a_client(name: str) -> bool:
    """Whether a class is of an installed package some of whose calls are known to write."""
    rows = (each for each in KNOWN if each.kind in ("request", "statement", "write"))
    is_installed = name.partition(".")[0] not in sys.stdlib_module_names
    return is_installed and any(name.startswith(_prefixes(each)) for each in rows)


@functools.cache
def _prefixes(row: Row) -> tuple[str, ...]:
    return tuple(f"{each}." for each in row.packages.split())


@functools.cache
def _calls(row: Row) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, row.calls.split())))
