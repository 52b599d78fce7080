"""Finds an answer that has none of the parts which the code after its `interrupt()` reads."""

from collections.abc import Iterator
from typing import NamedTuple

from wflint.effects import effect_of
from wflint.facts import Facts
from wflint.facts.actions import Asking
from wflint.facts.runs import is_no_map_of_ids
from wflint.facts.values import Constant, Data, Mapping, Open, Text, Use, open_parts, options
from wflint.rules.queries.answers import (
    Sent,
    approves,
    hosts_of,
    is_refusal,
    own_askings,
    refuses,
    sent_to,
)

_TYPES = {"builtins.bool()": bool, "builtins.int()": int, "builtins.str()": str}


class Misfit(NamedTuple):
    sent: Sent
    asking: Asking
    read: Use
    """Its one step is the part that is not there."""
    kind: type


def misfits(facts: Facts) -> Iterator[Misfit]:
    """Only answers that fit no pause of their workflow."""
    for asking in own_askings(facts):
        graphs = [graph for graph, _ in hosts_of(facts, asking)]
        if not graphs or any(each.breakpoints.may_stop or not each.is_complete for each in graphs):
            continue
        for sent in sent_to(facts, asking):
            if sent.is_sure and sent.is_alone and not sent.rivals:
                yield from _of_answer(asking, sent)


def _of_answer(asking: Asking, sent: Sent) -> Iterator[Misfit]:
    answers = options(sent.value)
    reads = [_missing_part(asking, each) for each in answers]
    if all(reads) and (read := reads[0]) and (kind := _type_of(answers[0])):
        yield Misfit(sent, asking, read, kind)


def _type_of(answer: Data) -> type | None:
    match answer:
        case Constant(bool() | int() | str() as value):
            return type(value)
        case Open(name=name):
            return _TYPES.get(name)
        case Mapping(_, None) if is_no_map_of_ids(answer) and answer.get("decisions") is None:
            return dict
    return str if isinstance(answer, Text) else None


def _missing_part(asking: Asking, answer: Data) -> Use | None:
    kind = _type_of(answer)
    uses = [each for each in asking.uses if each.steps is not None]
    # Code that tests the whole answer, or hands it on, may be ready for more than one shape.
    is_open = any(
        each.steps == () and each.kind != "read" and not _is_logged(each) for each in uses
    )
    if kind is None or is_open or any(each.kind == "sought" for each in uses):
        return None
    reads = [each for each in uses if each.kind == "read" and len(each.steps or ()) == 1]
    parts = {each.detail for each in reads}
    if not isinstance(answer, Mapping):
        is_named = all(isinstance(each, str) and each.isidentifier() for each in parts)
        return reads[0] if reads and is_named and parts.isdisjoint(dir(kind)) else None
    only_refuses = is_refusal(answer) and not any(open_parts(answer))
    if only_refuses or any(map(_approves, uses)):  # It is either harmless or AWF802's.
        return None
    reads = [each for each in reads if each.detail != "get"]
    there = {*dict(answer.entries), *dir(dict), "[]"} - {"get"}
    return reads[0] if reads and parts.isdisjoint(there) else None


def _is_logged(use: Use) -> bool:
    return use.kind in ("passed", "shown") and effect_of(str(use.detail or "")).kind == "log"


def _approves(use: Use) -> bool:
    """Whether the code goes on if the part is not there."""
    if use.kind == "compared" and isinstance(use.detail, tuple):
        return any(map(refuses, use.detail)) and not any(map(approves, use.detail))
    return use.kind == "defaulted" and approves(use.detail)
