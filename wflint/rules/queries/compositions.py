"""Nested agents and steps, and what those that overlap share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

from wfengine import shape
from wfengine.shape import MAX_LEVELS, MAX_NODES
from wflint.facts import Facts
from wflint.facts.compositions import Composition, Part

Detail = TypeVar("Detail")


class Claim(NamedTuple, Generic[Detail]):
    """Something that a part needs to itself while it runs."""

    key: str | None
    """None if the part may not overlap with anything."""
    part: Part
    detail: Detail


class Holder(NamedTuple):
    """A part around another, and the child of it that leads there."""

    part: Part
    child: int


class Clash(NamedTuple, Generic[Detail]):
    claim: Claim[Detail]
    rival: Claim[Detail] | None
    """None if it takes no second claim, as when the part runs for several items at once."""
    construct: Part
    holders: tuple[Holder, ...]
    """Those around the construct, innermost last."""


def compositions(facts: Facts, framework: str) -> Iterator[Composition]:
    return (each for each in facts.of(Composition) if each.framework == framework)


def own_parts(facts: Facts, framework: str) -> Iterator[tuple[Composition, Part]]:
    """Those that the evaluated file has a hand in. Any other is judged with its own file."""
    for whole in compositions(facts, framework):
        for part in whole.parts:
            if any(at.path == part.where.origin for at in (part.where.at, *part.where.callers)):
                yield whole, part


def name_of(part: Part) -> str:
    return shape.quoted(part.name or "?")


def in_words(part: Part) -> str:
    kind = part.kind if part.kind in ("step", "workflow") else part.class_name
    return f"{kind} {shape.quoted(part.name)}" if part.name else f"a {kind}"


def within(whole: Composition, *roots: Part) -> list[Part]:
    """These parts and all that is in them, each once, in the order of a search from the top."""
    found: dict[int, Part] = {}
    pending = list(reversed(roots))
    while pending:
        part = pending.pop()
        if id(part) not in found:
            found[id(part)] = part
            pending += reversed(whole.children_of(part))
    return list(found.values())


def forks_of(whole: Composition, part: Part) -> Iterator[list[list[Part]]]:
    """For each set of arms that a part starts at once: all that is in each arm."""
    forks = [[(each,) for each in part.children]] if part.kind == "parallel" else part.fan_outs
    for arms in forks:
        yield [within(whole, *(whole.parts[each] for each in arm)) for arm in arms]


def clashes(
    whole: Composition,
    root: Part,
    claims_of: Callable[[Part], Iterable[Claim[Detail]]],
    enters: Callable[[Part], bool] = lambda part: True,
) -> Iterator[Clash[Detail]]:
    """The clashes at and below `root`, leaving out the children of parts that are not entered."""
    _, violations = shape.walk(_Lowering(whole, claims_of, enters).lower(root, ()))
    for violation in violations:
        rival = violation.rival.origin if violation.rival else None
        yield Clash(violation.trail[-1].origin, rival, *violation.node.origin)


class _Lowering:
    """Makes the engine's shape, in which each claim is a step that asks or has a fixed key."""

    def __init__(
        self,
        whole: Composition,
        claims_of: Callable[[Part], Iterable[Claim[Any]]],
        enters: Callable[[Part], bool],
    ) -> None:
        self._whole = whole
        self._claims_of = claims_of
        self._enters = enters
        self._size = 0

    def lower(self, part: Part, holders: tuple[Holder, ...]) -> shape.CommittedWorkflow:
        self._size += 1
        fits = len(holders) <= MAX_LEVELS and self._size <= MAX_NODES
        return shape.CommittedWorkflow(part.name, tuple(self._nodes(part, holders)) if fits else ())

    def _nodes(self, part: Part, holders: tuple[Holder, ...]) -> Iterator[shape.Node]:
        for claim in self._claims_of(part):
            step = shape.AgentStep(
                part.name, prompt="", asks=claim.key is None, resumable=claim.key or False
            )
            yield shape.amended(step, origin=claim)
        if not self._enters(part):
            return

        def body(position: int, child: int) -> shape.CommittedWorkflow:
            return self.lower(self._whole.parts[position], (*holders, Holder(part, child)))

        origin = part, holders
        bodies = tuple(body(position, child) for child, position in enumerate(part.children))
        if part.overlap_at is None:
            yield from bodies
        elif part.kind == "foreach":
            yield shape.amended(shape.Foreach(part.name, bodies[0], concurrency=2), origin=origin)
        else:
            yield shape.amended(shape.Parallel(part.name, bodies), origin=origin)
        for arms in part.fan_outs:
            nodes = ([body(each, part.children.index(each)) for each in arm] for arm in arms)
            bodies = tuple(shape.CommittedWorkflow(part.name, tuple(each)) for each in nodes)
            yield shape.amended(shape.Parallel(part.name, bodies), origin=origin)
