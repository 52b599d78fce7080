"""The way from a runner to agents, which loads pydantic-ai only if a step needs it."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from wfengine.running.port import Job, Outcome
from wfengine.shape import AgentStep, CommittedWorkflow, Node, quoted


def require_models(flow: CommittedWorkflow, default_model: Any, stubs: Container[str], state: Any = None) -> None:
    """Raises `Refused` if an agent step could not run, so that nothing is started in vain."""
    checked: set[int] = set()
    for path, step, model in _agent_steps(flow, "", default_model):
        is_stubbed = step.name in stubs or path.rpartition("/")[2] in stubs
        if not is_stubbed and id(model) not in checked:
            from wfengine.agents.models import resolve_model

            resolve_model(model, f"step {quoted(step.name)}")
            checked.add(id(model))


async def attempt_agent_step(default_model: Any, folder: Path, job: Job) -> Outcome:
    from wfengine.agents.steps import attempt

    return await attempt(job, default_model, folder)


def _agent_steps(node: Node, path: str, model: Any) -> Iterator[tuple[str, AgentStep[Any], Any]]:
    model = getattr(node, "model", None) or model
    if isinstance(node, AgentStep):
        yield path, node, model
    for child in node.children:
        yield from _agent_steps(child, node.path_of(child, path), model)


async def fault_in_edits(step: AgentStep[Any], edited: Any, deps: Any) -> str | None:
    return None
