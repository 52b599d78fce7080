"""What one `Runner` was given, and what follows from that alone."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wfengine.running.entries import Json, RunEntry
from wfengine.running.listener import Listener
from wfengine.running.replay import creation
from wfengine.running.runs import Event
from wfengine.running.served import Served
from wfengine.running.state import RunState
from wfengine.shape import CommittedWorkflow
from wfengine.store.folders import Folder, Folders
from wfengine.store.index import Index
from wfengine.store.log import Log, now
from wfengine.tasks.sessions import Sessions


@dataclass
class Setup:
    folders: Folders
    sessions: Sessions
    model: Any
    deps: Any
    on_event: Callable[[Event], object] | None
    stubs: Mapping[str, Callable[[Any], Any]]
    launch: Mapping[str, Any] | None = None
    """What the command line needs in order to resume a run that it started."""
    served: Served = field(default_factory=dict)

    @property
    def index(self) -> Index:
        return Index.of(self.folders.root)

    def own_flow(self, flow: CommittedWorkflow, state: RunState) -> CommittedWorkflow:
        """A handler that names the latest version can answer the runs of any that is served."""
        is_committed = isinstance(flow, CommittedWorkflow)
        if is_committed and flow.version != state.version:
            return self.served.get((flow.name, state.version), flow)
        return flow

    def objects_for(self, flow: CommittedWorkflow) -> list[object]:
        """A run's position holds for as long as these are the same."""
        return [flow, self.deps, self.model, *self.stubs, *self.stubs.values()]

    def new_state(self, folder: Folder, flow: CommittedWorkflow, input: Json) -> RunState:
        return RunState({**creation(folder.id, flow, input, self.launch), "at": now()})

    def make_folder(self, folder: Folder, state: RunState) -> None:
        with self.index.adding(folder, state):
            folder.make()

    async def announce(self, run_id: str, entries: Sequence[RunEntry], log: Log) -> None:
        """Gives `on_event` the entries with which the log now ends."""
        if self.on_event:
            with contextlib.closing(Listener(run_id, self.on_event)) as listener:
                listener.tell_all(entries, log.lines)
                await listener.catch_up()
