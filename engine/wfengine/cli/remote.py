"""The command's way to Temporal. Imported only for `--temporal`."""

import asyncio
import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from wfengine.cli.launching import Launch
from wfengine.cli.terminal import Terminal, plain
from wfengine.cli.working import serve_until_stopped
from wfengine.errors import Refused
from wfengine.running.runs import Event, Run
from wfengine.running.served import GRACE_SECONDS
from wfengine.shape import CommittedWorkflow, quoted
from wfengine.temporal import TemporalRunner, wire
from wfengine.temporal.lookup import find_run
from wfengine.temporal.requests import refusing, wait_for
from wfengine.temporal.worker import DEFAULT_MAX_STEPS

_CONNECT_SECONDS = 10
_MAX_TRIES = 20
_LOOK_FOR_WORKERS_SECONDS = 2
# A live worker polls anew within a minute, but Temporal lists a dead one for five.
_LONGEST_POLL_SECONDS = 75


@dataclass
class Remote:
    """A task queue on a Temporal server, and the folder that its workers share."""

    client: Client
    task_queue: str
    store: Path
    terminal: Terminal
    has_missed_workers: bool = False

    @classmethod
    def connect(cls, address: str, store: Path, terminal: Terminal, *, is_quiet: bool) -> "Remote":
        """If quiet, the SDK does not warn of each retry of a request that ends in a refusal."""
        runtime = Runtime(telemetry=TelemetryConfig(logging=None)) if is_quiet else None
        task_queue = os.environ.get("TEMPORAL_TASK_QUEUE") or wire.DEFAULT_TASK_QUEUE
        return cls(asyncio.run(_connect(address, runtime)), task_queue, store, terminal)

    def runner(
        self,
        launch: Launch | None = None,
        on_event: Callable[[Event], object] | None = None,
        deps: Any = None,
    ) -> "RemoteRunner":
        return RemoteRunner(self, launch, on_event, deps)

    async def serve(
        self,
        flows: Sequence[CommittedWorkflow],
        model: str | None,
        max_steps: int | None,
        deps: Any = None,
        grace: float = GRACE_SECONDS,
    ) -> None:
        runner = TemporalRunner(
            self.client, task_queue=self.task_queue, store=self.store, model=model, deps=deps
        )
        serving = runner.serving(
            *flows, max_runs=max_steps or DEFAULT_MAX_STEPS, max_tries=_MAX_TRIES, grace=grace
        )
        place = self._place(self.task_queue)
        await serve_until_stopped(serving, flows, place, grace, self.terminal)

    @contextlib.contextmanager
    def looking_for_workers(self, queue: str) -> Iterator[None]:
        """Says once if there are none, since the wait would look like a hang."""
        looking = asyncio.ensure_future(self._look_for_workers(queue))
        try:
            yield
        finally:
            looking.cancel()

    async def _look_for_workers(self, queue: str) -> None:
        while not self.has_missed_workers:
            await asyncio.sleep(_LOOK_FOR_WORKERS_SECONDS)
            with contextlib.suppress(RPCError):  # If it matters, the run itself will report it.
                if not await self._is_polled(queue):
                    self.has_missed_workers = True
                    self._say(f"No worker polls {self._place(queue)}. Waiting for one.")

    async def _is_polled(self, queue: str) -> bool:
        request = DescribeTaskQueueRequest(
            namespace=self.client.namespace,
            task_queue=TaskQueue(name=queue),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
        )
        pollers = (await self.client.workflow_service.describe_task_queue(request)).pollers
        lately = time.time() - _LONGEST_POLL_SECONDS
        return any(poller.last_access_time.seconds > lately for poller in pollers)

    def _place(self, queue: str) -> str:
        return f"task queue {quoted(queue)} in namespace {quoted(self.client.namespace)}"

    def _say(self, message: str) -> None:
        self.terminal.messages.print(plain(message))


class RemoteRunner(TemporalRunner):
    """Is to `TemporalRunner` what `CommandRunner` is to `Runner`."""

    def __init__(
        self,
        remote: Remote,
        launch: Launch | None,
        on_event: Callable[[Event], object] | None,
        deps: Any,
    ) -> None:
        super().__init__(
            remote.client,
            task_queue=remote.task_queue,
            store=remote.store,
            deps=deps,
            on_event=on_event,
        )
        self._remote = remote
        if launch:
            self._launch = asdict(launch)

    async def run(self, flow: CommittedWorkflow, input: Any = None) -> Run:
        with self._remote.looking_for_workers(wire.queue_for(self._task_queue, flow)):
            return await super().run(flow, input)

    async def resume(
        self,
        flow: CommittedWorkflow,
        run_id: str,
        answers: Mapping[str, Any] | None = None,
        *,
        by: str | None = None,
    ) -> Run:
        with refusing():  # A run stays on the queue that it started on.
            queue = (await find_run(self._client, run_id)).task_queue
        with self._remote.looking_for_workers(queue):
            return await super().resume(flow, run_id, answers, by=by)

    def whole_id(self, prefix: str) -> str:
        return self.get(prefix).id

    def history(self, run_id: str) -> Iterator[Event]:
        log = wait_for(find_run(self._remote.client, run_id)).log
        return (Event.of(run_id, entry, n) for n, entry in enumerate(log, 1))


async def _connect(address: str, runtime: Runtime | None) -> Client:
    try:
        settings = ClientConfig.load_client_connect_config()
    except (RuntimeError, OSError) as error:
        raise Refused(f"Temporal's settings cannot be read: {_cause(error)}") from None
    settings["target_host"] = address
    try:
        connecting = Client.connect(**settings, runtime=runtime)
        client = await asyncio.wait_for(connecting, _CONNECT_SECONDS)
    except (RuntimeError, ValueError, TimeoutError) as error:
        cause = _cause(error) or f"no answer in {_CONNECT_SECONDS} seconds"
        raise Refused(f"Temporal cannot be reached at {address}: {cause}") from None
    try:
        request = DescribeNamespaceRequest(namespace=client.namespace)
        await client.workflow_service.describe_namespace(request)
    except RPCError as error:
        if error.status != RPCStatusCode.PERMISSION_DENIED:  # A key may be allowed runs alone.
            raise Refused(f"Temporal at {address} cannot be used: {_cause(error)}") from None
    return client


def _cause(error: Exception) -> str:
    """The SDK's message without its Rust wrapping, or the lines that quote a file with a key."""
    first_line = str(error).partition("\n")[0]
    if "InvalidContentType" in first_line:
        return "it does not speak TLS, which the settings ask for (an API key turns it on)"
    innermost: list[str] = re.findall(r'(?:message|error): "([^"]+)"', first_line)
    return innermost[-1] if innermost else first_line
