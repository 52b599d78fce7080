"""How workflows are served."""

from pathlib import Path
from typing import NamedTuple

from wflint.facts import Where
from wflint.facts.workflows import Reference, Store


class Served(NamedTuple):
    """A langgraph.json lists a graph, so the platform supplies its checkpointer and resumes it."""

    where: Where
    """In the langgraph.json."""
    path: Path
    name: str
    """The variable of that file that holds the graph, or the function that makes it."""
    graph_id: str
    """The name by which clients call it."""


class ServedAs(NamedTuple):
    """What the `Served` of the same place comes to."""

    where: Where
    workflow: Reference


class HandedOver(NamedTuple):
    """A workflow is an argument of a call that is not followed, which may run it."""

    where: Where
    workflow: Reference
    store: Store
    to: str
    """The callee's qualified name or, if that is not known, its name as it is written."""
    is_a_server: bool
    """It is known to run and resume the workflow, and to supply no store."""


class Workers(NamedTuple):
    """A server is started with several processes, which share no memory."""

    where: Where
    """The argument or command that asks for them."""
    number: int | None
    """None if it is only known to be more than one."""
    application: Path | None
    """The file that holds what they serve, if it is known."""


class SomeWorkers(NamedTuple):
    """A server is started with a number of processes that is not known."""

    where: Where
    reason: str
