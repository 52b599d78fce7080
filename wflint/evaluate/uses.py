"""Notes in its sources what is done with a value, and which part of each it stands for."""

from collections.abc import Sequence
from typing import TypeGuard

from wflint.evaluate.sources import (
    NO_SOURCES,
    PARAMETER,
    Source,
    Steps,
    Stream,
    Use,
    UseKind,
    Watch,
)
from wflint.evaluate.values import Choice, Template, Unknown, Value, alternatives, source_of


def is_of_a_stream(value: Value) -> TypeGuard[Unknown]:
    """It is a result that comes in chunks, or a part of one."""
    return type(value) is Unknown and isinstance(source_of(value), Stream)


def is_of_an_answer(value: Value) -> TypeGuard[Unknown]:
    """It is what a pause gives, or a part of that."""
    access = value.access if type(value) is Unknown else None
    return access is not None and access.source is not None and access.source.kind == "answer"


def may_hold_an_answer(value: Value) -> TypeGuard[Unknown]:
    """It is a part of an answer, or of the state in which one may be kept."""
    source = source_of(value)
    return source is not None and source.kind in ("answer", "state")


def note_each(values: Sequence[Unknown], whole: Use, watches: Sequence[Watch]) -> None:
    """Values that are used together mostly share their sources, so each part is noted once."""
    kind = whole.kind
    watched = NO_SOURCES.union(*[each.sources for each in watches])
    parts = {
        (source, steps): None
        for value in values
        for source in value.influences
        if source.are_uses_noted or source in watched or kind == "counted"
        for steps in _steps_to(value, source, kind)
    }
    for source, steps in parts:
        use = whole if steps is None else Use(kind, steps, *whole[2:])
        is_counted = kind == "counted" and source.kind == PARAMETER
        if is_counted or (source.are_uses_noted and kind != "kept"):
            source.uses[use] = None
        for watch in watches:
            if source in watch.sources:
                watch.uses[source, use] = None


def _steps_to(value: Unknown, source: Source, kind: UseKind) -> list[Steps | None]:
    """The parts of a source that a value may be or, if it is a text that is handed on, holds."""
    if value.access and value.access.source is source:
        return [value.access.steps]
    if type(value) is Choice and kind in ("truth", "compared", "spread"):
        parts: Sequence[Value] = alternatives(value)
        if kind == "compared" and not any(isinstance(each, Unknown) for each in parts):
            return []  # The source has only chosen among known values.
    elif type(value) is Template and kind in ("passed", "kept"):
        parts = [each for piece in value.pieces for each in alternatives(piece)]
    else:
        return [None]
    unknown = (each for each in parts if isinstance(each, Unknown) and source in each.influences)
    steps = [
        each.access.steps if each.access and each.access.source is source else None
        for each in unknown
    ]
    return steps if steps and kind == "compared" else [None, *steps]
