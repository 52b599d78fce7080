"""Building a graph."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Method, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Object, Unknown, Value, possible_items
from wflint.facts.workflows import END, START
from wflint.frameworks.langgraph.model import Harmless, Runnable
from wflint.frameworks.langgraph.nodes import name_of, pauses_of
from wflint.frameworks.langgraph.tools import may_reach
from wflint.frameworks.pausing import Pause, unconditional_place
from wflint.source.file import Site

TABLE = Table()
BUILDER_METHODS = Table()


@dataclass(frozen=True, eq=False)
class Node(Object):
    place: Place
    name: str
    action: Value
    is_deferred: bool
    input_schema: Value = None


@dataclass(frozen=True, eq=False)
class Edge(Object):
    place: Place
    sources: tuple[str, ...]
    target: str


@dataclass(frozen=True, eq=False)
class Router(Object):
    place: Place
    source: str
    function: Value
    path_map: Value


class Added(NamedTuple):
    """A builder may be left for another file, or a server, to compile."""

    place: Place
    action: Value


class Graph(Runnable):
    """A compiled graph."""

    def __init__(self, vm: Interpreter, call: Call, builder: "Builder", saver: Value) -> None:
        super().__init__(vm, call, saver)
        self.builder = builder
        self.added = parts = tuple(builder.added.items)
        # A node that is only there under a condition does no harm where no edge leads to it.
        possible = list(possible_items(parts))
        nodes = [each for each in possible if isinstance(each, Node)]
        gaps = [each for each in possible if isinstance(each, Unknown)]
        self.nodes = {node.name: node for node in nodes}
        self.has_all_nodes = all(each.holds and not each.is_lost for each in gaps)
        names = Counter(node.name for node in nodes)
        sure = [*parts, *(part for gap in gaps for part in _added_with_their_source(gap, names))]
        self.edges = [part for part in sure if isinstance(part, Edge)]
        self.routers = [part for part in sure if isinstance(part, Router)]
        self.lost = next((part for part in parts if isinstance(part, Unknown)), None)
        """Set if something was added that is not known, or only under a condition."""

    def own_pauses(self, vm: Interpreter) -> Iterator[Pause]:
        are_all_tried = vm.is_own(self.place)
        for node in self.nodes.values():
            if are_all_tried or may_reach(vm, node.action):
                yield from pauses_of(vm, node.action, node.place.at)

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return self.builder if name == "builder" else super().attribute(vm, name, at)


def _added_with_their_source(gap: Unknown, names: Counter[str]) -> Iterator[Edge | Router]:
    """What leaves a node under the node's own condition is there whenever the node is."""
    own = {each.name for each in gap.holds if isinstance(each, Node) and names[each.name] == 1}
    for part in dict.fromkeys(gap.holds) if not gap.is_lost else ():
        if isinstance(part, Edge | Router):
            sources = part.sources if isinstance(part, Edge) else (part.source,)
            if own.issuperset(sources):
                yield part


class Builder(Model):
    __slots__ = ("added", "has_own_edges", "made_with")
    is_builder = True

    def __init__(self, made_with: Call) -> None:
        self.made_with = made_with
        self.added = List()
        self.has_own_edges = False
        """A library has wired it, in a way that is not shown."""

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in BUILDER_METHODS:
            return Method(BUILDER_METHODS[name], self)
        part = vm.unknown(at, "is part of a graph").part(name)
        return _Table(part, self) if name in ("branches", "edges", "nodes") else Harmless(part)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        """`compile()` reads none of the attributes that people set."""

    def add(self, vm: Interpreter, call: Call, part: Node | Edge | Router | None) -> "Builder":
        """None stands for a part with a name that is not known."""
        unknown = vm.unknown(call.at, "is given a name that is not known").as_gap()
        self.added.extend(vm, [part or unknown], call.at)
        return self

    def completed(self, vm: Interpreter) -> Value:
        at = self.made_with.at
        return Graph(vm, Call(at, at), self, None)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.loosen(vm, cause)
        return ()

    def loosen(self, vm: Interpreter, cause: Unknown) -> None:
        self.added.loosen(vm, cause)


class _Table(Harmless):
    """One in which a builder keeps its parts. Some code merges two builders through these."""

    __slots__ = ("builder",)

    def __init__(self, value: Unknown, builder: Builder) -> None:
        super().__init__(value)
        self.builder = builder

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in ("add", "setdefault", "update"):
            self.builder.loosen(vm, vm.unknown(at, "adds to a graph in a way that is not followed"))
        return super().attribute(vm, name, at)


class _StateGraph(Subscriptable):
    __slots__ = ()

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self

    def call(self, vm: Interpreter, call: Call) -> Value:
        return Builder(call)


def _name(vm: Interpreter, value: Value) -> str | None:
    """A member of a `StrEnum` names a node as its text does."""
    value = vm.paths.known.refine(value)
    return str.__str__(value) if isinstance(value, str) else None


@BUILDER_METHODS.handles("add_node")
def _add_node(
    vm: Interpreter,
    call: Call,
    builder: Builder,
    /,
    node: Value,
    action: Value = None,
    **options: Value,
) -> Value:
    if action is None:
        node, action = name_of(vm, node, call.at), node
    place, name = unconditional_place(vm, call.at), _name(vm, node)
    vm.events.append(Added(place, action))
    is_deferred = options.get("defer", False) is not False
    schema = options.get("input_schema") or options.get("input") or call.more_named
    return builder.add(vm, call, Node(place, name, action, is_deferred, schema) if name else None)


@BUILDER_METHODS.handles("add_sequence")
def _add_sequence(vm: Interpreter, call: Call, builder: Builder, /, nodes: Value) -> Value:
    previous: Value = MISSING
    for entry in vm.iterate(nodes, call.at):
        if isinstance(entry, tuple) and len(entry) == 2:
            name, action = entry
        else:
            name, action = name_of(vm, entry, call.at), entry
        _add_node(vm, call, builder, name, action)
        if previous is not MISSING:
            _add_edge(vm, call, builder, previous, name)
        previous = name
    return builder


@BUILDER_METHODS.handles("add_edge")
def _add_edge(
    vm: Interpreter, call: Call, builder: Builder, /, start_key: Value, end_key: Value
) -> Value:
    starts = vm.iterate(start_key, call.at) if isinstance(start_key, List | tuple) else [start_key]
    sources, target = tuple(filter(None, (_name(vm, each) for each in starts))), _name(vm, end_key)
    if target is None or len(sources) < len(starts):
        return builder.add(vm, call, None)
    return builder.add(vm, call, Edge(unconditional_place(vm, call.at), sources, target))


@BUILDER_METHODS.handles("add_conditional_edges")
def _add_router(
    vm: Interpreter,
    call: Call,
    builder: Builder,
    /,
    source: Value,
    path: Value,
    path_map: Value = None,
) -> Value:
    if isinstance(path_map, Dict):
        path_map = Dict(dict(path_map.slots))
    place, name = unconditional_place(vm, call.at), _name(vm, source)
    return builder.add(vm, call, Router(place, name, path, path_map) if name else None)


@BUILDER_METHODS.handles("set_entry_point")
def _set_entry(vm: Interpreter, call: Call, builder: Builder, /, key: Value) -> Value:
    return _add_edge(vm, call, builder, START, key)


@BUILDER_METHODS.handles("set_finish_point")
def _set_finish(vm: Interpreter, call: Call, builder: Builder, /, key: Value) -> Value:
    return _add_edge(vm, call, builder, key, END)


@BUILDER_METHODS.handles("set_conditional_entry_point")
def _set_router(
    vm: Interpreter, call: Call, builder: Builder, /, path: Value, path_map: Value = None
) -> Value:
    return _add_router(vm, call, builder, START, path, path_map)


@BUILDER_METHODS.handles("set_node_defaults", "validate")
def _unchanged(vm: Interpreter, call: Call, builder: Builder, /, *a: Value, **k: Value) -> Value:
    return builder


@BUILDER_METHODS.handles("compile")
def _compile(
    vm: Interpreter, call: Call, builder: Builder, /, checkpointer: Value = None, **options: Value
) -> Value:
    return Graph(vm, call, builder, checkpointer)


for _module in ("langgraph.graph", "langgraph.graph.state", "langgraph.constants"):
    TABLE.update({f"{_module}.START": START, f"{_module}.END": END})
for _class in ("Graph", "StateGraph", "state.StateGraph", "MessageGraph", "message.MessageGraph"):
    TABLE[f"langgraph.graph.{_class}"] = _StateGraph()
