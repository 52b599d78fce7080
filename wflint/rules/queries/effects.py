"""Which actions change the world outside, so that to repeat them does harm."""

import re

from wflint.facts import Where
from wflint.facts.actions import Action, Asking

_ACTS = re.compile(
    r"_?a?(exec(ute)?|send|post|put|delete|create|pay|charge|refund|transfer|publish|deploy|submit"
    r"|save|call_tool)(_\w+)?"
)


def is_effect(action: Action) -> bool:
    return action.kind == "growth" or bool(_ACTS.fullmatch(action.name.rpartition(".")[2]))


def parting(action: Action, asking: Asking) -> tuple[Where, str]:
    """The call at which the way to an action leaves the way to a pause, and its name."""
    own = (*action.where.callers, action.where.at)
    other = (*asking.where.callers, asking.where.at)
    depth = next(
        (n for n, pair in enumerate(zip(own, other, strict=False)) if pair[0] != pair[1]),
        len(own) - 1,
    )
    return action.where._replace(at=own[depth], callers=own[:depth]), action.names_on_the_way[depth]
