"""How workflows are served."""

from pathlib import Path
from typing import NamedTuple

from wflint.facts import Where


class Served(NamedTuple):
    """A langgraph.json lists a graph, so the platform supplies its checkpointer and resumes it."""

    where: Where
    """In the langgraph.json."""
    path: Path
    name: str
    """The variable of that file that holds the graph, or the function that makes it."""
    graph_id: str
    """The name by which clients call it."""


class Workers(NamedTuple):
    """A server is started with several processes, which share no memory."""

    where: Where
    """The argument or command that asks for them."""
    number: int
    application: Path | None
    """The file that holds what they serve, if it is known."""
