"""Keeps the engine's tests on loopback, and gives them a Temporal server there."""

import contextlib
import os
import shutil
import socket
import subprocess
import time

import pytest

LOOPBACK = ("127.0.0.1", "::1", "localhost")


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    def guard(owner, name, host_in):
        real = getattr(owner, name)

        def guarded(*arguments, **options):
            if (host := host_in(*arguments, **options)) not in (None, *LOOPBACK):
                pytest.fail(f"a test tried to reach {host}")
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, guarded)

    guard(socket, "getaddrinfo", lambda host, *_, **__: host and os.fsdecode(host))
    for name in ("connect", "connect_ex"):
        guard(socket.socket, name, lambda _, to: to[0] if isinstance(to, tuple) else None)

    # The HTTP clients of child processes get a proxy that takes no connection.
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        settings = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), proxy)
        for name, value in {**settings, "no_proxy": "127.0.0.1,localhost"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        yield


@pytest.fixture(scope="session")
def temporal_address(tmp_path_factory):
    """HOST:PORT of a development server that only this test process uses."""
    with development_server(tmp_path_factory.mktemp("temporal")) as address:
        yield address


@contextlib.contextmanager
def development_server(home, *limits):
    if (program := shutil.which("temporal")) is None:
        give_up = pytest.fail if os.environ.get("WFLINT_REQUIRE_TEMPORAL") else pytest.skip
        give_up("`temporal` is not on PATH; conda-forge has it as temporalio-cli")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    address = f"127.0.0.1:{port}"
    # None of the developer's own Temporal settings, which may name a real cluster.
    settings = {"HOME": str(home), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    start = [program, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port]
    # By default a run that parks or resumes within a second of its start is held up.
    at_once = 'history.workflowIdReuseMinimalInterval="0s"'
    # By default a task may go to a worker that has just stopped, and then waits for its timeout.
    for each in (at_once, "frontend.enableCancelWorkerPollsOnShutdown=true", *limits):
        start += ["--dynamic-config-value", each]
    ask = [program, "operator", "namespace", "describe", "-n", "default", "--address", address]
    log = home / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(start, env=settings, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while subprocess.run(ask, env=settings, capture_output=True, check=False).returncode:
                if server.poll() is not None or time.monotonic() > deadline:
                    pytest.fail(f"the Temporal server did not start:\n{log.read_text()}")
                time.sleep(0.2)
            yield address
        finally:
            server.kill()


@pytest.fixture
def cluster(temporal_address, tmp_path):
    from tests.engine.temporal.cluster import Cluster

    with Cluster(temporal_address, tmp_path / "store") as running:
        yield running
