"""Callbacks that do not give the same value each time that the engine computes them."""

from collections.abc import Iterator

from wfengine import shape
from wflint.evaluate.blind import closure_of
from wflint.evaluate.classes import Instance
from wflint.evaluate.functions import Awaitable, Wrapped
from wflint.evaluate.happenings import OutsideCall
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.evaluate.reachable import influences_on, reached_from
from wflint.evaluate.values import Value, alternatives
from wflint.evaluate.wording import where
from wflint.facts.callbacks import Impurity
from wflint.frameworks.wfengine.callbacks import try_callback
from wflint.frameworks.wfengine.model import Callback, StepMade
from wflint.frameworks.wfengine.violations import commits
from wflint.source.file import Site

_CALLBACK_OPTIONS = ("arms", "condition", "defaults", "fn", "items", "prompt", "resumable", "show")
_SEEDS = ("random.Random", "random.seed", "numpy.random.default_rng", "numpy.random.seed")
_GENERATORS = ("random.", "numpy.random.")


def impurities(vm: Interpreter) -> Iterator[Impurity]:
    tried: set[tuple[int, str]] = set()
    for node in _nodes(vm):
        made = node.origin.place
        for option, callback in _callbacks(node) if vm.is_own(made) else ():
            function, given_at = callback.function, node.origin.site_of(option)
            if (id(function), option) in tried:
                continue
            tried.add((id(function), option))
            for cause, at in _causes(vm, function, given_at):
                place = Place(at, (*made.callers, made.at), made.circumstances)
                yield Impurity(
                    where(vm, place),
                    cause,
                    at.excerpt(40),
                    option,
                    node.name if isinstance(node.name, str) else "",
                    given_at.location(),
                )


def _nodes(vm: Interpreter) -> Iterator[shape.Node]:
    """Each step, whether or not it is used, and each construct."""
    yield from (each.step for each in vm.noted(StepMade))
    pending: list[shape.Node] = [each.workflow for each in commits(vm) if each.workflow]
    for node in pending:
        pending += node.children
        if node.origin and not isinstance(node, shape.AnyStep):
            yield node


def _callbacks(node: shape.Node) -> list[tuple[str, Callback]]:
    given = [] if isinstance(node, shape.Step) else list(vars(node).items())
    if isinstance(node, shape.Branch):
        given += [("arms", arm.condition) for arm in node.arms]
    return [
        (option, value)
        for option, value in given
        if isinstance(value, Callback) and option in _CALLBACK_OPTIONS
    ]


def _causes(vm: Interpreter, function: Value, at: Site) -> Iterator[tuple[str, Site]]:
    own = function.cls.lookup("__call__") if isinstance(function, Instance) else function
    closure = closure_of(own)
    if closure is None or isinstance(own, Wrapped):  # A decorator may wait for it.
        return
    if closure.node.is_async:
        yield "async", closure.node.at
        return
    returned, history = try_callback(vm, function, at)
    for each in alternatives(returned):
        if isinstance(each, Awaitable):
            yield "async", each.at
    calls = [each.happening for each in history if isinstance(each.happening, OutsideCall)]
    varying = [each for each in calls if each.effect.kind in ("clock", "chance")]
    if any(
        each.name in _SEEDS and any(given is not None for given in each.call.values)
        for each in calls
    ):
        varying = [each for each in varying if not each.name.startswith(_GENERATORS)]
    parts = reached_from([returned]) if varying else []
    rests_on = influences_on(*parts)
    for call in varying:
        shuffled = call.call.positional[:1] if call.name.endswith(".shuffle") else ()
        if call.reading in rests_on or any(each is part for each in shuffled for part in parts):
            yield call.effect.kind, (*call.place.callers, call.call.whole)[1]
