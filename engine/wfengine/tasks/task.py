"""One agent job outside a workflow."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from wfengine.shape import Approval, quoted

Review = Literal["plan", "dry_run"]

NOT_GIVEN: Any = object()


def given_or_approved(approve: bool) -> bool:
    """For `resume_task` itself to call, so that the warning names its caller's line."""
    if approve is not NOT_GIVEN:
        return approve
    warnings.warn(
        "resume_task approves if `approve` is left out, which is deprecated: pass approve=True",
        DeprecationWarning,
        stacklevel=3,
    )
    return True


@dataclass(frozen=True)
class Task:
    """With the default policy, a task cannot pause."""

    prompt: str
    model: Any = None
    tools: Sequence[Any] = ()
    output: Any = None
    approval: Approval = "deny"
    review: Review | None = None
    read_only: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "tools", tuple(self.tools))
        if not isinstance(self.prompt, str):
            raise TypeError(f"prompt must be text, not {quoted(self.prompt)}")
        for option, choices in (
            ("approval", get_args(Approval)),
            ("review", (None, *get_args(Review))),
        ):
            if (value := getattr(self, option)) not in choices:
                allowed = ", ".join(map(quoted, choices))
                raise ValueError(f"{option} must be one of {allowed}, not {quoted(value)}")
