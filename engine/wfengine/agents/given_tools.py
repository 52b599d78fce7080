"""Turns whatever stands in `tools=` into pydantic-ai's tools and toolsets, with its marks."""

import copy
import enum
import functools
import inspect
import numbers
import types
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic_ai import (
    AbstractToolset,
    CombinedToolset,
    FunctionToolset,
    Tool,
    ToolsetTool,
    WrapperToolset,
)

from wfengine.errors import Refused
from wfengine.running.values import fingerprint
from wfengine.shape import quoted
from wfengine.tools import READ_ONLY, REQUIRES_APPROVAL, has_mark, is_read_only, needs_approval

_DATA = ("default", "const", "enum")
"""The keywords of JSON Schema whose values are not schemas."""
_BOUND = "wfengine_bound_values"
_PLAIN = (str, numbers.Number, enum.Enum, types.NoneType)


def as_toolset(given: Sequence[Any]) -> AbstractToolset[Any]:
    toolsets = [_with_marks(each) for each in given if isinstance(each, AbstractToolset)]
    functions = FunctionToolset(single_tools(given))
    return CombinedToolset([functions, *toolsets]) if toolsets else functions


def single_tools(given: Iterable[Any]) -> list[Tool[Any]]:
    """All but the toolsets, whose tools are known only once an agent runs."""
    return [_as_tool(each) for each in given if not isinstance(each, AbstractToolset)]


def function_schema_of(tool: ToolsetTool[Any]) -> Any:
    """What holds the Python function behind a toolset's tool. An MCP server's has none."""
    while source := getattr(tool, "source_tool", None):
        tool = source
    return getattr(getattr(tool, "call_func", None), "__self__", None)


def signature_of_tool(tool: ToolsetTool[Any]) -> str:
    """A fingerprint of the parameters' JSON Schema, without its docs, and of what is bound."""
    schema = _without_docs(tool.tool_def.parameters_json_schema)
    bound = (tool.tool_def.metadata or {}).get(_BOUND)
    return fingerprint([schema, bound] if bound else schema)


def _without_docs(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_without_docs(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value if key in _DATA and isinstance(schema.get("type"), str) else _without_docs(value)
        for key, value in schema.items()
        if not (key in ("title", "description") and isinstance(value, str))
    }


def _as_tool(given: Any) -> Tool[Any]:
    if isinstance(given, Tool):
        return copy.copy(given)
    if not callable(given):
        raise Refused(f"a tool must be a function, a Tool or a toolset, not {quoted(given)}")
    if inspect.isroutine(given) or inspect.isclass(given):
        return Tool(given)
    marks = {REQUIRES_APPROVAL: needs_approval(given), READ_ONLY: is_read_only(given)}
    return Tool(_as_function(given), metadata={**marks, _BOUND: _digest_of_bound_values(given)})


def _digest_of_bound_values(given: Callable[..., Any]) -> str | None:
    """Only plain ones: a client or a list may differ in every process and still be the same."""
    bound = [
        {
            name: value
            for name, value in (*enumerate(each.args), *each.keywords.items())
            if isinstance(value, _PLAIN)
        }
        for each in _layers_of(given)
        if isinstance(each, functools.partial)
    ]
    return fingerprint(bound) if any(bound) else None


def _layers_of(given: Callable[..., Any]) -> list[Any]:
    """From the outermost partial or wrapper to what they call in the end."""
    layers: list[Any] = [given]
    while True:
        if isinstance(last := layers[-1], functools.partial):
            layers.append(last.func)
        elif hasattr(last, "__wrapped__"):
            layers.append(last.__wrapped__)
        else:
            return layers


def _as_function(given: Callable[..., Any]) -> Callable[..., Any]:
    """pydantic-ai reads names and types from plain functions only."""
    layers = _layers_of(given)
    last = layers[-1]
    target = last if inspect.isroutine(last) else type(last).__call__
    # What a partial binds is the program's choice, so the model is not offered it.
    bound = {
        name for each in layers if isinstance(each, functools.partial) for name in each.keywords
    }
    signature = inspect.signature(given)

    def call(*args: Any, **kwargs: Any) -> Any:
        return given(*args, **{name: kwargs[name] for name in kwargs if name not in bound})

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        return await result if inspect.isawaitable(result) else result

    is_async = any(
        inspect.iscoroutinefunction(each) or inspect.iscoroutinefunction(type(each).__call__)
        for each in layers
    )
    function: Any = call_async if is_async else call
    names = (each.__name__ for each in layers if hasattr(each, "__name__"))
    function.__name__ = function.__qualname__ = next(names, type(last).__name__)
    function.__doc__ = (
        getattr(given, "__dict__", {}).get("__doc__") or target.__doc__ or last.__doc__
    )
    function.__annotations__ = typing.get_type_hints(target, include_extras=True)
    function.__signature__ = signature.replace(
        parameters=[each for each in signature.parameters.values() if each.name not in bound]
    )
    return typing.cast(Callable[..., Any], function)


def _with_marks(toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
    """Moves marks into metadata, which outlasts the copies that pydantic-ai makes of toolsets."""
    marks = {mark: True for mark in (REQUIRES_APPROVAL, READ_ONLY) if has_mark(toolset, mark)}
    if isinstance(toolset, WrapperToolset):
        if not type(toolset).__module__.startswith("pydantic_ai."):
            marks.setdefault(READ_ONLY, False)  # The user's own wrapper may do more.
        if (wrapped := _with_marks(toolset.wrapped)) is not toolset.wrapped:
            toolset = copy.copy(toolset)
            toolset.wrapped = wrapped
    elif isinstance(toolset, CombinedToolset):
        toolset = copy.copy(toolset)
        toolset.toolsets = [_with_marks(each) for each in toolset.toolsets]
    if REQUIRES_APPROVAL in marks:  # This holds even if an outer toolset drops the metadata.
        toolset = toolset.approval_required()
    return toolset.with_metadata(**marks) if marks else toolset
