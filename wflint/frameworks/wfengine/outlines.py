"""Describes the engine's nodes for `wflint graph` and for hovers."""

from collections.abc import Iterator
from typing import Any

from wfengine import shape
from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Value
from wflint.findings import Location
from wflint.frameworks.wfengine.builder import Builder
from wflint.frameworks.wfengine.callbacks import computed_keys
from wflint.frameworks.wfengine.convert import Undecided
from wflint.frameworks.wfengine.model import Made
from wflint.frameworks.wfengine.violations import commits
from wflint.outline import Part
from wflint.source.file import Site

_KINDS = {"CommittedWorkflow": "workflow", "AgentStep": "agent", "Opaque": "unknown"}


def workflows(vm: Interpreter) -> Iterator[Part]:
    for commit in commits(vm):
        if commit.workflow:
            yield _part(vm, commit.workflow, "", None, None)


def describe(vm: Interpreter, value: Value) -> Part | None:
    """A step or a workflow on its own; None for any other value."""
    node = value.made if isinstance(value, Made) else None
    if isinstance(value, Builder):
        node = shape.check_workflow(value.draft(vm, value.header.origin.place))[0]
    return _part(vm, node, "", None, None) if isinstance(node, shape.Node) else None


def _part(
    vm: Interpreter, node: shape.Node, path: str, placed_at: Location | None, cause: str | None
) -> Part:
    """`cause` is the innermost construct around the node that overlaps."""
    location = node.origin.place.at.location() if node.origin else None
    arguments = tuple(site.location() for site in _argument_sites(vm, node))
    if isinstance(node, shape.Then):
        part = _part(vm, node.body, path, location, cause)
        part = part._replace(arguments=part.arguments + arguments, made_as=part.name)
        return part if part.unknown else part._replace(name=node.segment)
    kind = _KINDS.get(type(node).__name__, type(node).__name__.lower())
    overlap = _overlap(node)
    if overlap and (cause is None or "may" not in overlap):
        cause = f"{kind} {shape.quoted(node.name)} {overlap}"
    children = tuple(
        _part(vm, child, node.path_of(child, path), location, cause) for child in node.children
    )
    part = Part(kind, node.segment, path, location, placed_at, overlap)
    part = part._replace(children=children, arguments=arguments)
    if isinstance(node, shape.Opaque):
        return part._replace(unknown=getattr(node.name, "reason", "it is at fault"))
    if isinstance(node, shape.Questionnaire):
        return part._replace(pauses=("questionnaire",))
    return _with_agent(vm, part, node, cause) if isinstance(node, shape.AgentStep) else part


def _argument_sites(vm: Interpreter, node: shape.Node) -> Iterator[Site]:
    if node.origin:
        yield from node.origin.arguments.values()
    if isinstance(node, shape.CommittedWorkflow) and not node.children:
        # An empty workflow is reported at its commit.
        yield from (each.place.at for each in commits(vm) if each.workflow is node)


def _overlap(node: shape.Node) -> str | None:
    if isinstance(node, shape.Parallel):
        return "runs its arms at once"
    concurrency = getattr(node, "concurrency", 1)
    if isinstance(concurrency, shape.Unknown | Undecided):
        return f"may run items at once: {concurrency.reason}"
    is_wide = isinstance(concurrency, int) and concurrency > 1
    return f"runs {shape.quoted(concurrency)} items at once" if is_wide else None


def _with_agent(vm: Interpreter, part: Part, step: shape.AgentStep[Any], cause: str | None) -> Part:
    isolated = "it runs in the background" if step.background is True else cause
    key: object = step.fixed_key
    if callable(step.resumable):
        keys = computed_keys(vm, step)
        key = keys[0] if len(keys) == 1 and keys[0] else shape.Unknown("it is computed")
    if key is not None:
        conversation = f"the conversation under the key {shape.quoted(key)}"
    elif step.isolated:
        conversation = "a conversation of its own, which starts cold"
    else:
        conversation = "the run's main conversation" + ", unless it overlaps" * bool(cause)
    pauses = ("questions",) * (step.asks is True) + ("approval",) * (step.approval == "durable")
    return part._replace(
        isolated=isolated,
        pauses=pauses,
        key=None if key is None else str(key),
        conversation=conversation,
    )
