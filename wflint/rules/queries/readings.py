"""What the code after a pause makes of one refusal."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from wflint.effects import effect_of
from wflint.facts.values import AS_A_BOOL, Use
from wflint.rules.queries.answers import (
    Steps,
    Verdict,
    approves,
    is_a_verdicts_key,
    may_hold_a_verdict,
    refuses,
    tidied,
)

_AFFIXES = ("endswith", "startswith")
_WORDS_FOR_YES = ("accept", "approve", "confirm", "yes")


class Reading(NamedTuple):
    """What the code makes of one refusal."""

    passes: Use | None = None
    """The test that lets it through, unless the code tells it apart or hands it on."""
    is_understood: bool = False


def read_refusal(verdict: Verdict, uses: Sequence[Use]) -> Reading:
    depth = len(verdict.steps)
    path = _any_item(verdict.steps)
    own = [e for e in uses if e.steps is not None and _any_item(e.steps[:depth]) == path]
    outer = [each for each in uses if each.steps is not None and _holds(each, verdict)]
    searches = [each for each in own if each.kind == "sought" and len(each.steps or ()) == depth]
    if searches and {each.at for each in own} == {each.at for each in searches}:
        is_handed_on = any(each.kind in ("passed", "spread", "stored") for each in outer)
        return Reading(None if is_handed_on else searches[0])
    if own and any(each.kind == "passed" and not is_inert(each, ()) for each in outer):
        return Reading()
    is_an_item = bool(depth) and type(verdict.steps[-1]) is int
    if is_an_item and any(each not in own and each not in outer for each in uses):
        return Reading()  # The list may be searched or counted.
    if own or is_an_item or not depth:
        return read_part(verdict.value, own, depth)
    if lenient := _approving_default(verdict, uses):
        return Reading(lenient)
    # An entry that is not sent is None, and that is no refusal either.
    absent = [each for each in uses if each.kind == "compared" and each not in outer]
    if any(map(approves, (word for each in absent for word in each.constants))):
        return Reading()
    if any(_is_another_flag(each, verdict) for each in uses):
        return Reading()
    refusing = (each for each in absent if any(map(refuses, each.constants)))
    whole = [each._replace(steps=()) for each in (*outer, *refusing)]
    return read_part(verdict.steps, whole, 0)._replace(is_understood=False)


def _approving_default(verdict: Verdict, uses: Sequence[Use]) -> Use | None:
    """The code goes by an entry that is not sent, and takes it to say yes."""
    tested = {_as_sent(each) for each in uses if each.kind in ("truth", "compared")}
    for use in uses if verdict.is_all_known else ():
        steps = use.steps or ()
        is_beside = steps[:-1] == verdict.steps[:-1] and steps not in verdict.beside
        is_lenient = use.kind == "defaulted" and approves(use.detail)
        if is_lenient and is_beside and steps in tested and is_a_verdicts_key(steps[-1]):
            return use
    return None


def _any_item(steps: Sequence[Hashable]) -> list[Hashable]:
    """A list of decisions has one for each question, so which of them is read does not matter."""
    return ["[]" if type(step) is int else step for step in steps]


def _holds(use: Use, verdict: Verdict) -> bool:
    """It is of the verdict, or of something that the verdict is in."""
    steps = use.steps or ()
    return _any_item(steps) == _any_item(verdict.steps[: len(steps)])


def _as_sent(use: Use) -> Steps:
    return tuple(step for step in use.steps or () if step != AS_A_BOOL)


def _is_another_flag(use: Use, verdict: Verdict) -> bool:
    """The code goes by some other entry, or by all of them."""
    steps = _as_sent(use)
    return not _holds(use, verdict) and (
        (use.kind == "truth" and may_hold_a_verdict(steps[-1]))
        or steps[-1] in ("[]", "items", "values")
    )


def read_part(value: Hashable, uses: Sequence[Use], depth: int) -> Reading:
    """A tuple stands for a dict that is not empty."""
    if _is_kept_out(value, uses, depth):
        return Reading(is_understood=True)
    uses = _without_overruled_tests(value, list(_with_affixes_as_words(value, uses, depth)), depth)
    types = {each.detail for each in uses if each.kind == "matched"}
    if types & {"builtins.bool", "builtins.list"} or (
        isinstance(value, tuple) and types - {"builtins.dict"}
    ):
        uses = [each for each in uses if each.kind != "truth"]
    if isinstance(value, str) and "builtins.dict" in types and "builtins.str" not in types:
        keys = {e.at for e in uses if e.kind == "sought" and len(e.steps or ()) == depth + 1}
        uses = [each for each in uses if each.at not in keys]  # These are sought in a dict.
    type_tests = {each.at for each in uses if each.kind == "matched"}
    searches = {each.at: each for each in uses if _searches_text(each, value, depth)}
    found = [each for each in searches.values() if _is_found(each, value, depth)]
    if searches and not (found and all(approves(each.detail) for each in found)):
        return Reading(is_understood=True)
    passes = found[:1]
    has_choices = False
    for use in uses:
        steps = (use.steps or ())[depth:]
        if use.at in searches:
            continue
        seen = tidied(value, steps)
        if seen is None:  # Under a test of its type, another way is for answers of another shape.
            if types and steps[0] not in dir(value):
                continue
            return Reading()
        if use.kind == "spread" or (use.kind == "passed" and not is_inert(use, value)):
            return Reading()
        if use.kind == "overruled":
            passes.insert(0, use)
        elif use.kind == "truth":
            if not seen:
                return Reading(is_understood=True)
            passes.append(use)
        elif use.kind == "compared" and use.at not in type_tests:
            words = use.constants
            if use.detail is None or seen in words or any(map(approves, words)):
                return Reading(is_understood=True)
            if any(map(refuses, words)):
                passes.insert(0, use)
            elif any(words):
                has_choices = True
            elif words == (None,):
                passes.append(use)
    # Among choices that are not known to approve, only a test for a refusal tells the ways apart.
    telling = (e for e in passes if not has_choices or any(e.constants) or e.kind == "overruled")
    return Reading(min(telling, key=lambda each: each.constants == (None,), default=None))


def _is_kept_out(value: Hashable, uses: Sequence[Use], depth: int) -> bool:
    """A model allows only other values there, and so raises."""
    limits = (e.detail for e in uses if e.kind == "limited" and len(e.steps or ()) == depth)
    return any(isinstance(each, tuple) and value not in each for each in limits)


def _with_affixes_as_words(value: Hashable, uses: Sequence[Use], depth: int) -> Iterator[Use]:
    """Puts a comparison or a search with the same outcome in the place of each `startswith`."""
    tested = {e.steps for e in uses if e.kind == "compared" and (e.steps or ("",))[-1] in _AFFIXES}
    for use in uses:
        steps = use.steps or ()
        method = next((each for each in tested if each and steps[: len(each)] == each), None)
        seen = tidied(value, method[depth:-1]) if method else None
        if not (method and isinstance(seen, str)) or (steps == method and use.detail is None):
            yield use
        elif steps == method and use.kind == "compared":
            found = [each for each in use.constants if getattr(seen, str(method[-1]))(each)]
            if found and all(map(approves, found)):
                yield use._replace(kind="sought", steps=(*method[:-1], found[0]), detail=found[0])
            else:
                words = (seen,) if found else tuple(map(_completed, use.constants))
                yield use._replace(steps=method[:-1], detail=words)


def _completed(prefix: Hashable) -> Hashable:
    """The word for yes that it begins, if it is not a whole word itself."""
    words = (each for each in _WORDS_FOR_YES if each.startswith(str(prefix)))
    return prefix if refuses(prefix) else next(words, prefix)


def _without_overruled_tests(value: Hashable, uses: Sequence[Use], depth: int) -> Sequence[Use]:
    """Keeps an `or` that turns this refusal into a yes, and drops the comparison before it."""
    for use in [each for each in uses if each.kind == "overruled"]:
        tests = [each for each in uses if each.kind == "compared" and use.at.holds(each.at)]
        is_for_a_yes = any(approves(word) for each in tests for word in each.constants)
        is_turned = is_for_a_yes if tests else tidied(value, (use.steps or ())[depth:]) is False
        dropped = tests if is_turned and approves(use.detail) else [use]
        uses = [each for each in uses if each not in dropped]
    return uses


def _searches_text(use: Use, value: Hashable, depth: int) -> bool:
    steps = (use.steps or ())[depth:]
    return use.kind == "sought" and bool(steps) and isinstance(tidied(value, steps[:-1]), str)


def _is_found(search: Use, value: Hashable, depth: int) -> bool:
    return str(search.detail) in str(tidied(value, (search.steps or ())[depth:-1]))


def is_inert(use: Use, value: Hashable) -> bool:
    """A call that cannot decide anything. A text that is sent on is free text, though."""
    effect = effect_of(str(use.detail or ""))
    is_an_effect = effect.changes_something or effect.is_unsettled
    return effect.kind == "log" or (is_an_effect and not isinstance(value, str))
