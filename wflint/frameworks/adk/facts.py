"""What happened in an evaluation."""

from collections.abc import Container, Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Value
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.compositions import AgentAsTool, Composition, Part, Question, Write
from wflint.frameworks.adk.graphs import fan_outs
from wflint.frameworks.adk.model import FRAMEWORK, Ran, Unit, Wrapped, own_units
from wflint.frameworks.adk.requests import first_request, own_requests
from wflint.frameworks.composing import positions, reassigned
from wflint.frameworks.concurrency import Together
from wflint.frameworks.swallowing import catches

_CLASS_NAMES = {
    "agent": "LlmAgent",
    "graph": "Workflow",
    "loop": "LoopAgent",
    "parallel": "ParallelAgent",
    "sequence": "SequentialAgent",
}


def facts(vm: Interpreter) -> Iterator[Fact]:
    changed = reassigned(vm)
    yield from (_composition(vm, unit, changed) for unit in own_units(vm) if unit.children)
    for place, unit in vm.noted(Wrapped):
        request = first_request(vm, unit)
        pause = request.pause.as_witness() if request else None
        yield AgentAsTool(where(vm, place), FRAMEWORK, pause)
    # The nodes and tools that were tried above may have run other nodes.
    yield from (_composition(vm, unit, changed) for unit in _gathered(vm))
    yield from catches(vm, FRAMEWORK, "NodeInterruptedError", "BaseException")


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


def _composition(vm: Interpreter, root: Unit, changed: Container[object]) -> Composition:
    position_of = positions(root, lambda each: each.children)

    def option(unit: Unit, name: str) -> Value:
        if (unit, name) in changed:
            return vm.unknown(unit.place.at, "is assigned later")
        return unit.options.get(name)

    def part(unit: Unit) -> Part:
        key = _text(option(unit, "output_key")) if unit.kind == "agent" else ""
        workers = option(unit, "max_parallel_workers")
        has_workers = workers is None or (isinstance(workers, int) and workers > 1)
        overlaps = unit.kind == "parallel" or (unit.kind == "foreach" and has_workers)
        # The fan-out of `parallel_worker` has the options of its one child.
        requests = () if unit.kind == "foreach" else own_requests(vm, unit)
        forks = () if (unit, "max_concurrency") in changed else fan_outs(unit)
        return Part(
            where(vm, unit.place),
            "step" if unit.kind == "node" else unit.kind,
            _CLASS_NAMES.get(unit.kind, "node"),
            _text(option(unit, "name")),
            children=tuple(position_of[each] for each in unit.children),
            questions=tuple(
                Question(each.pause.as_witness(), _text(each.interrupt_id)) for each in requests
            ),
            writes=(Write(key, unit.site_of("output_key").location()),) if key else (),
            overlap_at=unit.site_of("parallel_worker").location() if overlaps else None,
            fan_outs=tuple(
                tuple(tuple(position_of[each] for each in arm) for arm in arms) for arms in forks
            ),
            repeats=unit.kind == "loop" and option(unit, "max_iterations") != 1,
        )

    return Composition(where(vm, root.place), FRAMEWORK, tuple(map(part, position_of)))


def _text(value: Value) -> str:
    return value if isinstance(value, str) else ""
