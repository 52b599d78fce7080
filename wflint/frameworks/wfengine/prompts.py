"""Function steps that wait for the terminal, under a construct that runs several at once."""

from collections.abc import Iterator

from wfengine import shape
from wflint.evaluate.blind import closure_of
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.wording import where
from wflint.facts.actions import Action, Prompts
from wflint.frameworks.pausing import try_function
from wflint.frameworks.prompts import prompts_among
from wflint.frameworks.wfengine.model import Callback
from wflint.frameworks.wfengine.violations import commits


def prompts_of_steps(vm: Interpreter) -> Iterator[Prompts]:
    for commit in list(commits(vm)):
        found = _overlaps(commit.workflow) if commit.workflow else ()
        for node, arms in (each for each in found if len(each[1]) > 1):
            asking = tuple((shape.quoted(each.name), _prompts(vm, each)) for each in arms)
            if any(prompts for _, prompts in asking):
                place = commit.place._replace(at=node.origin.place.at)
                yield Prompts(where(vm, place), asking)


def _overlaps(node: shape.Node) -> Iterator[tuple[shape.Node, list[shape.Node]]]:
    if isinstance(node, shape.CommittedWorkflow) and node.max_concurrency == 1:
        return
    if isinstance(node, shape.Parallel):
        yield node, [*node.children]
    elif isinstance(node, shape.Foreach) and isinstance(node.concurrency, int):
        yield node, [*node.children] * min(node.concurrency, 2)
    for child in node.children:
        yield from _overlaps(child)


def _prompts(vm: Interpreter, node: shape.Node) -> tuple[Action, ...]:
    callback = getattr(node, "fn", None)
    if isinstance(callback, Callback) and closure_of(callback.function):
        events = len(vm.events)
        trial = try_function(vm, callback.function, node.origin.place.at)
        del vm.events[events:]  # What else it does is noted where it is run as a root.
        return prompts_among(vm, trial.events)
    return tuple(each for child in node.children for each in _prompts(vm, child))
