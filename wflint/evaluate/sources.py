"""Where an unknown value comes from, and what the code does with it."""

import itertools
import operator
import re
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple, TypeAlias

from wflint.source.file import Site

_order = itertools.count()
_weight = operator.attrgetter("weight")

PARAMETER = "parameter"
TIME = "time"
TYPED = "typed"
"""The kind of a line that a person types at a prompt which takes any text."""
_MAX_SOURCES = 16
_SECONDS = re.compile("%[fSsTX]")

CALL = "()"
ANY_ITEM = "[]"
STRICT_JSON = "json.dumps"
"""The detail of a value's being shown by a call that fails for good if it is not plain data."""

Steps: TypeAlias = tuple[Hashable, ...]
"""Attributes and constant keys, which are not told apart, and `CALL` and `ANY_ITEM`."""

UseKind: TypeAlias = Literal[
    "read",
    "truth",
    "compared",
    "counted",
    "matched",
    "passed",
    "stored",
    "raised",
    "returned",  # By a root, to a caller that is not followed.
    "shown",  # Printed, or made into text.
    "kept",  # It outlasts a root that watches it: returned, or put in an older object.
    "spread",  # Its entries are copied into a dict or a call.
    "defaulted",  # Something stands in for it if it is not there.
    "sought",  # Tested for being there.
    "edited",  # Its entry under a constant key is set or deleted.
    "limited",  # A model refuses it unless it is among the constants, or fits in some other way.
    "overruled",  # It stands before `or` and a true constant, so the result is true anyway.
]


class Use(NamedTuple):
    """One thing that is done with a value that comes from a source."""

    kind: UseKind
    steps: Steps | None
    """To the part that is used; None for something that is only computed from the source."""
    at: Site
    callers: tuple[Site, ...]
    detail: Hashable = None
    """The attribute or key that is read, the constants that it is compared with, or the qualified
    name of the call that it is passed to or of the outside class or value that it is matched with.
    """
    is_attribute: bool = False
    """The last step is known to be an attribute, and no key."""


class Source:
    """A value whose uses are noted: a parameter, a person's answer, a result or a random id."""

    __slots__ = ("are_uses_noted", "at", "kind", "order", "uses", "weight")

    def __init__(self, kind: str, at: Site) -> None:
        self.kind = kind
        self.at = at
        self.order = next(_order)
        self.uses: dict[Use, None] = {}
        is_a_reading, is_a_parameter = type(self) is Reading, kind == PARAMETER
        self.are_uses_noted = not (is_a_reading or is_a_parameter or kind == TIME)
        """Of a parameter, only that it is counted. A reading's matter only to a `Watch`."""
        self.weight = not is_a_reading, not is_a_parameter, self.order


class Supplied(Source):
    """A parameter that a client fills in, within what its declaration allows."""

    __slots__ = ("among", "default", "is_limited", "may_be_blank")

    def __init__(
        self,
        at: Site,
        among: tuple[Any, ...] = (),
        default: Hashable = None,
        *,
        is_limited: bool = False,
    ) -> None:
        super().__init__(PARAMETER, at)
        self.is_limited = is_limited
        """A pattern or a validator keeps some values out."""
        self.among = among
        """The only values that it can have, if they are declared."""
        self.default = default
        """None if it has none, or only a blank one."""
        self.may_be_blank = False


class Stream(Source):
    """A result that comes in chunks."""

    __slots__ = ("labels", "loops", "uses_in_the_loop")

    def __init__(self, at: Site, labels: tuple[str, ...]) -> None:
        super().__init__("result", at)
        self.labels = labels
        """If each chunk ends a tuple, with a label before it: what that can be."""
        self.loops: dict[tuple[Steps, Site], tuple[Any, Any]] = {}
        """Each loop over it, or over the `items()` of a part, with its scope."""
        self.uses_in_the_loop = 0
        """How many of its uses had been noted when a loop over it ended."""


class Reading(Source):
    """What an outside call gives, which may be something else the next time."""

    __slots__ = ()


class Watch(NamedTuple):
    """Collects what is done with some sources from a point of a root on."""

    sources: frozenset[Source]
    uses: dict[tuple[Source, Use], None]
    stored_before: frozenset[int] = frozenset()
    """The symbols of the values that outlasted the root already, such as those in a trace."""


Sources: TypeAlias = frozenset[Source]
NO_SOURCES: Sources = frozenset()


def merged(some: Sources, others: Sources) -> Sources:
    if others <= some or not some:
        return some or others
    return trimmed(some | others)


def shows_the_seconds(time_format: object) -> bool:
    return isinstance(time_format, str) and _SECONDS.search(time_format) is not None


def without_times(sources: Sources) -> Sources:
    """For a value that has only part of a time, and so may be the same all day."""
    for source in sources:
        if source.kind == TIME:
            return frozenset(each for each in sources if each.kind != TIME)
    return sources


def trimmed(sources: Sources) -> Sources:
    """Past a limit, the oldest are dropped: a value that hangs on so many says little of any."""
    if len(sources) <= _MAX_SOURCES:
        return sources
    return frozenset(sorted(sources, key=_weight)[-_MAX_SOURCES:])


class Access(NamedTuple):
    """How a value is reached from a source, or from a name outside the project."""

    source: Source | None
    name: str
    """The outside name, or the type of the source if it is declared."""
    steps: Steps = ()

    def then(self, step: Hashable) -> "Access":
        return Access(self.source, self.name, (*self.steps, step))

    def __str__(self) -> str:
        """Such as `httpx.Client().post`."""
        steps = (step if step in (CALL, ANY_ITEM) else f".{step}" for step in self.steps)
        return self.name + "".join(map(str, steps))
