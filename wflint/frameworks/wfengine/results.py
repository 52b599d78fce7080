"""Works out what each `ctx.result(...)` in a workflow would find."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from wfengine import shape
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.places import Place
from wflint.evaluate.values import Value
from wflint.evaluate.wording import where
from wflint.facts.results import EarlyLookup
from wflint.frameworks.wfengine.callbacks import Read, results_read
from wflint.frameworks.wfengine.model import Callback, Committed, Made
from wflint.frameworks.wfengine.violations import commits

Position = tuple[tuple[shape.Node, int], ...]


class _Lookup(NamedTuple):
    read: Read
    commit: Place
    outcome: Literal["readable", "sibling", "later"]
    found: shape.Node
    reader: shape.Node
    """The node of the same scope as `found` that the read stands in."""
    scope: shape.Node


def early_lookups(vm: Interpreter) -> Iterator[EarlyLookup]:
    found = list(_lookups(vm))
    readable = {(each.read.at, each.commit.at) for each in found if each.outcome == "readable"}
    for read, commit, outcome, target, reader, scope in found:
        if outcome != "readable":
            made = (scope if outcome == "sibling" else reader).origin.place
            callers = (*commit.callers, commit.at, *made.callers, made.at)
            yield EarlyLookup(
                where(vm, Place(read.at, callers, commit.circumstances)),
                shape.quoted(target.name),
                outcome,
                shape.quoted(reader.name),
                made.at.location(),
                is_readable_elsewhere=(read.at, commit.at) in readable,
            )


def nodes_looked_up(vm: Interpreter, commit: Committed) -> list[shape.Node]:
    return [each.found for each in _lookups(vm) if each.commit is commit.place]


def _lookups(vm: Interpreter) -> Iterator[_Lookup]:
    """One for each use of each read whose target is found."""
    reads: dict[int, list[Read]] = {}
    for commit in list(commits(vm)):
        for node, position in _positions(commit.workflow, ()) if commit.workflow else ():
            for callback in _callbacks(node):
                if id(callback.function) not in reads:
                    is_step = isinstance(node, shape.Step)
                    reads[id(callback.function)] = results_read(
                        vm, callback, commit.place.at, is_step=is_step
                    )
                for read in reads[id(callback.function)]:
                    yield from _look_up(read, commit.place, position)


def _positions(node: shape.Node, position: Position) -> Iterator[tuple[shape.Node, Position]]:
    # A construct's own callbacks can read its bodies, as a loop's condition does.
    yield node, (*position, (node, len(node.children)))
    for index, child in enumerate(node.children):
        yield from _positions(child, (*position, (node, index)))


def _callbacks(node: shape.Node) -> list[Callback]:
    conditions = [arm.condition for arm in node.arms] if isinstance(node, shape.Branch) else []
    return [value for value in (*vars(node).values(), *conditions) if isinstance(value, Callback)]


def _look_up(read: Read, commit: Place, position: Position) -> Iterator[_Lookup]:
    for scope, own in reversed(position):
        children = () if isinstance(scope, shape.Then) else scope.children
        matches = [index for index, child in enumerate(children) if _is_target(child, read.target)]
        if matches:
            reader = children[own] if own < len(children) else scope
            outcome: Literal["readable", "sibling", "later"] = "readable"
            if isinstance(scope, shape.Parallel) and own not in matches:
                outcome = "sibling"
            elif isinstance(scope, shape.CommittedWorkflow) and matches[0] > own:
                outcome = "later"
            yield _Lookup(read, commit, outcome, children[matches[0]], reader, scope)
            return
        if not all(isinstance(child.name, str) for child in children):
            return  # A node that is not known may be the one that is meant.


def _is_target(node: shape.Node, target: Value) -> bool:
    made = target.made if isinstance(target, Made) else target
    if isinstance(made, shape.AnyStep):
        body = node.body if isinstance(node, shape.Then) else node
        return isinstance(body, shape.AnyStep) and body.identity is made.identity
    name = made.name if isinstance(made, shape.CommittedWorkflow) else made
    return isinstance(name, str) and node.name == name
