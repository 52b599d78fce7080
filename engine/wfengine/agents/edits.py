"""Checks the arguments that a person put in place of a model's."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_ai import RunContext, RunUsage, ToolsetTool
from pydantic_ai.models.test import TestModel

from wfengine.agents.given_tools import as_toolset, function_schema_of, single_tools
from wfengine.running.gates import ToolCall


async def fault_before_turn(
    edited: Sequence[ToolCall], tools: Sequence[Any], deps: Any
) -> str | None:
    """None too if the tools cannot be listed here: the turn checks again before any call."""
    # Tools are listed for a run, which needs a model, though none is asked anything.
    ctx = RunContext(deps=deps, model=TestModel(), usage=RunUsage())
    try:
        singles = single_tools(tools)
        needs_toolsets = {call.name for call in edited} - {tool.name for tool in singles}
        toolset = await as_toolset(tools if needs_toolsets else singles).for_run(ctx)
        async with toolset:
            offered = await (await toolset.for_run_step(ctx)).get_tools(ctx)
    except Exception:
        return None
    return fault_in(edited, offered)


def fault_in(edited: Iterable[ToolCall], offered: Mapping[str, ToolsetTool[Any]]) -> str | None:
    faults = [
        f"{'.'.join(map(str, ('calls', call.id, 'arguments', *place)))}: {message}"
        for call in edited
        if call.name in offered
        for place, message in _faults(call.arguments, offered[call.name])
    ]
    return "; ".join(faults) or None


def _faults(
    arguments: dict[str, Any], tool: ToolsetTool[Any]
) -> Iterator[tuple[Iterable[Any], str]]:
    try:
        tool.args_validator.validate_json(json.dumps(arguments))
    except ValidationError as error:
        yield from ((each["loc"], each["msg"]) for each in error.errors())
        return
    schema = function_schema_of(tool)
    if schema and (schema.parameter_fields or schema.single_arg_name):
        return

    # For a tool that is known only by its JSON Schema, pydantic-ai accepts any arguments.
    import jsonschema
    import referencing.exceptions

    parameters = tool.tool_def.parameters_json_schema
    kind = jsonschema.validators.validator_for(parameters)
    # With an empty registry, a `$ref` in a server's schema is never fetched.
    validator = kind(parameters, registry=referencing.Registry())
    try:
        yield from ((each.absolute_path, each.message) for each in validator.iter_errors(arguments))
    except referencing.exceptions.Unresolvable as error:
        yield (), f"the tool's schema refers to {error.ref}, which is not part of it"
