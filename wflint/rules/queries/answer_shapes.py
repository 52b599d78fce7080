"""Finds an answer that is not in the shape or the words that the code after its pause reads."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from wflint.effects import effect_of
from wflint.facts import Facts, Where
from wflint.facts.actions import Asking
from wflint.facts.runs import is_no_map_of_ids
from wflint.facts.values import (
    Constant,
    Data,
    Items,
    Mapping,
    Open,
    Record,
    Text,
    Use,
    open_parts,
    options,
)
from wflint.facts.workflows import Decision, Node, Workflow
from wflint.findings import Location
from wflint.rules.queries.answers import (
    Sent,
    Steps,
    approves,
    hosts_of,
    is_a_bool,
    is_a_verdicts_key,
    is_refusal,
    may_hold_a_verdict,
    own_askings,
    refuses,
    sent_to,
    tidied,
    uses_of,
    written,
)
from wflint.rules.queries.breakpoints import decisive_updates

_TYPES = {"builtins.int()": int, "builtins.str()": str}


class Misfit(NamedTuple):
    sent: Sent
    asking: Asking
    read: Use
    """Its one step is the part that is not there."""
    kind: type


class Misheard(NamedTuple):
    """An approval that no test of the answer matches."""

    sent: Where
    approval: Hashable
    test: Use
    expected: Hashable


class Routed(NamedTuple):
    sent: Sent
    word: str
    graph: Workflow
    router: Decision | None
    """None if the node makes it the `goto` of a `Command`."""


def misfits(facts: Facts) -> Iterator[Misfit]:
    for asking, sent in _sure_answers(facts):
        others = (each.value for each in sent_to(facts, asking) if each is not sent)
        keys = {key for each in others if isinstance(each, Mapping) for key, _ in each.entries}
        for misfit in _of_answer(asking, sent):
            if misfit.kind is not dict or _is_needed(asking, misfit.read.detail, keys):
                yield misfit


def _is_needed(asking: Asking, key: Hashable, sent_by_others: Collection[Hashable]) -> bool:
    """A remark may come with some answers only, and so may whatever is read with `get`."""
    if any(each.kind == "defaulted" for each in asking.uses):
        return key not in sent_by_others and is_a_verdicts_key(key)
    return key not in sent_by_others or may_hold_a_verdict(key)


def misheard(facts: Facts) -> Iterator[Misheard]:
    yield from _misheard_at_breakpoints(facts)
    for asking, sent in _sure_answers(facts):
        uses = uses_of(facts, asking)
        is_read_unseen = any(
            use.kind in ("compared", "passed", "sought") and not _is_logged(use)
            for use in asking.uses
            if not any(use.at == each.at for each in uses)
        )
        approvals = [
            (word, _test_that_misses(word, _only_tests(uses, steps)))
            for steps, word in _known_parts(sent.value)
            if approves(word) and any((each.steps or ())[: len(steps)] == steps for each in uses)
        ]
        if is_read_unseen or not all(found for _, found in approvals):
            continue
        if _goes_by_a_refusal(facts, asking, uses):
            continue
        for word, found in approvals[:1]:
            if found and found[0].at in _places_next_to(facts, asking):
                yield Misheard(sent.where, word, *found)


def _misheard_at_breakpoints(facts: Facts) -> Iterator[Misheard]:
    for update, uses, nearest in facts.derived(decisive_updates):
        parts = list(_known_parts(update.input)) if update.input else []
        approvals = [(steps, word) for steps, word in parts if approves(word) and len(steps) == 1]
        for steps, word in approvals if len(approvals) == 1 else ():
            tests = _only_tests(uses, steps)
            is_by_refusal = any(refuses(e) for t in tests for e in t.constants)
            found = None if is_by_refusal else _test_that_misses(word, tests)
            if found and found[0].at in nearest:
                yield Misheard(update.where, word, *found)


def routed_answers(facts: Facts) -> Iterator[Routed]:
    """The words that the project sends, and that the graph takes untested for where to go."""
    for asking, sent in _sure_answers(facts):
        is_tested = any(use.kind in ("compared", "sought") for use in uses_of(facts, asking))
        words = [] if is_tested else list(_known_parts(sent.value))
        for graph, node in hosts_of(facts, asking):
            for steps, router in _routed_parts(asking, graph, node):
                own = (word for at, word in words if at == steps and isinstance(word, str))
                yield from (Routed(sent, word, graph, router) for word in own if word)


def _routed_parts(
    asking: Asking, graph: Workflow, node: Node
) -> Iterator[tuple[Steps, Decision | None]]:
    """The parts of the answer that lead on, whatever else is in it."""
    if isinstance(node.returns, Record) and not node.returns.fields.get("graph"):
        goto = node.returns.fields.get("goto")
        if isinstance(goto, Open) and goto.part_of == asking.answer:
            yield goto.steps, None
    is_one_update = len(options(node.returns)) == 1
    for router in (each for each in graph.decisions if each.source == node.name and is_one_update):
        for keys, steps in written(asking, node):
            if keys and router.returned_part[: len(keys)] == keys:
                yield (*steps, *router.returned_part[len(keys) :]), router


def _sure_answers(facts: Facts) -> Iterator[tuple[Asking, Sent]]:
    """Those that can be meant for only one pause."""
    for asking in own_askings(facts):
        graphs = [graph for graph, _ in hosts_of(facts, asking)]
        if not graphs or any(each.breakpoints.may_stop or not each.is_complete for each in graphs):
            continue
        for sent in sent_to(facts, asking):
            if sent.is_sure and sent.is_alone and not sent.rivals:
                yield asking, sent


def _goes_by_a_refusal(facts: Facts, asking: Asking, uses: Sequence[Use]) -> bool:
    """It knows the refusal that is sent, and may well take all else for an approval."""
    sent = {word for each in sent_to(facts, asking) for _, word in _known_parts(each.value)}
    return any(refuses(word) and word in sent for each in uses for word in each.constants)


def _places_next_to(facts: Facts, asking: Asking) -> set[Location]:
    """Those in its node or that node's router. Later on, a key may hold what another node wrote."""
    uses = list(asking.uses)
    for graph, node in hosts_of(facts, asking):
        routers = (each for each in graph.decisions if each.source == node.name)
        uses += (use for each in routers for use in each.state_uses)
    return {use.at for use in uses}


def _known_parts(answer: Data, steps: Steps = ()) -> Iterator[tuple[Steps, Hashable]]:
    """The constants that the answer or one of its entries may be."""
    for each in options(answer):
        match each:
            case Constant(word):
                yield steps, word
            case Open(name=name) if is_a_bool(name):
                yield steps, True
            case Mapping(entries):
                for key, value in entries:
                    yield from _known_parts(value, (*steps, key))


def _only_tests(uses: Sequence[Use], steps: Steps) -> list[Use]:
    """The comparisons of a part, from there on. Empty if the code may read it in another way."""
    tests = []
    for use in uses:
        own = use.steps or ()
        if own[: len(steps)] != steps[: len(own)] or use.kind in ("defaulted", "limited", "read"):
            continue
        if use.kind == "compared" and use.detail is not None and len(own) >= len(steps):
            tests.append(use._replace(steps=own[len(steps) :]))
        elif not _is_logged(use):
            return []
    return tests


def _test_that_misses(word: Hashable, tests: Sequence[Use]) -> tuple[Use, Hashable] | None:
    """One for the same approval in another form. Another word may well be another choice."""
    found = []
    for test in tests:
        seen, listed = tidied(word, test.steps or ()), test.detail
        if seen is None or not isinstance(listed, tuple) or seen in listed:
            return None
        found += [(test, each) for each in listed if approves(each) and _are_alike(seen, each)]
    return next(iter(found), None)


def _are_alike(one: Hashable, other: Hashable) -> bool:
    if one is True or other is True:
        return True
    shorter, longer = sorted((str(one).lower(), str(other).lower()), key=len)
    return longer.startswith(shorter)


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
            return bool if is_a_bool(name) else _TYPES.get(name)
        case Items():
            return list
        case Record(fields=fields) if not fields.others:
            return object
        case Mapping(possible_keys=keys) if keys and "decisions" not in keys:
            return dict if is_no_map_of_ids(answer) else None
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
    if kind is object:
        return reads[0] if reads and not any(each.is_attribute for each in reads) else None
    if not isinstance(answer, Mapping):
        is_named = all(isinstance(each, str) and each.isidentifier() for each in parts)
        return reads[0] if reads and is_named and parts.isdisjoint(dir(kind)) else None
    only_refuses = is_refusal(answer) and not any(open_parts(answer))
    if only_refuses or any(map(_approves, uses)):  # It is either harmless or AWF802's.
        return None
    reads = [each for each in reads if each.detail != "get"]
    there = {*(answer.possible_keys or ()), *dir(dict), None} - {"get"}  # A loop reads None.
    return reads[0] if reads and parts.isdisjoint(there) else None


def _is_logged(use: Use) -> bool:
    return use.kind in ("passed", "shown") and effect_of(str(use.detail or "")).kind == "log"


def _approves(use: Use) -> bool:
    """Whether the code goes on if the part is not there."""
    if words := use.constants:
        return any(map(refuses, words)) and not any(map(approves, words))
    return use.kind == "defaulted" and approves(use.detail)
