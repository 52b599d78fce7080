"""Building a graph."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.containers import Dict, List
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.frameworks.langgraph.model import END, START, Edge, Layout, Node, Record, Router
from wflint.frameworks.langgraph.runs import Runnable
from wflint.frameworks.langgraph.tools import Tool, ToolNode
from wflint.frameworks.pausing import Pause, Trial, try_function, unconditional_place
from wflint.source.file import Site

TABLE = Table()
_METHODS = Table()


class Graph(Runnable):
    """A compiled graph."""

    __slots__ = ("_is_being_searched", "layout")

    def __init__(self, place: Place, layout: Layout, checkpointer: Value) -> None:
        super().__init__(place, checkpointer)
        self.layout = layout
        self._is_being_searched = False

    def pauses(self, vm: Interpreter) -> Sequence[Pause]:
        if self._is_being_searched:  # One of its nodes runs this very graph.
            return ()
        self._is_being_searched = True
        try:
            return [pause for node in self.layout.nodes.values() for pause in pauses_of(vm, node)]
        finally:
            self._is_being_searched = False


class Compiled(NamedTuple):
    place: Place
    graph: Graph


class Added(NamedTuple):
    place: Place
    node: Node


def trial_of(vm: Interpreter, node: Node) -> Trial:
    if isinstance(node.action, Runnable | ToolNode | Unknown):
        return Trial()
    return try_function(vm, node.action, node.place.at)


def pauses_of(vm: Interpreter, node: Node) -> Sequence[Pause]:
    if isinstance(node.action, Runnable | ToolNode | Tool):
        return node.action.pauses(vm)
    return trial_of(vm, node).pauses


class _Builder(Model):
    __slots__ = ("parts",)

    is_builder = True

    def __init__(self) -> None:
        self.parts = List()

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        return Method(_METHODS[name], self) if name in _METHODS else super().attribute(vm, name, at)

    def add(
        self, vm: Interpreter, call: Call, part: Node | Edge | Router, *names: Value
    ) -> "_Builder":
        is_known = all(isinstance(name, str) for name in names)
        unknown = vm.unknown(call.at, "is given a name that is not known").as_gap()
        self.parts.extend(vm, [part if is_known else unknown], call.at)
        return self

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        self.loosen(vm, cause)
        return ()

    def loosen(self, vm: Interpreter, cause: Unknown) -> None:
        self.parts.loosen(vm, cause)


class _StateGraph(Native):
    __slots__ = ()

    def call(self, vm: Interpreter, call: Call) -> Value:
        return _Builder()


@_METHODS.handles("add_node")
def _add_node(
    vm: Interpreter,
    call: Call,
    builder: _Builder,
    /,
    node: Value,
    action: Value = None,
    **options: Value,
) -> Value:
    if action is None:
        action = node
        node = (
            action.name
            if isinstance(action, ToolNode | Tool)
            else vm.attribute(action, "__name__", call.at)
        )
    name = vm.paths.known.refine(node)
    added = Node(
        unconditional_place(vm, call.at), name, action, options.get("defer", False) is not False
    )
    vm.events.append(Added(added.place, added))
    return builder.add(vm, call, added, name)


@_METHODS.handles("add_sequence")
def _add_sequence(vm: Interpreter, call: Call, builder: _Builder, /, nodes: Value) -> Value:
    previous = MISSING
    for entry in vm.iterate(nodes, call.at):
        is_pair = isinstance(entry, tuple) and len(entry) == 2
        name, action = entry if is_pair else (vm.attribute(entry, "__name__", call.at), entry)
        _add_node(vm, call, builder, name, action)
        if previous is not MISSING:
            _add_edge(vm, call, builder, previous, name)
        previous = name
    return builder


@_METHODS.handles("add_edge")
def _add_edge(
    vm: Interpreter, call: Call, builder: _Builder, /, start_key: Value, end_key: Value
) -> Value:
    sources = (
        tuple(vm.iterate(start_key, call.at))
        if isinstance(start_key, List | tuple)
        else (start_key,)
    )
    return builder.add(
        vm, call, Edge(unconditional_place(vm, call.at), sources, end_key), *sources, end_key
    )


@_METHODS.handles("add_conditional_edges")
def _add_router(
    vm: Interpreter,
    call: Call,
    builder: _Builder,
    /,
    source: Value,
    path: Value,
    path_map: Value = None,
) -> Value:
    if isinstance(path_map, Dict):
        path_map = Dict(dict(path_map.slots))
    return builder.add(
        vm, call, Router(unconditional_place(vm, call.at), source, path, path_map), source
    )


@_METHODS.handles("set_entry_point")
def _set_entry(vm: Interpreter, call: Call, builder: _Builder, /, key: Value) -> Value:
    return _add_edge(vm, call, builder, START, key)


@_METHODS.handles("set_finish_point")
def _set_finish(vm: Interpreter, call: Call, builder: _Builder, /, key: Value) -> Value:
    return _add_edge(vm, call, builder, key, END)


@_METHODS.handles("set_conditional_entry_point")
def _set_router(
    vm: Interpreter, call: Call, builder: _Builder, /, path: Value, path_map: Value = None
) -> Value:
    return _add_router(vm, call, builder, START, path, path_map)


@_METHODS.handles("compile")
def _compile(
    vm: Interpreter, call: Call, builder: _Builder, /, checkpointer: Value = None, **options: Value
) -> Value:
    parts = builder.parts.items
    layout = Layout(
        {part.name: part for part in parts if isinstance(part, Node)},
        [part for part in parts if isinstance(part, Edge)],
        [part for part in parts if isinstance(part, Router)],
        is_complete=not any(isinstance(part, Unknown) for part in parts),
    )
    graph = Graph(unconditional_place(vm, call.at), layout, checkpointer)
    vm.events.append(Compiled(graph.place, graph))
    return graph


@TABLE.handles("langgraph.types.Send", "langgraph.constants.Send")
def _send(vm: Interpreter, call: Call, node: Value, arg: Value = None, **options: Value) -> Value:
    vm.carried_over += 1  # A second round shows that a loop sends more than one.
    return Record("Send", call.at, {"node": node, "arg": arg})


@TABLE.handles(
    "langchain_core.runnables.RunnableLambda", "langgraph.utils.runnable.RunnableCallable"
)
def _runnable(vm: Interpreter, call: Call, func: Value, *rest: Value, **options: Value) -> Value:
    return Tool(func, vm.attribute(func, "__name__", call.at), call.at)


for _module in ("langgraph.graph", "langgraph.graph.state", "langgraph.constants"):
    TABLE.update({f"{_module}.START": START, f"{_module}.END": END})
    TABLE[f"{_module}.StateGraph"] = _StateGraph("langgraph.graph.StateGraph", _Builder)
