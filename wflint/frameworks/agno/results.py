"""The parts of a run's result, or of its events, that tell a paused run from a finished one."""

from wflint.evaluate.sources import ANY_ITEM, CALL, Use

_PAUSE_ATTRIBUTES = frozenset({"is_paused", "requirements", "status"})
# Such as `active_requirements`, `steps_requiring_confirmation` and `paused_step_name`.
_PAUSE_WORDS = frozenset({"awaiting", "paused", "requirements", "requiring"})
_KEEP_THE_WHOLE = (ANY_ITEM, CALL, "to_dict", "to_json")
_RESUMES = (".continue_run", ".acontinue_run")


def shows_pause(use: Use) -> bool:
    """Whether the use may tell the code of a pause, or hands that to code that is not followed."""
    detail = use.detail
    if use.kind == "read":
        words = str(detail).split("_")
        return detail in _PAUSE_ATTRIBUTES or not _PAUSE_WORDS.isdisjoint(words)
    if use.kind in ("compared", "matched"):
        # Each kind of run has an event class, an enum member and a string for its pause.
        others = detail if isinstance(detail, tuple) else (detail,)
        return any(isinstance(each, str) and "paused" in each.lower() for each in others)
    callee = detail if isinstance(detail, str) else ""
    if use.kind in ("shown", "sought", "spread", "truth") or (
        callee.startswith("agno.") and callee.endswith(".StepOutput")
    ):
        return False
    is_whole = use.steps is not None and all(step in _KEEP_THE_WHOLE for step in use.steps)
    return is_whole or callee.endswith(_RESUMES)
