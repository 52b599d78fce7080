"""Describes agents and workflows for `wflint graph`."""

import itertools
from collections.abc import Iterator

from wfengine.shape import MAX_LEVELS, MAX_NODES
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import SCALARS, Value
from wflint.frameworks.adk.model import Unit, own_units
from wflint.frameworks.adk.requests import is_a_workflow, own_requests
from wflint.frameworks.adk.runners import App, Runner
from wflint.outline import Edge, Part


def workflows(vm: Interpreter) -> Iterator[Part]:
    drawn = (unit for unit in own_units(vm) if is_a_workflow(vm, unit))
    return (_part(vm, unit, "", itertools.count()) for unit in drawn)


def describe(vm: Interpreter, value: Value) -> Part | None:
    unit = value.root if isinstance(value, App | Runner) else value
    return _part(vm, unit, "", itertools.count()) if isinstance(unit, Unit) else None


def _part(vm: Interpreter, unit: Unit, path: str, drawn: Iterator[int]) -> Part:
    at = unit.place.at.location()
    # Each use of an agent counts, so a few lines can make a huge tree.
    if next(drawn) > MAX_NODES or path.count("/") > MAX_LEVELS:
        return Part("unknown", unit.name, path, at, unknown="it is too large to draw")
    key = unit.option("output_key") if unit.kind == "agent" else None
    pauses = unit.kind != "foreach" and any(own_requests(vm, unit))
    return Part(
        "agent" if unit.kind == "custom" else unit.kind,
        unit.name,
        path,
        at,
        overlap=_overlap(unit),
        pauses=("request",) * pauses,
        key=key if isinstance(key, str) else None,
        unknown=(unit.unknown.reason if unit.unknown else None)
        if unit.is_complete
        else "some of its edges are not known from source",
        children=tuple(
            _part(vm, child, f"{path}/{child.name}".lstrip("/"), drawn) for child in unit.children
        ),
        arguments=tuple(site.location() for site in unit.sites.values()),
        edges=tuple(
            Edge(
                "START" if source is None else unit.children[source].name,
                unit.children[target].name,
                "" if route is None else str(route) if isinstance(route, SCALARS) else "if chosen",
            )
            for source, target, route in unit.links
        ),
    )


def _overlap(unit: Unit) -> str | None:
    if unit.kind == "foreach" and unit.option("max_parallel_workers") != 1:
        return "runs its items at once"
    return "runs its arms at once" if unit.kind == "parallel" else None
