"""Which actions change the world outside, and which of them a resume repeats."""

from collections.abc import Iterable

from wflint.facts import Where
from wflint.facts.actions import Action, Asking
from wflint.findings import Related


def effects_of(actions: Iterable[Action]) -> list[Action]:
    """All that change something, whether or not it would do harm to repeat them."""
    return [each for each in actions if each.effect.changes_something or each.effect.kind == "task"]


def adds_up(action: Action) -> bool:
    """Whether it has happened twice if it is run twice."""
    if action.effect.kind == "overwrite" and action.name.endswith(("put", "upsert", "upsert_item")):
        # Under a new id each time, it overwrites nothing.
        return any(each.kind == "chance" for each in action.arguments) and not action.is_guarded
    return action.effect.kind == "write" and not action.is_guarded


def repeated_in_a_loop(asking: Asking) -> list[Action]:
    """What one round does after its pause, and does again on the way to the next round's."""
    looped = (each for each in asking.between if each.loops & asking.situation.loops)
    found = [] if asking.is_inner else [each for each in looped if _repeats(each, asking)]
    # Of several tools, the one that was asked about is the one to show.
    return sorted(found, key=lambda each: each.effect.kind == "unclear" and not _is_allowed(each))


def _is_allowed(action: Action) -> bool:
    return any(each.kind == "answer" for each in action.conditions)


def _repeats(action: Action, asking: Asking) -> bool:
    if action.name != "builtins.print":
        return adds_up(action) or (
            action.effect.kind == "unclear" and not _ends_an_upsert(action, asking)
        )
    # A helper that an answer allows, and that only prints the item, stands in for an action.
    is_in_a_helper = parting(action, asking)[0].at != action.where.at
    kinds = {each.kind for each in action.arguments}
    return is_in_a_helper and _is_allowed(action) and bool(kinds) and "answer" not in kinds


def _ends_an_upsert(action: Action, asking: Asking) -> bool:
    is_commit = action.name.endswith("commit")
    return is_commit and any(each.effect.kind == "overwrite" for each in asking.between)


def explained(action: Action, where: Where) -> tuple[Related, ...]:
    """The place in a helper that has the effect, if the finding stands at the helper's call."""
    return () if action.where.at == where.at else (Related(action.where.at, action.effect.does),)


def parting(action: Action, asking: Asking) -> tuple[Where, str]:
    """The call at which the way to an action leaves the way to a pause, and its name."""
    own = (*action.where.callers, action.where.at)
    other = (*asking.where.callers, asking.where.at)
    depth = next(
        (n for n, pair in enumerate(zip(own, other, strict=False)) if pair[0] != pair[1]),
        len(own) - 1,
    )
    return action.where._replace(at=own[depth], callers=own[:depth]), action.names_on_the_way[depth]
