"""One agent job outside a workflow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from wfengine.shape import Approval, quoted

Review = Literal["plan", "dry_run"]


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
