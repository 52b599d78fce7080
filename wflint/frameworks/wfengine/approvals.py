"""Which tools are marked for approval, and the policies that steps and tasks put them under."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Closure, Partial, Wrapped
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.native import Method, Table
from wflint.evaluate.places import Place
from wflint.evaluate.values import Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.tasks import MarkedTool, Policy
from wflint.source.file import Site

TABLE = Table()

# A pydantic-ai tool can ask for approval by raising this, with no mark.
_ASKS_BY_ITSELF = "ApprovalRequired"


class PolicySet(NamedTuple):
    """A step or a task is made."""

    place: Place
    owner: str
    arguments: Mapping[str, Value]
    """Those that were given. This very object stands for the step or the task."""
    sites: Mapping[str, Site]
    tools: Sequence[Value]


class Repeated(NamedTuple):
    """An orchestrator may run a task more than once."""

    place: Place
    orchestrator: str
    arguments: Mapping[str, Value]


class Overridden(NamedTuple):
    """A step or a task serves as the pattern for another, which may have another policy."""

    place: Place
    arguments: Mapping[str, Value]


@TABLE.handles("wfengine.requires_approval", "wfengine.tools.requires_approval")
def _require_approval(vm: Interpreter, call: Call, tool: Value) -> Value:
    marked = tool.function if isinstance(tool, Method) else tool
    _marks(vm)[_identity(marked)] = marked, call.at
    return tool


@TABLE.handles("wfengine.read_only", "wfengine.tools.read_only")
def _read_only(vm: Interpreter, call: Call, tool: Value) -> Value:
    return tool


def note_policy(
    vm: Interpreter, at: Site, owner: str, arguments: Mapping[str, Value], sites: Mapping[str, Site]
) -> None:
    if "tools" in arguments:
        tools = list(vm.iterate(arguments["tools"], at))
        vm.events.append(PolicySet(vm.place(at), owner, arguments, sites, tools))


def policies(vm: Interpreter) -> Iterator[Policy]:
    overridden = {id(each.arguments) for each in vm.noted(Overridden)}
    repeated = vm.noted(Repeated)
    for place, owner, arguments, sites, tools in vm.noted(PolicySet):
        approval = arguments.get("approval")
        is_held_back = arguments.get("review") is not None or arguments.get("read_only", False)
        if is_held_back or not isinstance(approval, str | None):
            continue
        marks = [(tool, _mark_on(vm, tool)) for tool in tools]
        marked = [MarkedTool(_name_of(tool), at.location()) for tool, at in marks if at]
        policy = Policy(
            where(vm, place._replace(at=sites.get("approval", sites.get("tools", place.at)))),
            owner,
            approval,
            tuple(marked),
            are_all_unmarked=bool(tools) and all(_is_unmarked(vm, each) for each in tools),
        )
        if vm.is_own(place) and id(arguments) not in overridden:
            yield policy
        for each in repeated:
            if each.arguments is arguments:
                yield policy._replace(where=where(vm, each.place), repeated_by=each.orchestrator)


def _marks(vm: Interpreter) -> dict[Hashable, tuple[Value, Site]]:
    marks: dict[Hashable, tuple[Value, Site]] = vm.memo.setdefault(_marks, {})
    return marks


def _identity(tool: Value) -> Hashable:
    return tool.symbol if isinstance(tool, Unknown) else id(tool)


def _layers(tool: Value) -> Iterator[Value]:
    """The tool, and all that it is built around."""
    yield tool
    if isinstance(tool, Method | Partial | Wrapped):
        yield from _layers(tool.function)
    elif isinstance(tool, Instance):
        yield from (tool.cls, tool.cls.lookup("__call__"))
    elif isinstance(tool, Closure) and tool.slots.get("__wrapped__", tool) is not tool:
        yield from _layers(tool.slots["__wrapped__"])


def _mark_on(vm: Interpreter, tool: Value) -> Site | None:
    found = (_marks(vm).get(_identity(each)) for each in _layers(tool))
    return next((each[1] for each in found if each), None)


def _is_unmarked(vm: Interpreter, tool: Value) -> bool:
    """An inner function or an object may hold a marked tool in a way that the engine finds."""
    function = tool.cls.lookup("__call__") if isinstance(tool, Instance) else tool
    closure = closure_of(function)
    if closure is None or _mark_on(vm, tool) or _ASKS_BY_ITSELF in closure.node.usage.read:
        return False
    if any(isinstance(each, Unknown) for each in _layers(tool)):
        return False
    if isinstance(tool, Closure) and closure.home.function is None:
        return True
    held = [closure.home.enclosing.find(name) for name in closure.node.usage.read]
    holder = tool.receiver if isinstance(tool, Method) else tool
    held += holder.slots.values() if isinstance(holder, Instance) else ()
    held += tool.given.values if isinstance(tool, Partial) else ()
    return not any(_mark_on(vm, each) or type(each) is Unknown for each in held)


def _name_of(tool: Value) -> str:
    closure = closure_of(tool)
    name = closure.slots["__name__"] if closure else None
    return tool.cls.name if isinstance(tool, Instance) else name if isinstance(name, str) else ""
