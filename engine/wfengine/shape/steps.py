"""The three kinds of step. Making one never fails: `commit()` reports every fault at once."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    Required,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

from wfengine.shape.parts import Node, snapshot

if TYPE_CHECKING:
    from wfengine.context import Context

Output = TypeVar("Output", covariant=True)
Result = TypeVar("Result")
Approval: TypeAlias = Literal["deny", "allow", "durable"]
Text: TypeAlias = "str | Callable[[Context], str]"
Resumable: TypeAlias = "bool | str | Callable[[Context], str]"


@dataclass(frozen=True)
class Retry:
    """Try `attempts` times, the first included. The wait starts at `backoff` s and doubles."""

    attempts: int
    backoff: float = 0.0


class _StepOptions(TypedDict, total=False):
    retry: Retry | None
    timeout: float | None
    optional: bool


class _AgentOptions(_StepOptions, total=False):
    prompt: Required[Text]
    input: Any
    model: Any
    instructions: str | None
    tools: Sequence[Any]
    asks: bool
    background: bool
    resumable: Resumable
    approval: Approval
    max_tokens: int | None
    max_output_repairs: int
    expires_after: float | None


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

    if TYPE_CHECKING:
        # The result of an async function is what it returns once awaited.
        @overload
        def __init__(
            self: "Step[Result]",
            name: str,
            fn: Callable[..., Awaitable[Result]],
            **options: Unpack[_StepOptions],
        ) -> None: ...
        @overload
        def __init__(
            self: "Step[Result]",
            name: str,
            fn: Callable[..., Awaitable[Result] | Result],
            **options: Unpack[_StepOptions],
        ) -> None: ...
        def __init__(self, name: str, fn: Any, **options: Any) -> None: ...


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
    expires_after: float | None = None
    isolated: bool = field(default=False, init=False)

    if TYPE_CHECKING:
        # The result's type is the class given as `output`, or text without one.
        @overload
        def __init__(
            self: "AgentStep[str]",
            name: str,
            *,
            output: None = None,
            **options: Unpack[_AgentOptions],
        ) -> None: ...
        @overload
        def __init__(
            self: "AgentStep[Result]",
            name: str,
            *,
            output: type[Result],
            **options: Unpack[_AgentOptions],
        ) -> None: ...
        @overload
        def __init__(
            self: "AgentStep[Any]", name: str, *, output: object, **options: Unpack[_AgentOptions]
        ) -> None: ...
        def __init__(self, name: str, **options: Any) -> None: ...

    def __post_init__(self) -> None:
        object.__setattr__(self, "tools", snapshot(self.tools))

    @property
    def fixed_key(self) -> Any:
        """The resume key that every execution uses; None without one, or with a computed one."""
        if self.resumable is True:
            return self.name
        return None if self.resumable is False or callable(self.resumable) else self.resumable


@dataclass(frozen=True, eq=False)
class Questionnaire(AnyStep[Output]):
    """Asks a person for the fields of `output`.

    After `expires_after` seconds it takes `on_expiry` for its answer, or fails if that is None.
    """

    _: KW_ONLY
    output: type[Output]
    show: "Text | None" = None
    defaults: "Callable[[Context], Any] | None" = None
    expires_after: float | None = None
    on_expiry: Any = None
