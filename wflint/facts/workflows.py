"""Graphs and agents: their parts, their stores and their gates."""

from collections.abc import Hashable
from pathlib import Path
from typing import Literal, NamedTuple

from wflint.facts import Where
from wflint.facts.actions import Action
from wflint.facts.pauses import Witness
from wflint.facts.state import Schema, Update
from wflint.facts.values import Data, Origin, Use
from wflint.findings import Location

START, END = "__start__", "__end__"

Lifetime = Literal["process", "request", "unknown"]


class Store(NamedTuple):
    """What keeps a workflow's pauses."""

    kind: Literal["none", "off", "parent's", "memory", "durable", "unknown"]
    name: str = ""
    """Its qualified name."""
    origin: Origin | None = None
    lifetime: Lifetime = "unknown"
    """That of one in memory. It is not known if each user may have one of their own."""
    flaw: Literal["", "not entered", "not awaited", "not made", "no saver", "closed"] = ""
    """Why it is no working store at all."""
    interface: Literal["both", "sync", "async"] = "both"
    """The calls that it takes on an event loop."""
    passed_over: Location | None = None
    """If there is none: one that the code which makes the workflow has at hand."""
    made_by: Location | None = None
    """The call at a module's top level that has one in memory to itself, if any does."""
    address: tuple[Data, ...] = ()
    """Where a durable one keeps them, such as the path of its database."""

    @property
    def is_absent(self) -> bool:
        return self.kind in ("none", "off")


class Reference(NamedTuple):
    """Where a workflow is made. Its facts are those of the file that has a hand in that."""

    at: Location
    callers: tuple[Location, ...]


class Jump(NamedTuple):
    """A `Command` names a node to go to."""

    name: str
    at: Location
    is_to_parent: bool


class Tool(NamedTuple):
    where: Where
    name: str | None
    pause: Witness | None = None
    actions: tuple[Action, ...] = ()
    runs: tuple[Reference, ...] = ()
    updates: tuple[Update, ...] = ()
    jumps: tuple[Jump, ...] = ()
    ends_the_run: bool = False
    """An agent may return its result without calling the model again."""


class Subagent(NamedTuple):
    """One that an agent reaches through its `task` tool."""

    at: Location
    name: str
    runs: tuple[Reference, ...] = ()
    """The workflow that it is, if it is not only declared."""
    tools: tuple[str, ...] = ()
    """Those that it is declared with, and that do not ask by themselves."""
    decided: frozenset[str] | None = None
    """As a workflow's."""
    has_own_policy: bool = False
    shares_unknown_tools: bool = False
    """It has the agent's own list of tools, not all of which are known."""
    is_built_in: bool = False
    gates: tuple["Gate", ...] = ()
    """Those of its own policy, if it is a deep agent's."""


class Gate(NamedTuple):
    """An agent is to ask before it calls the tool of this name."""

    where: Where
    tool: str
    decisions: tuple[str, ...] | None
    """Those that are allowed; None if that is not known."""
    is_written_here: bool
    """The policy stands in the file that applies it, so it is hardly shared with other agents."""


class Node(NamedTuple):
    where: Where
    name: str
    kind: Literal["function", "tools", "workflow", "hook", "tool hook", "unknown"]
    is_deferred: bool = False
    pause: Witness | None = None
    tools: tuple[Tool, ...] = ()
    runs: tuple[Reference, ...] = ()
    """The workflow that it is, or those that it runs."""
    returns: Data | None = None
    state_uses: tuple[Use, ...] = ()
    actions: tuple[Action, ...] = ()
    updates: tuple[Update, ...] = ()
    jumps: tuple[Jump, ...] = ()
    defined_at: Location | None = None
    """The name of its function."""


class Edge(NamedTuple):
    """With several sources, it waits for them all."""

    where: Where
    sources: tuple[str, ...]
    target: str


class Target(NamedTuple):
    name: str
    at: Location
    """The `Send`, the `Command` or the router that names it."""
    is_sent: bool = False
    """It is reached by a `Send`, of which there can be several."""


class Decision(NamedTuple):
    """A choice of what runs after a node, by the node itself or by a router."""

    source: str
    routes: tuple[tuple[Target, ...], ...]
    """Where each outcome leads, all at once."""
    state_uses: tuple[Use, ...] = ()
    """A router's."""
    is_complete: bool = True
    router_at: Location | None = None
    """Where the router's function is defined."""
    unmapped: tuple[Target, ...] = ()
    """What the router may return that its map of paths does not have."""
    mapped: frozenset[str] = frozenset()
    """What that map has."""
    used: frozenset[str] = frozenset()
    """Those of them that the router is seen to return."""
    has_unused_path: bool = False
    """The router never returns one of those."""
    sees_the_update: bool = False
    """The router names no schema, so it is given even those keys that the state does not have."""
    added_at: Location | None = None
    """Where the router is added to the graph."""
    returned_part: tuple[Hashable, ...] = ()
    """The steps to a part of the state, if the router always returns that as it is."""
    tested_for: frozenset[str] = frozenset()
    """The results that the router, or the node before it, has a branch for. No last resort."""


class Breakpoints(NamedTuple):
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    is_known: bool = True

    @property
    def may_stop(self) -> bool:
        return bool(self.before or self.after or not self.is_known)


class Workflow(NamedTuple):
    where: Where
    framework: str
    kind: Literal["graph", "agent", "function"]
    store: Store
    breakpoints: Breakpoints = Breakpoints()
    pause: Witness | None = None
    """One that any part of it makes. A breakpoint is none."""
    is_complete: bool = True
    """Nothing was added that the linter could not work out."""
    has_all_nodes: bool = False
    """It is a graph, and can have no other nodes, though some may hang on a condition."""
    is_in_a_test: bool = False
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    decisions: tuple[Decision, ...] = ()
    tools: tuple[Tool, ...] = ()
    gates: tuple[Gate, ...] = ()
    calls_one_tool_a_turn: bool = False
    together: tuple[tuple[str, Witness], ...] = ()
    """Tasks or subagents, by name, that may be waiting at the same time."""
    state: Schema | None = None
    hooks: tuple[Node, ...] = ()
    """The functions of an agent's middleware that update its state.

    A tool hook runs once for each call of a tool.
    """
    subagents: tuple[Subagent, ...] = ()
    decided: frozenset[str] | None = None
    """The tools that an agent's policies gate or let pass by name. None if any may be held up."""
    may_offer_some_tools: bool = False
    """Its middleware may keep some of the tools from the model."""
    takes_only_decisions: bool = False
    """All its pauses are those of gates, which ask for a list of decisions."""
    asks_for_all_calls: bool = False
    """Its gate makes one pause for all the calls of a turn, of which there can be many."""

    @property
    def inner(self) -> list[Reference]:
        """The workflows that its nodes and tools are, or run."""
        runs = [*(node.runs for node in self.nodes), *(tool.runs for tool in self.tools)]
        return [reference for each in runs for reference in each]

    @property
    def state_uses(self) -> list[Use]:
        """Those of all its nodes and routers."""
        readers = [*(e.state_uses for e in self.nodes), *(e.state_uses for e in self.decisions)]
        return [use for uses in readers for use in uses]

    @property
    def may_pause(self) -> bool:
        return self.pause is not None or self.breakpoints.may_stop


class ToolDefined(NamedTuple):
    where: Where
    name: str


class StoreAssigned(NamedTuple):
    """A workflow is given a store after it was made."""

    where: Where
    workflow: Reference | None


class PlainFunction(NamedTuple):
    """A function or a method that pauses, and that no decorator or base class may have called."""

    where: Where
    name: str
    users: frozenset[tuple[Path, str]]
    """The file and the name of each other definition that mentions it, apart from tests."""


class HostedFunction(NamedTuple):
    """A framework calls this function inside a run. Seen on its own, it would not seem so."""

    where: Where
