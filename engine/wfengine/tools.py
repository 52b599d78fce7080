"""Marks that say how an agent may use a tool, and what a running tool can learn of its call."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar, cast

AnyTool = TypeVar("AnyTool")

REQUIRES_APPROVAL = "wfengine_requires_approval"
READ_ONLY = "wfengine_read_only"

current_key: ContextVar[str] = ContextVar("wfengine_idempotency_key")


def requires_approval(tool: AnyTool) -> AnyTool:
    """Puts a tool, or all of a toolset, under the `approval` policy of its step or task."""
    return _marked(tool, REQUIRES_APPROVAL)


def read_only(tool: AnyTool) -> AnyTool:
    """Declares that a tool changes nothing, so that plans, dry runs and verifiers may call it."""
    return _marked(tool, READ_ONLY)


def idempotency_key() -> str:
    """In a tool, a key for this call that is the same on every retry and resume."""
    try:
        return current_key.get()
    except LookupError:
        raise RuntimeError("idempotency_key() works only in a tool that an agent calls") from None


def _marked(tool: AnyTool, mark: str) -> AnyTool:
    holder = getattr(tool, "__func__", tool)
    # A mark names its holder, so that the copy made by `functools.wraps` can be told from it.
    if inspect.isclass(holder):
        setattr(holder, mark, holder)
    else:
        vars(holder)[mark] = holder  # Even if it is frozen.
    # pydantic-ai rebuilds toolsets and tool definitions as it runs, and keeps only metadata.
    if callable(tool):
        return tool
    if hasattr(tool, "with_metadata"):
        return cast(AnyTool, tool.with_metadata(**{mark: True}))
    if hasattr(tool, "metadata"):
        tool.metadata = {**(tool.metadata or {}), mark: True}
    if schema := getattr(tool, "function_schema", None):  # A `prepare` may drop the metadata.
        vars(schema)[mark] = schema
    return tool


def has_mark(tool: object, mark: str) -> bool:
    """Whether this very object was marked."""
    return getattr(tool, "__dict__", {}).get(mark) is tool


def needs_approval(tool: object) -> bool:
    """Whether it is marked, or is built around something that is."""
    seen: dict[int, object] = {}
    waiting = [tool]
    while waiting:
        each = waiting.pop()
        if callable(each) and id(each) not in seen:
            seen[id(each)] = each
            if inspect.getattr_static(each, REQUIRES_APPROVAL, None) is not None:
                return True
            waiting += _held_by(each)
    return False


def is_read_only(tool: object) -> bool:
    """Only binding arguments keeps the mark: any other wrapper may do more than what it wraps."""
    if has_mark(tool, READ_ONLY):
        return True
    if type(tool) is functools.partial:
        return is_read_only(tool.func)
    if inspect.ismethod(tool):
        return is_read_only(tool.__func__)
    kind = type(tool)
    return has_mark(kind, READ_ONLY) or has_mark(kind.__call__, READ_ONLY)


def _held_by(tool: object) -> Iterator[object]:
    """The places where a wrapper keeps what it wraps, with or without `functools.wraps`."""
    yield getattr(tool, "__wrapped__", None)
    if isinstance(tool, functools.partial):
        yield from (tool.func, *tool.args, *tool.keywords.values())
    elif inspect.ismethod(tool):
        yield tool.__func__
        if tool.__name__ == "__call__":
            yield tool.__self__
        elif inspect.isfunction(tool.__func__):
            for name, value in _attributes_of(tool.__self__).items():
                if name in tool.__func__.__code__.co_names and _takes_arguments_of(tool, value):
                    yield value
    elif inspect.isfunction(tool):
        for cell in tool.__closure__ or ():
            with contextlib.suppress(ValueError):  # The variable may have no value yet.
                if _takes_arguments_of(tool, cell.cell_contents):
                    yield cell.cell_contents
    elif not inspect.isroutine(tool) and not inspect.isclass(tool):
        yield type(tool).__call__
        yield from _attributes_of(tool).values()


def _attributes_of(holder: object) -> dict[str, Any]:
    slots = {
        name: getattr(holder, name, None)
        for kind in type(holder).__mro__
        if "__slots__" in vars(kind)
        for name, member in vars(kind).items()
        if inspect.ismemberdescriptor(member)
    }
    return {**slots, **getattr(holder, "__dict__", {})}


def _takes_arguments_of(outer: Callable[..., Any], inner: Callable[..., Any]) -> bool:
    """Tells a wrapper from a tool that only uses another, as one that starts a task does."""
    try:
        ours, theirs = (inspect.signature(each).parameters for each in (outer, inner))
    except (ValueError, TypeError):  # It has no signature, or cannot be called at all.
        return False
    return (
        ours.keys() == theirs.keys()
        or bool(ours.keys() & theirs.keys() - {"ctx"})
        or any(
            each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            for each in (*ours.values(), *theirs.values())
        )
    )
