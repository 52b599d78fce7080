"""The parts of a run's result, or of its events, that tell a paused run from a finished one."""

from collections.abc import Hashable, Iterable

from wflint.evaluate.sources import ANY_ITEM, CALL, Use
from wflint.frameworks.agent_facts import Results
from wflint.frameworks.agno.model import FRAMEWORK

_PAUSE_ATTRIBUTES = frozenset({"is_paused", "requirements", "status"})
# Such as `active_requirements`, `steps_requiring_confirmation` and `paused_step_name`.
_PAUSE_WORDS = frozenset({"awaiting", "paused", "requirements", "requires", "requiring"})
_KEEP_THE_WHOLE = (ANY_ITEM, CALL, "to_dict", "to_json")
_TELL_NOTHING = ("compared", "matched", "read", "shown", "sought", "spread", "truth")
_RESUMES = (".continue_run", ".acontinue_run")


def _names_a_pause(use: Use) -> bool:
    detail = use.detail
    if use.kind == "read":
        words = str(detail).split("_")
        return detail in _PAUSE_ATTRIBUTES or not _PAUSE_WORDS.isdisjoint(words)
    if use.kind in ("compared", "matched"):
        # Each kind of run has an event class, an enum member and a string for its pause.
        others = detail if isinstance(detail, tuple) else (detail,)
        return any(isinstance(each, str) and "paused" in each.lower() for each in others)
    return isinstance(detail, str) and detail.endswith(_RESUMES)


def _is_whole(steps: Iterable[Hashable]) -> bool:
    return all(step in _KEEP_THE_WHOLE for step in steps)


def shows_pause(use: Use) -> bool:
    """Whether the use may tell a step of a pause, or hands that to code that is not followed."""
    callee = use.detail if isinstance(use.detail, str) else ""
    is_an_output = callee.startswith("agno.") and callee.endswith(".StepOutput")
    is_sent = use.kind not in _TELL_NOTHING and not is_an_output
    return _names_a_pause(use) or (is_sent and use.steps is not None and _is_whole(use.steps))


RESULTS = Results(
    FRAMEWORK,
    _names_a_pause,
    lambda steps: _is_whole([each for each in steps if each != "tools"]),
    "look at `is_paused` on the result, show its requirements, and call `continue_run`",
    "",
)
