"""The way from a runner to agents, which loads pydantic-ai only if a step needs it."""

import itertools
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from wfengine.errors import Refused
from wfengine.running.gates import ToolCall
from wfengine.running.port import Job, Outcome
from wfengine.running.state import RunState
from wfengine.shape import AgentStep, Branch, CommittedWorkflow, Foreach, Loop, Node, quoted

_Placed = tuple[str, AgentStep[Any], Any]
"""A step, with its path before it and its model after."""


def require_models(
    flow: CommittedWorkflow,
    default_model: Any,
    stubs: Container[str],
    state: RunState | None = None,
) -> None:
    """Raises `Refused` if an agent step could not run, so that nothing is started in vain.

    With the `state` of a run, only the steps that it still has to take count.
    """
    try:
        _require_models_of(_agent_steps(flow, "", default_model), stubs)
    except Refused:
        if state is None:
            raise
        # This goes through every item and round, so it is kept for when a model is missing.
        _require_models_of(_remaining(flow, "", default_model, state), stubs)


async def attempt_agent_step(default_model: Any, folder: Path, job: Job) -> Outcome:
    from wfengine.agents.steps import attempt

    return await attempt(job, default_model, folder)


async def fault_in_edits(step: AgentStep[Any], edited: Sequence[ToolCall], deps: Any) -> str | None:
    """What is wrong with the arguments that a person gave these calls."""
    from wfengine.agents.edits import fault_before_turn

    return await fault_before_turn(edited, step.tools, deps)


def _require_models_of(steps: Iterator[_Placed], stubs: Container[str]) -> None:
    checked: set[int] = set()
    for path, step, model in steps:
        is_stubbed = step.name in stubs or path.rpartition("/")[2] in stubs
        if not is_stubbed and id(model) not in checked:
            from wfengine.agents.models import resolve_model

            resolve_model(model, f"step {quoted(step.name)}")
            checked.add(id(model))


def _agent_steps(node: Node, path: str, model: Any) -> Iterator[_Placed]:
    model = getattr(node, "model", None) or model
    if isinstance(node, AgentStep):
        yield path, node, model
    for child in node.children:
        yield from _agent_steps(child, node.path_of(child, path), model)


def _remaining(node: Node, path: str, model: Any, state: RunState) -> Iterator[_Placed]:
    """Leaves out an arm or round that may never come: reached, it stops the run, resumably."""
    model = getattr(node, "model", None) or model
    if isinstance(node, AgentStep) and path not in state.outputs and path not in state.given_up:
        yield path, node, model
    children, paths = node.children, [path]
    decision, is_open = state.decisions.get(path), False
    if isinstance(node, Foreach) and decision:
        paths = [f"{path}@{index}" for index in range(decision["items"])]
    elif isinstance(node, Branch):
        children = [each for each in children if decision and each.name in decision["arms"]]
        is_open = decision is None
    elif isinstance(node, Loop):
        paths = []
        for iteration in itertools.count(1):
            paths.append(f"{path}#{iteration}")
            decision = state.decisions.get(paths[-1])
            if not (decision and decision["again"]):
                break
        is_open = decision is None
    if is_open:  # An optional step would not stop the run, but be passed over for good.
        yield from (each for each in _agent_steps(node, path, model) if each[1].optional)
    for own_path, child in itertools.product(paths, children):
        yield from _remaining(child, node.path_of(child, own_path), model, state)
