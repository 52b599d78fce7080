"""What front ends share whose agents are a model with tools, and whose runs return a pause."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from wflint.effects import effect_of
from wflint.evaluate.arguments import Call
from wflint.evaluate.blind import closure_of
from wflint.evaluate.containers import List
from wflint.evaluate.interpreter import Interpreter, Model
from wflint.evaluate.items import Subscriptable
from wflint.evaluate.native import Method, Native
from wflint.evaluate.outside import influences_on
from wflint.evaluate.paths import Circumstances
from wflint.evaluate.places import Place
from wflint.evaluate.sources import Source, Steps, Use
from wflint.evaluate.values import External, Unknown, Value
from wflint.evaluate.wording import where
from wflint.facts.pauses import InnerRun
from wflint.frameworks.pausing import Pause, Trial, try_function, unconditional_place
from wflint.frameworks.swallowing import is_stopped
from wflint.outline import Part
from wflint.source.file import Site

_MAKES_TEXT = ("dataclasses.", "json.")


class GenericClass(Native, Subscriptable):
    """A class that may be given type arguments before it is called."""

    __slots__ = ()

    def item(self, vm: Interpreter, key: Value, at: Site) -> Value:
        return self


@dataclass(eq=False)
class Tool(Model):
    """Anything through which an agent may pause: a tool, a toolset, a hook or another agent."""

    methods: ClassVar[Mapping[str, Value]] = {}

    framework: str
    place: Place
    gate: Site | None = None
    """The option that makes each call of it wait."""
    function: Value = None
    given: Mapping[str, Value] = field(default_factory=dict)
    """What the framework passes to the function, if that lets it pause."""
    members: list["Tool"] = field(default_factory=list)
    is_hook: bool = False

    def attribute(self, vm: Interpreter, name: str, at: Site) -> Value:
        if name in self.methods:
            return Method(self.methods[name], self)
        return super().attribute(vm, name, at)

    def escape(self, vm: Interpreter, cause: Unknown) -> Iterable[Value]:
        return (self.function,)

    def with_members(self) -> list["Tool"]:
        found = [self]
        for each in found:
            found += [member for member in each.members if member not in found]
        return found


@dataclass(eq=False)
class Agent(Tool):
    name: str = ""
    returns_pauses: bool = True


class Made(NamedTuple):
    place: Place
    tool: Tool


class Ran(NamedTuple):
    place: Place
    agent: Agent
    result: Source
    returns_pauses: bool


def note_made(vm: Interpreter, tool: Tool) -> None:
    vm.events.append(Made(tool.place, tool))


def make_tool(
    vm: Interpreter,
    framework: str,
    at: Site,
    function: Value,
    gate: Site | None = None,
    given: Mapping[str, Value] | None = None,
) -> Tool:
    tool = Tool(framework, unconditional_place(vm, at), gate, function, given or {})
    note_made(vm, tool)
    return tool


def gate_of(vm: Interpreter, call: Call, option: str) -> Site | None:
    """Where the call surely switches the option on."""
    is_on = vm.decide(call.named.get(option), call.at) is True
    return call.sites.get(option, call.at) if is_on else None


def listed(vm: Interpreter, call: Call, given: Value) -> Sequence[Value]:
    return vm.iterate(given, call.at) if isinstance(given, List | tuple) else ()


def hand_over(vm: Interpreter, call: Call, name: str) -> Unknown:
    """Beyond what is modelled, the framework may do anything with the arguments."""
    return vm.call_unknown(External(call.at, name), call)


def note_run(
    vm: Interpreter, call: Call, agent: Agent, name: str, *, returns_pauses: bool = True
) -> tuple[Ran, Unknown]:
    """Also gives the result, whose uses are noted."""
    influences = influences_on(hand_over(vm, call, name))
    ran = Ran(unconditional_place(vm, call.at), agent, Source("run", call.whole), returns_pauses)
    result = vm.tracked(ran.result, "is the result of a run")
    result.influences |= influences
    vm.events.append(ran)
    return ran, result


def trial_of(vm: Interpreter, tool: Tool) -> Trial:
    closure = closure_of(tool.function)
    if closure is None or not (tool.given or closure.reaches(vm)):
        return Trial()
    return try_function(vm, tool.function, tool.place.at, **tool.given)


def own_trials(vm: Interpreter, framework: str) -> list[tuple[Tool, Trial]]:
    tools = [each.tool for each in vm.noted(Made) if vm.is_own(each.place)]
    return [(tool, trial_of(vm, tool)) for tool in tools if tool.framework == framework]


def pauses_of(vm: Interpreter, agent: Tool) -> Iterator[tuple[Tool, Pause]]:
    """Each part that may pause, with a pause that gets out of it."""
    for tool in agent.with_members():
        if tool.gate:
            yield tool, Pause(Place(tool.gate, (), Circumstances()), tool.framework, ())
        for pause in trial_of(vm, tool).pauses:
            if pause.framework == tool.framework and not is_stopped(vm, pause):
                yield tool, pause


def inner_runs(
    vm: Interpreter, framework: str, shows_pause: Callable[[Use], bool], advice: str
) -> Iterator[InnerRun]:
    for tool, trial in own_trials(vm, framework):
        for run in (each for each in trial.events if isinstance(each, Ran)):
            is_inner = run.agent.framework == framework and run.returns_pauses
            pauses = sorted(pauses_of(vm, run.agent), key=_is_a_hook) if is_inner else []
            for part, pause in pauses[:1]:
                place = run.place._replace(callers=(*tool.place.callers, *run.place.callers))
                is_looked_at = any(map(shows_pause, run.result.uses))
                yield InnerRun(
                    where(vm, place),
                    framework,
                    pause.as_witness(),
                    is_looked_at,
                    is_sure=not part.is_hook,
                    advice=advice,
                )


def _is_a_hook(found: tuple[Tool, Pause]) -> bool:
    return found[0].is_hook


def is_handed_on(use: Use, *parts: Steps) -> bool:
    """Whether one of these parts of a result goes to code that may look for a pause in it."""
    callee = use.detail if isinstance(use.detail, str) else ""
    only_shows = callee.startswith(_MAKES_TEXT) or effect_of(callee).kind == "log"
    is_sent = use.kind in ("stored", "raised", "matched") or (
        use.kind == "passed" and not only_shows
    )
    return is_sent and use.steps in parts


def outline(value: Value, framework: str, vm: Interpreter) -> Part | None:
    if not isinstance(value, Agent) or value.framework != framework:
        return None
    pauses = ("tool",) if any(pauses_of(vm, value)) else ()
    return Part("agent", value.name or "agent", "", value.place.at.location(), pauses=pauses)


def outlines(vm: Interpreter, framework: str) -> Iterator[Part]:
    own = (each.tool for each in vm.noted(Made) if vm.is_own(each.place))
    return filter(None, (outline(each, framework, vm) for each in own))
