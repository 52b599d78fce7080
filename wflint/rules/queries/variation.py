"""Results that a resume works out anew, and that a pause rests on."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from wflint.effects import effect_of
from wflint.effects.table import MAKES_AN_ID
from wflint.facts import Facts
from wflint.facts.actions import Action, Asking
from wflint.facts.values import Data, Mapping, OneOf, Open, Origin, Record, Use, influences
from wflint.rules.queries.answers import hosts_of
from wflint.rules.queries.effects import effects_of, parting
from wflint.rules.queries.state import keys_set_before, may_be_given


class Variation(NamedTuple):
    action: Action
    decides: Literal["question", "asking", "order", "id"]
    """What is shown and then used, whether and when the pause is reached, or its id."""
    use: Use | None = None


def variations(facts: Facts, asking: Asking) -> Iterator[Variation]:
    # A pause whose answer is not read only waits, and is meant to be skipped in the end.
    is_answered = bool(asking.uses or asking.kept_uses)
    for action in asking.before if is_answered or asking.is_gate else ():
        result, kind = action.result, action.effect.kind
        if result is None or not action.effect.varies or is_cached(action, asking):
            continue
        if kind == "chance" and _only_stands_in(facts, result, asking.question, asking):
            continue
        is_shown = result in asking.shown
        is_trusted = is_shown and not _is_checked_again(asking, result)
        use = _later_use(asking, action, result) if is_trusted else None
        is_outside = kind in ("fetch", "read")
        # The date is the same for most resumes.
        is_decisive = result in asking.conditions and not action.name.endswith("date.today")
        is_decisive &= action.effect.does != MAKES_AN_ID  # One new id is as good as another.
        is_decisive &= not (
            _only_expires_a_cache(action, asking) or _times_the_work(action, asking)
        )
        if result in asking.id_from and not is_outside:
            yield Variation(action, "id")
        elif use and not (is_decisive and use.kind == "kept"):
            yield Variation(action, "question", use)
        elif is_shown and kind != "clock" and result in asking.rounds:
            yield Variation(action, "order")
        elif is_decisive and (not is_outside or (kind == "fetch" and is_shown)):
            yield Variation(action, "asking")


def _only_stands_in(facts: Facts, result: Origin, shown: Data | None, asking: Asking) -> bool:
    """It is shown for want of an entry of the state, which may always be there."""
    match shown:
        case OneOf(parts) if result in influences(shown):
            return any(_may_be_set(facts, each, asking) for each in parts if isinstance(each, Open))
        case Mapping(entries) | Record(fields=Mapping(entries)):
            return any(_only_stands_in(facts, result, value, asking) for _, value in entries)
    return False


def _may_be_set(facts: Facts, entry: Open, asking: Asking) -> bool:
    # A function that is seen without its graph has the state as a parameter.
    state = "state" if asking.situation.entry.kind == "hosted" else "parameter"
    if not (entry.part_of and entry.part_of.kind == state and entry.steps):
        return False
    key, hosts = str(entry.steps[0]), list(hosts_of(facts, asking))
    return not hosts or any(
        key in keys_set_before(facts, graph, node.name) or may_be_given(facts, graph, key)
        for graph, node in hosts
    )


def is_cached(action: Action, asking: Asking) -> bool:
    """A look-up stands before it, which finds something on resume that was stored since."""
    is_in_memory = any(each.kind == "memory" for each in action.conditions)
    return action.is_guarded and (is_in_memory or bool(effects_of(asking.before)))


def _only_expires_a_cache(action: Action, asking: Asking) -> bool:
    """A helper reads the clock, and then gives either what it remembers or what it looks up."""
    if action.effect.kind != "clock" or parting(action, asking)[0].at == action.where.at:
        return False
    helper = action.where.callers
    return any(each.kind == "memory" for each in asking.conditions) and any(
        each.where.callers[: len(helper)] == helper and each.effect.kind in ("fetch", "read")
        for each in asking.before
    )


def _times_the_work(action: Action, asking: Asking) -> bool:
    """Between two readings of the clock in one run, the wait for the person plays no part."""
    readings = [
        each
        for each in asking.before
        if each.effect.kind == "clock" and each.result in asking.conditions
        if each.where.callers == action.where.callers
    ]
    return action in readings and len(readings) > 1


def _is_of_the_call(use: Use, action: Action) -> bool:
    at = action.where.at
    is_within = use.at.path == at.path and use.at.line <= at.line <= use.at.end_line
    return is_within and use.detail == action.name


def _may_write_to_a_log(use: Use, asking: Asking) -> bool:
    opened = {each.effect.kind for each in asking.after if each.name.endswith(".open")}
    return str(use.detail).endswith(".write") and bool(opened) and opened <= {"log", "unclear"}


def _is_checked_again(asking: Asking, result: Origin) -> bool:
    """The answer says what the person saw, and that is compared with the new value."""
    own = [use for origin, use in asking.later_uses if origin == result]
    compared = {use.at for use in (*own, *asking.uses) if use.kind == "compared" and not use.detail}
    tested = ({use.at for use in uses if use.kind == "truth"} for uses in (own, asking.uses))
    return bool(compared.intersection(*tested))


def _later_use(asking: Asking, action: Action, result: Origin) -> Use | None:
    """A time, or a stored record, matters only where it is acted on, and not just stored."""
    for use in (use for origin, use in asking.later_uses if origin == result):
        effect = effect_of(str(use.detail or "")) if use.kind == "passed" else None
        if effect and _may_write_to_a_log(use, asking):
            continue
        if action.effect.kind in ("clock", "read"):
            acting = (each for each in asking.after if each.effect.kind == "write")
            if effect and any(_is_of_the_call(use, each) for each in acting):
                return use
        elif use.kind == "kept" or (effect and effect.kind != "log"):
            return use
    return None
