"""Tools and toolkits, and the gates on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Base, Instance
from wflint.evaluate.containers import List
from wflint.evaluate.functions import Closure, Partial
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.native import Method, Native, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import MISSING, Unknown, Value
from wflint.frameworks.agno.gates import gate_at, gates_in
from wflint.frameworks.agno.model import Component, Gate, Hosted
from wflint.frameworks.composing import with_rounds
from wflint.frameworks.pausing import unconditional_place
from wflint.source.file import Site

TABLE = Table()

TOOL_GATES = ("requires_confirmation", "requires_user_input", "external_execution")
TOOLKIT_GATES = ("requires_confirmation_tools", "external_execution_required_tools")
_FILTERS = ("exclude_tools", "include_tools")
_SLOT = "<tools>"


@dataclass(eq=False)
class Tools(Model):
    """One tool, or a toolkit."""

    gates: Sequence[Gate]
    function: Value = None
    name: Value = None
    members: list["Tools"] = field(default_factory=list)

    def assign(self, vm: Interpreter, name: str, value: Value, at: Site) -> None:
        others = [each for each in self.gates if each.option != name]
        if name in (*TOOL_GATES, *TOOLKIT_GATES):
            is_on = vm.decide(value, at) is True and not vm.paths.assumptions
            self.gates = [*others, *[gate_at(name, at)] * is_on]

    def all_gates(self) -> list[Gate]:
        return [*self.gates, *(gate for each in self.members for gate in each.all_gates())]


class GatedByName(NamedTuple):
    """A toolkit is given a list of tools, and the names of those that are to wait."""

    place: Place
    toolkit: Tools
    option: str
    names: Sequence[Value]


def host(vm: Interpreter, call: Call, function: Value) -> Value:
    """Notes a function that Agno will call. Returns what is then called."""
    if isinstance(function, Instance):
        function = vm.attribute(function, "__call__", call.at)
    if isinstance(function, Closure | Method | Partial):
        vm.events.append(Hosted(unconditional_place(vm, call.at), function))
    return function


def items_of(vm: Interpreter, call: Call, given: Value) -> Sequence[Value]:
    """Asks for replays only where a condition decides something of Agno's."""
    given = vm.paths.known.refine(given)
    if given is None:
        return ()
    is_listed = isinstance(given, List | tuple | Unknown)
    items = vm.iterate(given, call.at) if is_listed else (given,)
    for item in items:
        if isinstance(item, Unknown) and item.is_conditional and _holds_a_part(item):
            vm.demand(item)
    return list(with_rounds(items))


def _holds_a_part(value: Value, depth: int = 3) -> bool:
    held = value.holds if isinstance(value, Unknown) else getattr(value, "items", ())
    return isinstance(value, Component | Tools) or (
        depth > 0 and any(_holds_a_part(each, depth - 1) for each in held)
    )


def tools_in(vm: Interpreter, call: Call, given: Value) -> Iterator[Tools | Unknown]:
    for tool in items_of(vm, call, given):
        if isinstance(tool, Instance) and _SLOT in tool.slots:
            tool = tool.slots[_SLOT]
        if isinstance(tool, Tools | Unknown):
            yield tool
        elif isinstance(tool, Instance) and tool.cls.lookup("__call__") is MISSING:
            yield Tools([])
        else:
            yield Tools([], host(vm, call, tool), _name_of(tool))


def _name_of(function: Value) -> str | None:
    closure = closure_of(function)
    name = closure.slots.get("__name__") if closure else None
    return name if isinstance(name, str) else None


@TABLE.handles("agno.tools.tool", "agno.tools.decorator.tool")
def _tool(vm: Interpreter, call: Call, function: Value = None, /, **options: Value) -> Value:
    if function is None:
        return Partial(TABLE["agno.tools.tool"], call)
    approvals = function.gates if isinstance(function, Tools) else ()
    function = function.function if isinstance(function, Tools) else function
    gates, name = [*gates_in(vm, call, TOOL_GATES), *approvals], options.get("name")
    return Tools(gates, host(vm, call, function), name or _name_of(function))


@TABLE.handles("agno.tools.Function", "agno.tools.function.Function")
def _function(vm: Interpreter, call: Call, /, entrypoint: Value = None, **options: Value) -> Value:
    return Tools(gates_in(vm, call, TOOL_GATES), host(vm, call, entrypoint), options.get("name"))


@TABLE.handles("agno.tools.Function.from_callable", "agno.tools.function.Function.from_callable")
def _from_callable(vm: Interpreter, call: Call, /, c: Value, *given: Value, **rest: Value) -> Value:
    return Tools([], host(vm, call, c))


@TABLE.handles("agno.approval.approval", "agno.approval.decorator.approval")
def _approval(vm: Interpreter, call: Call, tool: Value = None, /, **options: Value) -> Value:
    """Whatever its `type`, the tool pauses: an audit is refused on a tool that would not."""
    if tool is None:
        return Partial(TABLE["agno.approval.approval"], call)
    if isinstance(tool, Tools):
        return Tools(tool.gates or [gate_at("approval", call.at)], tool.function, tool.name)
    return Tools([gate_at("approval", call.at)], tool, _name_of(tool))


def _gates_by_default(vm: Interpreter, call: Call, toolkit: str) -> list[Gate]:
    options, option = call.named, TOOLKIT_GATES[0]
    if toolkit in ("UserControlFlowTools", "UserFeedbackTools"):
        option = "requires_user_input"
        is_on = all(on is True for name, on in options.items() if name.startswith("enable_"))
    elif toolkit == "Workspace":  # Whoever names any of its tools must name those that wait.
        allowed, confirm = (*call.positional[1:3], None, None)[:2]
        allowed, confirm = options.get("allowed", allowed), options.get("confirm", confirm)
        is_on = (allowed is None and confirm is None) or vm.decide(confirm, call.at) is True
    elif toolkit == "KnowledgeManagementTools":
        is_on = options.get("remove_content", True) is True
    else:
        is_on = toolkit == "StudioTools" and option not in options
    is_filtered = call.more_named or not options.keys().isdisjoint(_FILTERS)
    return [gate_at(option, call.at)] if is_on and not is_filtered else []


def _toolkit(vm: Interpreter, call: Call) -> Tools:
    given = list(tools_in(vm, call, call.named.get("tools")))
    members = [each if isinstance(each, Tools) else Tools([]) for each in given]
    toolkit = Tools(gates_in(vm, call, TOOLKIT_GATES), members=members)
    is_listed = given and not call.more_named and "async_tools" not in call.named
    for option in TOOLKIT_GATES if is_listed else ():
        place = unconditional_place(vm, call.sites.get(option, call.at))
        if names := items_of(vm, call, call.named.get(option)):
            vm.events.append(GatedByName(place, toolkit, option, names))
    return toolkit


def _init_toolkit(
    vm: Interpreter, call: Call, toolkit: Value, /, *given: Value, **options: Value
) -> None:
    if isinstance(toolkit, Instance):
        vm.heap.write(toolkit, _SLOT, _toolkit(vm, call))


def _register(
    vm: Interpreter, call: Call, instance: Instance, /, function: Value, name: Value = None
) -> None:
    if isinstance(toolkit := instance.slots.get(_SLOT), Tools):
        for tool in tools_in(vm, call, (function,)):
            known = tool if isinstance(tool, Tools) else Tools([])
            toolkit.members.append(Tools(known.gates, known.function, name or known.name))


class _Toolkit(Base):
    __slots__ = ()

    members: ClassVar[Mapping[str, Value]] = {
        "__init__": Native("__init__", _init_toolkit),
        "register": Native("register", _register),
    }

    def call(self, vm: Interpreter, call: Call) -> Value:
        return _toolkit(vm, call)


def _other_toolkit(vm: Interpreter, call: Call, callee: Unknown) -> Value:
    """Agno has over a hundred toolkits, and all hand these options to their common base."""
    name = callee.qualified_name.removesuffix(".__init__").rpartition(".")[2]
    gates = gates_in(vm, call, TOOLKIT_GATES) or _gates_by_default(vm, call, name)
    if gates and callee.qualified_name.endswith(".__init__"):  # That of a subclass.
        for each in callee.holds:
            if isinstance(each, Instance):
                vm.heap.write(each, _SLOT, Tools(gates))
        return None
    return Tools(gates) if gates else MISSING


TABLE["agno.tools.Toolkit"] = TABLE["agno.tools.toolkit.Toolkit"] = _Toolkit()
TABLE["agno.tools.*"] = _other_toolkit
