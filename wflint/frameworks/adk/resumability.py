"""The options without which ADK does not go on from a pause."""

from collections.abc import Iterable, Iterator, Sequence

from wfengine.shape import quoted
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.sources import CALL, Use
from wflint.evaluate.wording import where
from wflint.facts import Fact
from wflint.facts.pauses import MayBeHeld, NoPlaceForPause
from wflint.facts.versions import Release
from wflint.frameworks.adk.contexts import tried
from wflint.frameworks.adk.model import FRAMEWORK, Ran, Unit
from wflint.frameworks.adk.requests import first_request
from wflint.frameworks.adk.runners import Assembled
from wflint.frameworks.composing import Configured
from wflint.frameworks.pausing import Pause

_CAN_RESUME = Release("google-adk", (1, 16, 0))
_CONFIG = "resumability_config=ResumabilityConfig(is_resumable=True)"
_RERUN = "give it `rerun_on_resume=True`, as in `node(..., rerun_on_resume=True)`"


def apps_that_stop(vm: Interpreter, changed: Iterable[tuple[Configured, str]]) -> Iterator[Fact]:
    """Without resumability the answer reaches the agent that asked, and none of those around it."""
    given_later = (each for each, option in changed if option == "resumability_config")
    yield from (MayBeHeld(where(vm, each.place), is_for_every_run=True) for each in given_later)
    for place, app in vm.noted(Assembled):
        is_unable = app.is_resumable is False and vm.is_own(place)
        for holder, child, following in _sequels(app.root) if is_unable else ():
            if request := first_request(vm, child):
                lacks = "a runner without an App" if app.is_implied else "this App"
                does = f"give the runner an App with `{_CONFIG}`"
                yield NoPlaceForPause(
                    where(vm, place),
                    request.pause.as_witness(),
                    f"{lacks} is not resumable, so no answer starts {quoted(following.name)}",
                    does if app.is_implied else f"pass `{_CONFIG}`",
                    holder.place.at.location(),
                    subject=f"{quoted(child.name)} can pause",
                    since=_CAN_RESUME,
                )
                break


def _sequels(root: Unit) -> Iterator[tuple[Unit, Unit, Unit]]:
    """Each agent that runs others in turn, with one of those and what is to follow it."""
    found = [root]
    for unit in found:
        children = unit.children if unit.kind in ("loop", "parallel", "sequence") else ()
        found += (each for each in children if each not in found)
        repeats = unit.kind == "loop" and unit.option("max_iterations") != 1
        following = [*children[1:], *children[:repeats]] if unit.kind != "parallel" else []
        yield from ((unit, *pair) for pair in zip(children, following, strict=False))


def nodes_not_rerun(vm: Interpreter, units: Sequence[Unit]) -> Iterator[NoPlaceForPause]:
    """Only a node that is run counts, since `node(...)` may yet give another the option."""
    nodes = [child for unit in units if unit.kind == "graph" for child in unit.children]
    nodes += (each.unit for each in vm.noted(Ran) if vm.is_own(each.place))
    for node in dict.fromkeys(nodes):
        inner = node.children[0] if node.kind == "foreach" else node
        if inner.is_rerun is False and inner.kind not in ("agent", "graph", "unknown"):
            yield from _needs_a_rerun(vm, inner)


def _decides(use: Use) -> bool:
    """A node that only hands its answer on does the same without being run again."""
    constants = use.detail if isinstance(use.detail, tuple) else ()
    if use.kind == "compared":
        return any(each is not None for each in constants)
    steps = [each for each in use.steps or () if each not in ("get", CALL)]
    return use.kind in ("sought", "truth") and len(steps) > 1


def _needs_a_rerun(vm: Interpreter, node: Unit) -> Iterator[NoPlaceForPause]:
    trial, context = tried(vm, node.function, node.place.at)
    name, made_at = quoted(node.name), node.place.at.location()
    for ran in (each for each in trial.events if isinstance(each, Ran) and node.kind == "node"):
        yield NoPlaceForPause(
            where(vm, ran.place),
            Pause(ran.place, FRAMEWORK, ()).as_witness(),
            "it has no `rerun_on_resume=True`, so the call raises",
            _RERUN,
            made_at,
            subject=f"the node {name} calls `run_node`",
        )
        return
    request = first_request(vm, node)
    if request and (node.kind != "node" or (context and any(map(_decides, context.inputs.uses)))):
        what = "the code that reads the answer" if node.kind == "node" else "the rest of it"
        yield NoPlaceForPause(
            where(vm, node.place),
            request.pause.as_witness(),
            f"it has no `rerun_on_resume=True`, so the answer is its output and {what} never runs",
            _RERUN,
            made_at,
            subject=f"the node {name} can pause",
        )
