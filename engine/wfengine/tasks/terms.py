"""What a session records of its task, and how a task is matched against that later."""

from dataclasses import replace
from typing import Any

from pydantic_ai import Tool
from pydantic_ai.models import Model

from wfengine.agents.given_tools import single_tools
from wfengine.errors import Refused
from wfengine.running.signatures import agent_output
from wfengine.running.values import SchemaMismatch, fingerprint
from wfengine.tasks.task import Task


def terms_of(task: Task) -> dict[str, Any]:
    """A toolset's tools are known only as the task runs, so each pause records those that wait."""
    try:
        output = fingerprint(agent_output(task.output).json_schema())
        tools = _fingerprints(single_tools(task.tools))
    except (Refused, SchemaMismatch, AttributeError, NameError, TypeError, RuntimeError) as error:
        raise Refused(f"the task's tools or output cannot be used: {error}") from None
    policy = {"approval": task.approval, "review": task.review, "read_only": task.read_only}
    model = task.model if isinstance(task.model, str) else None
    return {
        "prompt": task.prompt,
        "policy": policy,
        "model": model,
        "tools": tools,
        "output": output,
    }


def as_recorded(task: Task, created: dict[str, Any]) -> Task:
    """The prompt is not compared: an orchestrator may have added to it."""
    terms = terms_of(task)
    differing = {name for name, _ in terms["tools"].items() ^ created["tools"].items()}
    if created.get("format") == 1:
        # It offered the model a named partial's bound keywords too.
        named = [Tool(each) for each in task.tools if getattr(each, "__name__", None) in differing]
        differing -= {name for name, _ in _fingerprints(named).items() & created["tools"].items()}
    if differing:
        raise Refused(
            "the task does not match its checkpoint:"
            f" these tools are missing, new or changed: {', '.join(sorted(differing))}"
        )
    require_same_output(terms, created)
    # An orchestrator may have chosen the model too; only an object cannot be stored.
    model = task.model if isinstance(task.model, Model) else created["model"] or task.model
    return replace(task, prompt=created["prompt"], model=model, **created["policy"])


def require_same_output(terms: dict[str, Any], created: dict[str, Any]) -> None:
    if terms["output"] != created["output"]:
        raise Refused(
            "the task does not match its checkpoint, which was made for another output type"
        )


def _fingerprints(tools: list[Tool[Any]]) -> dict[str, str]:
    return {tool.name: fingerprint(tool.function_schema.json_schema) for tool in tools}
