"""What the index keeps of one file. It is JSON data, and rests on the file's content alone.

A *use* is a string in one of three forms: `graph` or `app.state.graph` for a name and the
attributes taken from it, `.graph` for an attribute of `self` or `cls`, and `=configurable` for a
constant key or keyword that is given a value.
"""

from typing import Literal, TypedDict

RESULT = "<result>"
"""The local that stands for what a function returns or yields."""
INNER = "<inner>"
"""The use that stands for a function or lambda that is defined inside another."""
ARGUMENTS = "<arguments>"
"""The use that stands for what a function's callers give it."""
UNNAMED = "?"
"""The start of a store's target, if that is a local or no name at all."""


class Import(TypedDict):
    bound: str
    """The name that it binds, or `*`."""
    module: str
    """With its leading dots."""
    name: str | None
    """None without `from`."""
    is_aliased: bool


class Store(TypedDict):
    how: Literal["name", "attribute", "key", "item", "argument"]
    """`x = ...`, `a.x = ...`, `a["x"] = ...`, or into the container `x` in any other way.

    An argument is given to `x(...)` as a statement, or to the decorator `x`, which may keep it.
    """
    target: str
    """Written as a use is. A constant key is written as an attribute."""
    sources: list[str]
    """The uses of the statement that stores."""


class Definition(TypedDict):
    """A function with all that is nested in it, a class's header, or any other statement."""

    kind: Literal["function", "class", "statement"]
    name: str
    """Empty for a statement."""
    owner: str
    """The class whose body it is in, if any."""
    nested: list[str]
    """The functions inside it."""
    uses: list[str]
    """Without those of its locals."""
    attributes: list[str]
    """Every attribute that it reads, and every string that could name one."""
    taken: list[str]
    """The names and attributes that it takes as values, rather than call them or use as types."""
    called: list[str]
    """The last names of what it calls. `UNNAMED` among them stands for any value that it has."""
    flows: dict[str, list[str]]
    """For each local, the uses that its value may come from."""
    stores: list[Store]
    bases: list[str]


class Problem(TypedDict):
    reason: str
    line: int
    column: int


class Summary(TypedDict):
    imports: list[Import]
    """From anywhere in the file."""
    definitions: list[Definition]
    problem: Problem | None
    """Why the file cannot be read. The rest is then what could be told in spite of that."""
