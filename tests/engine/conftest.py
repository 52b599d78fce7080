"""Keeps the engine's tests on loopback."""

import os
import socket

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
