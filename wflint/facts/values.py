"""Values as plain data: what is known of one, where it came from and where it went."""

import functools
import os
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from wflint.findings import Location

_QUEUES = ("celery.", "django_rq.", "dramatiq.", "huey.", "rq.")

Role: TypeAlias = Literal["", "request", "startup"]

MADE_ONCE = "<made once>"
"""Stands for a default that is a random id, drawn when its module is imported."""
REORDERED = "<reordered>"
"""A step to an item that is taken out of its order."""
FOR_EACH = "<for each>"
"""A step from an item to what a loop puts in a list for it."""
AS_A_BOOL = "<as a bool>"
"""A step from an entry to the bool that a model makes of it, as False of "no"."""
CONVERTED = "<converted>"
"""A step from an entry to the number or the container that a model makes of it."""


class Entry(NamedTuple):
    """The root that an evaluation started from."""

    kind: Literal["module", "function", "hosted"]
    """A hosted one was called as a framework would call it, inside a run."""
    at: Location
    name: str = ""
    decorators: tuple[str, ...] = ()
    """The qualified names of those from outside the project."""
    host: str = ""
    """What calls it, such as "fastapi" or "streamlit"; "web" if only its kind is known."""
    role: Role = ""

    @property
    def is_request(self) -> bool:
        """It runs anew for each request, message or click, of any user."""
        return self.role == "request" and not self.is_test

    @property
    def only_reads(self) -> bool:
        """It is registered for GET requests."""
        return any(each.endswith(".get()") for each in self.decorators)

    @property
    def is_command(self) -> bool:
        """A command of Typer's, Click's or Django's, which has a process to itself."""
        is_of_django = self.at.path.parts[-3:-1] == ("management", "commands")
        return self._is_registered_as(".command()") or (is_of_django and self.name == "handle")

    @property
    def is_before_commands(self) -> bool:
        return self._is_registered_as(".callback()", ".group()")

    @property
    def is_queued(self) -> bool:
        """A task of a queue such as Celery, which a worker runs in a process of its own."""
        return any(each.startswith(_QUEUES) for each in self.decorators)

    def _is_registered_as(self, *methods: str) -> bool:
        own = (each for each in self.decorators if each.startswith(("click.", "typer.")))
        return any(each.endswith(methods) for each in own)

    @property
    def is_notebook(self) -> bool:
        return self.at.path.suffix == ".ipynb"

    @property
    def is_script(self) -> bool:
        """The top level of a file or a notebook, which runs once."""
        return self.kind == "module" and not self.host

    @property
    def is_test(self) -> bool:
        """By the names that test runners collect."""
        is_a_test_function = self.kind == "function" and self.name.startswith("test_")
        return is_a_test_function or is_a_test_file(self.at.path)


@functools.lru_cache(maxsize=20_000)
def is_a_test_file(path: Path | str) -> bool:
    """By the names that pytest loads, whatever the suffix."""
    stem = os.path.splitext(os.path.basename(path))[0]
    return stem.startswith("test_") or stem.endswith("_test") or stem == "conftest"


class Situation(NamedTuple):
    """What surrounds a point of an evaluation."""

    entry: Entry
    loops: frozenset[Location] = frozenset()
    branches: frozenset[tuple[int, bool]] = frozenset()
    """The number of each unknown condition that it stands under, and the side."""
    is_picked: bool = False
    """A call on the way may be of several functions, so it may never be of this one."""


class Origin(NamedTuple):
    """What a value comes from: a parameter, a state, an answer, a result or a random id."""

    kind: str
    at: Location
    number: int
    """Tells apart those of one place, among the facts of one file."""
    made: Situation | None = None
    """Set for something that is new each time, unless it may be kept for a later call."""
    default: "Constant | None" = None
    """What a parameter or a field of a request is, if the client leaves it out."""
    is_free: bool = False
    """A person types it or a client sends it, and nothing that is declared limits it."""


class Use(NamedTuple):
    """Something that is done with a value, or with a part of it."""

    kind: str
    """One of `wflint.evaluate.sources.UseKind`."""
    steps: tuple[Hashable, ...] | None
    """The attributes and keys that lead to the part. None for what is only computed from it."""
    at: Location
    detail: Hashable = None
    """The constants that it is compared with, or the qualified name that it is passed to."""
    is_attribute: bool = False
    """The last step is known to be an attribute, and no key."""

    @property
    def constants(self) -> tuple[Hashable, ...]:
        """Those that it is compared with."""
        return self.detail if self.kind == "compared" and isinstance(self.detail, tuple) else ()


class Constant(NamedTuple):
    value: Hashable


class Mapping(NamedTuple):
    entries: tuple[tuple[Hashable, "Data"], ...]
    others: "Open | None" = None
    """Set if there may be more entries."""
    at: Location | None = None
    unnamed: tuple[tuple["Open", "Data"], ...] = ()
    """The entries whose keys are not known."""
    optional: frozenset[Hashable] = frozenset()
    """The keys of all the `others`, if those are known."""

    @property
    def possible_keys(self) -> frozenset[Hashable] | None:
        """None if it may have any."""
        is_known = self.others is None or self.optional
        return self.optional.union(key for key, _ in self.entries) if is_known else None

    def get(self, key: Hashable) -> "Data | None":
        return next((value for name, value in self.entries if name == key), None)


class Items(NamedTuple):
    items: tuple["Data", ...]
    is_open: bool = False
    """There may be more, or fewer."""


class Text(NamedTuple):
    """A string that is partly known."""

    parts: tuple["Constant | Open", ...]


class Record(NamedTuple):
    """One of a framework's small data classes, or an instance of the project's own."""

    kind: str
    fields: Mapping
    at: Location


class OneOf(NamedTuple):
    options: tuple["Data", ...]


class Open(NamedTuple):
    """A value that source does not show."""

    number: int
    """Two with one number are the same value, among the facts of one file."""
    name: str = ""
    """How it is reached, as in `httpx.Client().post`; `builtins.str()` for any string."""
    part_of: Origin | None = None
    steps: tuple[Hashable, ...] = ()
    made_from: frozenset[Origin] = frozenset()
    influences: frozenset[Origin] = frozenset()
    """What it may be made from, or chosen by."""
    variable: str = ""
    """The name of the variable that it is read from, if the whole process has one of that."""
    encodes: "Data | None" = None
    """What it is the JSON text of."""


Data: TypeAlias = Constant | Mapping | Items | Text | Record | OneOf | Open


def options(data: Data | None) -> tuple[Data, ...]:
    return data.options if isinstance(data, OneOf) else () if data is None else (data,)


def open_parts(data: Data | None) -> Iterator[Open]:
    """All that is not known in a value, at any depth."""
    match data:
        case Open():
            yield data
        case Mapping(entries, others):
            for part in (*(value for _, value in entries), others):
                yield from open_parts(part)
        case Record(fields=fields):
            yield from open_parts(fields)
        case Items(parts) | Text(parts) | OneOf(parts):
            for part in parts:
                yield from open_parts(part)


def made_from(data: Data | None) -> frozenset[Origin]:
    """What a string or an unknown value is surely made from."""
    parts = open_parts(data) if isinstance(data, Open | Text) else ()
    return frozenset[Origin]().union(*(part.made_from for part in parts))


def influences(data: Data | None) -> frozenset[Origin]:
    return frozenset[Origin]().union(*(part.influences for part in open_parts(data)))


def is_none(data: Data | None) -> bool:
    return isinstance(data, Constant) and data.value is None
