"""Describes the agents of `agents` for `wflint graph`."""

from collections.abc import Iterator

from wflint.evaluate.interpreter import Interpreter
from wflint.evaluate.values import Value
from wflint.frameworks.agent_tools import own_pauses, own_tools
from wflint.frameworks.agents import Agent, Made, Tool
from wflint.outline import Edge, Part


def workflows(vm: Interpreter, framework: str) -> Iterator[Part]:
    return filter(None, (describe(vm, each, framework) for each in own_tools(vm, framework)))


def describe(vm: Interpreter, value: Value, framework: str) -> Part | None:
    is_made = any(each.tool is value for each in vm.noted(Made))  # A builder is not.
    if is_made and isinstance(value, Agent) and value.framework == framework:
        return _part(vm, value, "", set())
    return None


def _is_an_empty_list(tool: Tool) -> bool:
    return tool.kind in ("handoffs", "servers", "tools") and not (tool.members or tool.lost)


def _part(vm: Interpreter, tool: Tool, path: str, drawn: set[Tool]) -> Part:
    """What is reached again, as by a handoff back, is drawn without its members."""
    members = [] if tool in drawn else [x for x in tool.members if not _is_an_empty_list(x)]
    drawn.add(tool)
    children = [_part(vm, each, f"{path}/{each.name}".lstrip("/"), drawn) for each in members]
    if tool.lost:
        at = tool.lost.at.location()
        children.append(Part("unknown", "", path, at, unknown=tool.lost.reason))
    reasons = (
        "approval" if pause.place.at == tool.gate else "request" for pause in own_pauses(vm, tool)
    )
    return Part(
        tool.kind,
        tool.name,
        path,
        tool.place.at.location(),
        made_as=tool.name or tool.kind,
        pauses=tuple(dict.fromkeys(reasons)),
        children=tuple(children),
        edges=tuple(Edge(*each) for each in tool.edges) if isinstance(tool, Agent) else (),
    )
