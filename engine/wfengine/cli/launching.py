"""A runner that writes down how a run was started, so that any later command can resume it."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from wfengine.cli.targets import Target
from wfengine.errors import Refused
from wfengine.runner import Runner
from wfengine.running.runs import Event

if TYPE_CHECKING:
    from wfengine.cli.remote import RemoteRunner


@dataclass(frozen=True)
class Launch:
    target: Target
    folder: str
    """The working directory, on which relative paths in the input and in steps depend."""
    model: str | None
    deps: Target | None = None

    @classmethod
    def of(cls, created: Event) -> "Launch | None":
        """None for a run that was started from Python."""
        match created.data.get("launch"):
            case None:
                return None
            case {"target": target, "folder": folder, "model": model}:
                deps = created.data["launch"].get("deps")
                return cls(Target(**target), folder, model, deps and Target(**deps))
        raise Refused(f"the log of run {created.run_id} is damaged: its launch makes no sense")


class CommandRunner(Runner):
    def __init__(
        self,
        store: Path,
        launch: Launch | None = None,
        on_event: Callable[[Event], object] | None = None,
        deps: Any = None,
    ) -> None:
        super().__init__(store, launch.model if launch else None, deps, on_event)
        if launch:
            self._setup.launch = asdict(launch)

    def whole_id(self, prefix: str) -> str:
        """Unlike `get`, it works for a run whose log is damaged."""
        return self._runs.find(prefix).id

    def history(self, run_id: str) -> Iterator[Event]:
        """The events so far. `get` gives the whole id that it needs, and refuses a damaged log."""
        for entry in self._runs.find(run_id).log().read():
            yield Event.of(run_id, entry, entry["n"])


AnyRunner: TypeAlias = "CommandRunner | RemoteRunner"


class RunnerFactory(Protocol):
    """Makes runners that all keep their runs in one place."""

    def __call__(
        self,
        launch: Launch | None = None,
        on_event: Callable[[Event], object] | None = None,
        deps: Any = None,
    ) -> AnyRunner: ...
