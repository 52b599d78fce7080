"""The three kinds of step. Making one never fails: `commit()` reports every fault at once."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, TypeVar, overload

from wfengine.shape.parts import Node

if TYPE_CHECKING:
    from wfengine.context import Context

Output = TypeVar("Output", covariant=True)
Approval: TypeAlias = Literal["deny", "allow", "durable"]
Text: TypeAlias = "str | Callable[[Context], str]"
Resumable: TypeAlias = "bool | str | Callable[[Context], str]"


@dataclass(frozen=True)
class Retry:
    """Try `attempts` times, the first included. The wait starts at `backoff` s and doubles."""

    attempts: int
    backoff: float = 0.0


@dataclass(frozen=True, eq=False)
class AnyStep(Node, Generic[Output]):
    """An immutable unit of work, reusable in many places."""

    # Survives the copy that tags isolation, so that `ctx.result(step)` finds the copy.
    identity: object = field(default_factory=object, init=False, repr=False)


@dataclass(frozen=True, eq=False)
class Step(AnyStep[Output]):
    """A function, async or sync. A parameter named `ctx` gets the context; another, the input."""

    fn: Callable[..., Awaitable[Output]] | Callable[..., Output]
    _: KW_ONLY
    retry: Retry | None = None
    timeout: float | None = None
    optional: bool = False


@dataclass(frozen=True, eq=False)
class AgentStep(AnyStep[Output]):
    """An agent's tool loop. Without `output`, its result is the agent's final text."""

    _: KW_ONLY
    prompt: Text
    input: Any = None
    output: Any = None
    model: Any = None
    instructions: str | None = None
    tools: Sequence[Any] = ()
    asks: bool = False
    background: bool = False
    resumable: Resumable = False
    approval: Approval = "deny"
    max_tokens: int | None = None
    max_output_repairs: int = 2
    retry: Retry | None = None
    timeout: float | None = None
    optional: bool = False
    isolated: bool = field(default=False, init=False)

    if TYPE_CHECKING:
        # Infers the result's type: the class given as `output`, or text without one.
        @overload
        def __new__(cls, name: str, *, output: type[Output], **_: Any) -> "AgentStep[Output]": ...
        @overload
        def __new__(cls, name: str, *, output: None = None, **_: Any) -> "AgentStep[str]": ...
        @overload
        def __new__(cls, name: str, *, output: object, **_: Any) -> "AgentStep[Any]": ...
        def __new__(cls, name: str, **_: Any) -> "AgentStep[Any]": ...

    def __post_init__(self) -> None:
        if isinstance(self.tools, list):
            object.__setattr__(self, "tools", tuple(self.tools))

    @property
    def fixed_key(self) -> Any:
        """The resume key that every execution uses; None without one, or with a computed one."""
        if self.resumable is True:
            return self.name
        return None if self.resumable is False or callable(self.resumable) else self.resumable


@dataclass(frozen=True, eq=False)
class Questionnaire(AnyStep[Output]):
    """Asks a person for the fields of `output`."""

    _: KW_ONLY
    output: type[Output]
    show: "Text | None" = None
    defaults: "Callable[[Context], Any] | None" = None
