"""What the project sends as answers, which pauses they reach, and what is done with them there."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from wflint.facts import Facts, Where
from wflint.facts.actions import Asking
from wflint.facts.runs import Resume, Run
from wflint.facts.values import (
    AS_A_BOOL,
    Constant,
    Data,
    Items,
    Mapping,
    Open,
    Record,
    Text,
    Use,
    options,
)
from wflint.facts.workflows import Node, Tool, Workflow
from wflint.findings import Location
from wflint.rules.queries.workflows import workflow_of

_TIDYING = frozenset({"__str__", "casefold", "lower", "strip", "upper"})
_AS_BOOLS = dict.fromkeys(("false", "n", "no"), False) | dict.fromkeys(("true", "y", "yes"), True)
_REFUSES = re.compile(
    r"n|no|nope|false|abort(ed)?|cancel(l?ed)?|decline[d]?|den(y|ied)|disapproved?|not[ _]approved"
    r"|refused?|reject(ed)?|(do not|don't) (approve|confirm|proceed|accept)|not ok"
)
_APPROVES = re.compile(
    r"y|yes|true|ok(ay)?|accept(ed)?|allow(ed)?|approved?|confirm(ed)?|continue|go|proceed"
)
_FLAG = re.compile(r"accept|allow|approv|confirm|proceed|^ok$|^go$|^yes$|^(answer|decision|value)$")
_IS_OR_IS_NOT = re.compile(r"(accept|allow|approv|confirm)ed$|^is_|^(accept|approve|confirm|ok)$")
_SAYS_IF_IT_IS_NEEDED = re.compile(r"require|need|pending|await")
_REFUSING_FLAG = re.compile(r"abort|cancel|declin|den[iy]|reject")
_VERDICT = re.compile(r"action|answer|approv|choice|confirm|decision|response|status|type|verdict")
_ASKS_FOR_A_DECISION = re.compile(
    r"approv|confirm|reject|authori[sz]e th|\by(es)? ?(/|or) ?no?\b|proceed\?|\bok(ay)?\?"
)
_INVITES_TEXT = re.compile(
    r"\b(any(thing)?|blank|empty|enter|feedback|how|optional|what|when|where|which|who|why|your)\b"
)
_OFFERS_A_REFUSAL = re.compile(r"(/|\bor|\||,) ?['\"`]?(n|no|reject|deny|decline|cancel)\b['\"`]?")
_GIVES_A_BOOL = re.compile(
    r"(builtins\.bool|(asyncclick|click|typer)\.confirm|rich\.prompt\.Confirm\.ask"
    r"|(InquirerPy\.inquirer|questionary)\.confirm\(\)\.\w+|streamlit\..*\b(checkbox|toggle))\(\)"
)

Steps = tuple[Hashable, ...]


class Verdict(NamedTuple):
    """The part of an answer that says yes or no, where it may say no."""

    steps: Steps
    kind: Literal["refusal", "text", "anything"]
    """A constant that refuses, any text that a person types, or a value of unknown type."""
    value: Hashable = None
    beside: frozenset[Steps] = frozenset()
    """The other entries of the dict that it is in."""
    is_all_known: bool = True
    """That dict has no more."""
    is_encoded: bool = False
    """Its value is the JSON text of a refusal."""
    text: Open | None = None
    """For the kinds "text" and "anything": the unknown value that is sent."""


class Sent(NamedTuple):
    where: Where
    value: Data
    is_sure: bool
    """It is seen to be sent to the pause's own workflow."""
    rivals: tuple[Asking, ...]
    """The other pauses that it may be meant for."""
    is_alone: bool = True


def is_refusal(data: Data | None) -> bool:
    """Whether an answer can only mean no."""
    found = [[each.kind for each in verdicts(option)] for option in options(data)]
    return isinstance(data, Constant | Mapping | Record) and all(
        "refusal" in each for each in found
    )


def refuses(word: Hashable) -> bool:
    return word is False or (isinstance(word, str) and bool(_REFUSES.fullmatch(word.lower())))


def approves(word: Hashable) -> bool:
    return word is True or (isinstance(word, str) and bool(_APPROVES.fullmatch(word.lower())))


def tidied(value: Hashable, steps: Sequence[Hashable]) -> Hashable:
    """None if the steps do more than change its case, trim it or make a bool of it."""
    for step in steps:
        if step in _TIDYING and (isinstance(value, str) or step == "__str__"):
            value = getattr(str(value), str(step))()
        elif step == AS_A_BOOL and str(value).lower() in _AS_BOOLS:
            value = _AS_BOOLS[str(value).lower()]
        elif step != "()":
            return None
    return value


def may_hold_a_verdict(key: Hashable) -> bool:
    name = str(key).lower()
    return any(each.search(name) for each in (_FLAG, _VERDICT, _REFUSING_FLAG))


def is_a_flag(key: Hashable) -> bool:
    """By its name, as "approved" is and "decision" is not."""
    return bool(_IS_OR_IS_NOT.search(str(key).lower()))


def is_a_verdicts_key(key: Hashable) -> bool:
    return any(each.search(str(key).lower()) for each in (_FLAG, _VERDICT))


def verdicts(data: Data, steps: Steps = ()) -> Iterator[Verdict]:
    key = next((each.lower() for each in reversed(steps) if isinstance(each, str)), "")
    if _SAYS_IF_IT_IS_NEEDED.search(key):
        return
    is_flag, is_named = not key or _FLAG.search(key), not key or _VERDICT.search(key)
    for each in options(data):
        match each:
            case Constant(False) if each.value is False and is_flag:
                yield Verdict(steps, "refusal", False)
            case Constant(str(word)) if refuses(word) and (is_flag or is_named):
                yield Verdict(steps, "refusal", word)
            case Open(name=name) if is_flag and is_a_bool(name):
                yield Verdict(steps, "refusal", False)
            case Open(encodes=content) if content is not None:
                inner = (each for each in verdicts(content) if each.kind == "refusal")
                for refusal in inner if is_flag or is_named else ():
                    yield Verdict(steps, "refusal", json.dumps(_as_sent(refusal)), is_encoded=True)
            case Open(name=name) if is_named or is_flag:
                is_text = name.startswith("builtins.str()") or name.endswith(
                    (".strip()", ".lower()")
                )
                yield Verdict(steps, "text" if is_text else "anything", text=each)
            case Text((Open() as text,)) if is_named or is_flag:
                yield Verdict(steps, "text", text=text)
            case Items(parts):
                yield from _verdicts_in_a_list(parts, steps)
            case (Mapping() as mapping) | Record(fields=mapping):
                yield from _verdicts_in_a_dict(mapping, steps)


def _verdicts_in_a_list(items: Sequence[Data], steps: Steps) -> Iterator[Verdict]:
    """An item is itself a verdict only if all are words for yes and no."""
    words = [each for item in items for each in options(item)]
    are_verdicts = all(
        isinstance(each, Constant) and (approves(each.value) or refuses(each.value))
        for each in words
    )
    for position, item in enumerate(items):
        found = verdicts(item, (*steps, position))
        yield from (each for each in found if are_verdicts or len(each.steps) > len(steps) + 1)


def _verdicts_in_a_dict(mapping: Mapping, steps: Steps) -> Iterator[Verdict]:
    keys = mapping.possible_keys
    beside = frozenset((*steps, key) for key in keys or dict(mapping.entries))
    for key, value in mapping.entries:
        for found in verdicts(value, (*steps, key)) if isinstance(key, str) else ():
            is_own = found.steps in beside
            yield found._replace(beside=beside, is_all_known=keys is not None) if is_own else found


def _as_sent(verdict: Verdict) -> object:
    """With only the parts that lead to it."""
    value: object = verdict.value
    for step in reversed(verdict.steps):
        value = [value] if isinstance(step, int) else {str(step): value}
    return value


def is_a_bool(name: str) -> bool:
    """By how an unknown value is reached."""
    return bool(_GIVES_A_BOOL.fullmatch(name))


def words_of(question: Data | None) -> str:
    """All the text that a question is known to hold, its keys too, in lower case."""
    match question:
        case Constant(str(text)):
            return text.lower()
        case Mapping(entries) | Record(fields=Mapping(entries)):
            return " ; ".join(f"{name}: {words_of(value)}" for name, value in entries).lower()
        case Items(parts):
            return ", ".join(map(words_of, parts))
        case Text(parts):
            return " ".join(map(words_of, parts))
    several = options(question)
    return " ; ".join(map(words_of, several)) if len(several) > 1 else ""


def asks_for_a_decision(asking: Asking) -> bool:
    return bool(_ASKS_FOR_A_DECISION.search(words_of(asking.question)))


def invites_free_text(asking: Asking) -> bool:
    return bool(_INVITES_TEXT.search(words_of(asking.question)))


def refusal_offered(asking: Asking) -> str | None:
    """The "no" of a question that ends in "yes/no", or the "reject" among its options."""
    found = _OFFERS_A_REFUSAL.search(words_of(asking.question))
    return found[2] if found else None


def own_askings(facts: Facts) -> list[Asking]:
    """Pauses that get an answer. One that a workflow is seen to run counts only as it is run.

    That of a task which hands its answer back counts where the task is waited for.
    """
    askings = [each for each in facts.of(Asking) if each.answer]
    handed_back = {each.witness.at for each in askings if each.is_inner}
    askings = [each for each in askings if each.uses or each.where.at not in handed_back]
    hosted = {each.where.at for each in askings if each.situation.entry.kind == "hosted"}
    return [
        each
        for each in askings
        if each.situation.entry.kind == "hosted" or each.where.at not in hosted
    ]


def hosts_of(facts: Facts, asking: Asking) -> Sequence[tuple[Workflow, Node]]:
    """The graphs and nodes whose own function makes a pause."""
    hosts = facts.derived(_nodes_by_place)[_unit(asking)]
    # One call may add several nodes, as `add_sequence` does.
    return [e for e in hosts if e[1].defined_at == asking.situation.entry.at] or hosts


def uses_of(facts: Facts, asking: Asking) -> list[Use]:
    """Of an answer, in its own node and wherever the state takes it. The steps start at it."""
    found = [each for each in asking.uses if each.steps is not None]
    for graph, node in hosts_of(facts, asking):
        uses = graph.state_uses
        for keys, steps in written(asking, node):
            found += [
                use._replace(steps=(*steps, *use.steps[len(keys) :]))
                for use in uses
                if use.steps and use.steps[: len(keys)] == keys
            ]
    return found


def is_told_apart_unseen(facts: Facts, asking: Asking) -> bool:
    """Something that is computed from the answer is looked up, or compared with a word for yes."""
    uses = list(asking.uses)
    for graph, node in hosts_of(facts, asking):
        if any(written(asking, node)):
            uses += graph.state_uses
    tests = [use for use in uses if use.kind == "compared"]
    unseen = [each.detail for each in tests if each.steps is None]
    words = (word for each in unseen if isinstance(each, tuple) for word in each)
    return None in unseen or any(isinstance(word, str) and approves(word) for word in words)


def written(asking: Asking, node: Node) -> Iterator[tuple[Steps, Steps]]:
    """The keys of the state that get the answer or a part of it, with the steps to that part."""

    def within(data: Data | None, keys: Steps) -> Iterator[tuple[Steps, Steps]]:
        for each in options(data):
            match each:
                case Open() if each.part_of == asking.answer:
                    yield keys, each.steps
                case Record("Command", fields) if not keys:
                    yield from within(fields.get("update"), keys)
                case Mapping(entries) | Record(fields=Mapping(entries)):
                    for key, value in entries:
                        yield from within(value, (*keys, key))

    for use in asking.uses:
        if use.kind == "stored" and use.detail and use.steps is not None:
            yield (use.detail,), use.steps
    yield from within(node.returns, ())


def sent_to(facts: Facts, asking: Asking) -> Sequence[Sent]:
    if asking.accepts:
        return [Sent(asking.where, asking.accepts, is_sure=False, rivals=())]
    return facts.derived(_sent_by_pause)[_identity(asking)]


def _unit(asking: Asking) -> Location:
    return asking.where.callers[0] if asking.where.callers else asking.where.at


def _identity(asking: Asking) -> Hashable:
    return asking.where.at, asking.where.callers[1:]


def _nodes_by_place(facts: Facts) -> defaultdict[Location, list[tuple[Workflow, Node]]]:
    found = defaultdict(list)
    for graph in facts.of(Workflow):
        for node in graph.nodes:
            found[node.where.at].append((graph, node))
    return found


def _sent_by_pause(facts: Facts) -> defaultdict[Hashable, list[Sent]]:
    askings = own_askings(facts)
    found: defaultdict[Hashable, list[Sent]] = defaultdict(list)

    def send(where: Where, value: Data, among: list[Asking], is_sure: bool, is_alone: bool) -> None:
        pauses = {_identity(each): each for each in among}
        for identity in pauses:
            rivals = tuple(each for other, each in pauses.items() if other != identity)
            answers = by_id.get(where.at, (value,))
            found[identity] += (Sent(where, each, is_sure, rivals, is_alone) for each in answers)

    resumes = facts.of(Resume)
    by_id = {each.where.at: each.by_id for each in resumes if each.by_id}
    with_more = {each.where.at for each in resumes if not each.is_alone}
    placed: set[Location] = set()
    reached: dict[int, list[Asking]] = {}
    for run in facts.of(Run):
        workflow = workflow_of(facts, run.workflow) if run.answers else None
        for command in options(run.input) if workflow else ():
            value = command.fields.get("resume") if isinstance(command, Record) else None
            if workflow and isinstance(command, Record) and value is not None:
                if id(workflow) not in reached:
                    reached[id(workflow)] = _askings_in(facts, workflow, askings)
                placed.add(command.at)
                where = run.where._replace(at=command.at)
                send(where, value, reached[id(workflow)], True, command.at not in with_more)
    for resume in resumes:
        if resume.where.at not in placed:
            own = [each for each in askings if each.framework == resume.framework]
            nearest = _nearest(resume.where.at, own)
            send(resume.where, resume.value, nearest, False, resume.is_alone)
    return found


def _askings_in(facts: Facts, workflow: Workflow, askings: list[Asking]) -> list[Asking]:
    units, pauses, workflows = set[Location](), set[Location](), [workflow]
    for each in workflows:
        tools = [*each.tools, *(tool for node in each.nodes for tool in node.tools)]
        parts: list[Workflow | Node | Tool] = [each, *each.nodes, *tools]
        units.update(part.where.at for part in parts)
        pauses.update(part.pause.at for part in parts if part.pause)
        inner = (workflow_of(facts, reference) for reference in each.inner)
        workflows += [one for one in inner if one and not any(one is seen for seen in workflows)]
    pauses.update(each.witness.at for each in facts.of(Asking) if _unit(each) in units)
    own = [each for each in askings if _unit(each) in units]
    pauses -= {each.where.at for each in own}
    return [*own, *(each for each in askings if each.where.at in pauses)]


def _nearest(at: Location, askings: list[Asking]) -> list[Asking]:
    """Those of its own file, or else of the nearest folder."""

    def nearness(asking: Asking) -> int:
        return len(os.path.commonpath([at.path, asking.where.at.path]))

    best = max(map(nearness, askings), default=0)
    return [each for each in askings if nearness(each) == best]
