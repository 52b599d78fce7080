"""The values that stand for LangGraph's own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value
from wflint.source import syntax
from wflint.source.file import Site

FRAMEWORK = "langgraph"
SEEN_ON = "langgraph 1.3.6 with langchain 1.7.1"
START, END = "__start__", "__end__"


class Node(NamedTuple):
    place: Place
    name: str
    action: Value
    is_deferred: bool


class Edge(NamedTuple):
    """With several sources, it waits for them all."""

    place: Place
    sources: tuple[str, ...]
    target: str


class Router(NamedTuple):
    place: Place
    source: str
    function: Value
    path_map: Value


class Layout(NamedTuple):
    nodes: Mapping[str, Node]
    edges: Sequence[Edge]
    routers: Sequence[Router]
    is_complete: bool
    """Nothing was added that the linter could not work out."""


class Hosted(NamedTuple):
    """A function that LangGraph will call inside a run: a tool, a task or an entrypoint."""

    place: Place
    function: Value
    tool_name: Value = None


class Record(Model):
    """One of LangGraph's small data classes, such as `Command` or `Send`."""

    __slots__ = ("at", "fields", "kind")

    def __init__(self, kind: str, at: Site, fields: Mapping[str, Value]) -> None:
        self.kind = kind
        self.at = at
        self.fields = fields

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.fields[name] if name in self.fields else super().attribute(vm, name, at)


def loops_around(vm: Interpreter) -> frozenset[Site]:
    nodes = (each.node for each in vm.enclosures)
    return frozenset(node.at for node in nodes if isinstance(node, syntax.For | syntax.While))


class FreshValue(Model):
    """Something made anew each time that its line runs: a random id, or a saver in memory."""

    __slots__ = ("is_shared", "loops", "place")

    def __init__(self, vm: Interpreter, at: Site) -> None:
        self.place = vm.place(at)
        self.loops = loops_around(vm)
        self.is_shared = bool(vm.stack.caches_being_filled)

    def escape(self, vm: Interpreter, cause: Unknown) -> Sequence[Value]:
        self.is_shared = True
        return ()
