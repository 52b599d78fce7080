"""Lowers agents and nodes to the engine's shape, whose walk finds what overlapping parts share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from wfengine import shape
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.frameworks.adk.graphs import fan_outs
from wflint.frameworks.adk.model import MAX_LEVELS, MAX_NODES, Ran, Unit, own_units
from wflint.frameworks.concurrency import Together
from wflint.frameworks.pausing import Pause


class Claim(NamedTuple):
    """Something that a unit needs to itself while it runs."""

    key: str
    place: Place
    unit: Unit
    pause: Pause | None = None


class Sequel(NamedTuple):
    """What an agent starts as soon as it takes the one before for finished."""

    owner: Unit
    step: Unit


class Clash(NamedTuple):
    claim: Claim
    rival: Claim | None
    """None if it clashes with itself, in another item."""
    construct: Unit
    sequel: Sequel | None


def clashes(vm: Interpreter, claims_of: Callable[[Unit], Iterable[Claim]]) -> Iterator[Clash]:
    """Each claim stands in the shape as a step with a fixed key."""
    for root in (*own_units(vm), *_gathered(vm)):
        _, violations = shape.walk(_Lowering(claims_of).lower(root, None, 0))
        for violation in violations:
            construct, sequel = violation.node.origin
            rival = violation.rival.origin if violation.rival else None
            yield Clash(violation.trail[-1].origin, rival, construct, sequel)


def _gathered(vm: Interpreter) -> Iterator[Unit]:
    """Calls of `run_node` that run at once are a fan-out too."""
    for place, members, *_ in vm.noted(Together):
        depth = len(place.callers)
        arms = [
            [
                each.unit
                for each in member.events
                if isinstance(each, Ran) and each.place.callers[:depth] == place.callers
            ]
            for member in members
        ]
        if sum(map(bool, arms)) > 1:
            children = [Unit("sequence", place, {}, {}, arm) for arm in arms]
            yield Unit("parallel", place, {}, {}, children)


class _Lowering:
    def __init__(self, claims_of: Callable[[Unit], Iterable[Claim]]) -> None:
        self._claims_of = claims_of
        self._size = 0

    def lower(self, unit: Unit, sequel: Sequel | None, level: int) -> shape.CommittedWorkflow:
        self._size += 1
        if level > MAX_LEVELS or self._size > MAX_NODES:
            return shape.CommittedWorkflow(unit.name, ())
        return shape.CommittedWorkflow(unit.name, tuple(self._nodes(unit, sequel, level + 1)))

    def _nodes(self, unit: Unit, sequel: Sequel | None, level: int) -> Iterator[shape.Node]:
        origin = unit, sequel
        if unit.kind == "foreach":
            body = self.lower(unit.children[0], None, level)
            workers = unit.options.get("max_parallel_workers")
            concurrency = MAX_NODES if workers is None else workers
            yield shape.amended(shape.Foreach(unit.name, body, None, concurrency), origin=origin)
            return
        for claim in self._claims_of(unit):
            step = shape.AgentStep(unit.name, prompt="", resumable=claim.key)
            yield shape.amended(step, origin=claim)
        bodies = tuple(
            self.lower(child, after, level)
            for child, after in zip(unit.children, _sequels(unit, sequel), strict=True)
        )
        if unit.kind == "parallel":
            yield shape.amended(shape.Parallel(unit.name, bodies), origin=origin)
        else:
            yield from bodies
        for arms in fan_outs(unit):
            bodies = tuple(self._arm(unit, arm, level) for arm in arms)
            yield shape.amended(shape.Parallel(unit.name, bodies), origin=origin)

    def _arm(self, graph: Unit, units: Sequence[Unit], level: int) -> shape.CommittedWorkflow:
        nodes = tuple(self.lower(unit, None, level) for unit in units)
        return shape.CommittedWorkflow(graph.name, nodes)


def _sequels(unit: Unit, outer: Sequel | None) -> list[Sequel | None]:
    """For each child. A `Workflow` waits for every answer, so nothing in it starts early."""
    children = unit.children
    if unit.kind not in ("sequence", "loop") or not children:
        return [outer if unit.kind == "parallel" else None] * len(children)
    repeats = unit.kind == "loop" and unit.options.get("max_iterations") != 1
    last = Sequel(unit, children[0]) if repeats else outer
    return [*(Sequel(unit, child) for child in children[1:]), last]
