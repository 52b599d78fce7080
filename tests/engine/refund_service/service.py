"""The example as real uvicorn processes, and a client for it."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"
PATIENCE_SECONDS = 90


def eventually(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.05)
    return result


class Service:
    def __init__(self, folder, temporal=None):
        self.folder, self.log, self.process = folder, folder / "uvicorn.log", None
        self.prefix = uuid.uuid4().hex[:8]  # Tests share a namespace on Temporal.
        self.retries = 0
        self._settings = {"REFUNDS_DATA": str(folder), "REFUNDS_TEMPORAL": temporal or ""}
        self._settings["TEMPORAL_TASK_QUEUE"] = self.prefix
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]

    def start(self, workers=1, **settings):
        command = [sys.executable, "-m", "uvicorn", "--app-dir", EXAMPLES, "refund_service.app:app"]
        command += ["--host=127.0.0.1", f"--port={self.port}", f"--workers={workers}"]
        command += ["--no-access-log", "--timeout-worker-healthcheck=60"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                env={**os.environ, **self._settings, **settings},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            return self.log.read_text().count("Application startup complete") == workers

        eventually(is_up)
        return self

    def kill(self):
        if self.process and self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def workers_started(self):
        """The process id of each, in order, and how many have begun to serve."""
        log = self.log.read_text()
        pids = re.findall(r"Started server process \[(\d+)\]", log)
        return list(map(int, pids)), log.count("Application startup complete")

    @contextlib.contextmanager
    def response(self, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        with contextlib.closing(connection):
            sent = None if body is None else json.dumps(body)
            headers["content-type"] = "application/json"
            connection.request("POST" if sent else "GET", path, sent, headers)
            yield connection.getresponse()

    def call(self, path, body=None):
        """The status and the reply. Like a real client, it tries again when it gets no answer."""

        def attempt():
            with (
                contextlib.suppress(ConnectionError, http.client.HTTPException),
                self.response(path, body) as response,
            ):
                content = response.read()
                assert response.status != 500, self.log.read_text()
                if response.status != 503 and content:
                    return response.status, json.loads(content)
            self.retries += 1
            return None

        return eventually(attempt)

    def refund(self, name, **fields):
        return {"id": f"{self.prefix}-{name}", "customer": "Ada", "cents": 1250, **fields}

    def inbox(self):
        return [each for each in self.call("/inbox")[1] if each["run_id"].startswith(self.prefix)]

    def ask(self, name, **fields):
        """Posts a refund, and gives its question once it is in the inbox."""
        status, run = self.call("/refunds", self.refund(name, **fields))
        assert status == 202, run
        return eventually(lambda: [q for q in self.inbox() if q["run_id"] == run["id"]])[0]

    def answer(self, question, **decision):
        return self.call(f"/refunds/{question['run_id']}/answers/{question['id']}", decision)

    def events(self, run_id, after=0):
        """Each as it comes, with its id as `n`."""
        with self.response(f"/refunds/{run_id}/events", **{"last-event-id": after}) as response:
            assert response.headers.get_content_type() == "text/event-stream"
            fields = {}
            for line in response:
                name, _, value = line.decode().strip().partition(": ")
                fields[name] = value
                if not line.strip():
                    if "id" in fields:
                        yield {"n": int(fields["id"]), **json.loads(fields["data"])}
                    fields = {}

    def paid_cents(self, run_id):
        """Once the run has ended."""

        def ended():
            run = self.call(f"/refunds/{run_id}")[1]
            return run["status"] not in ("in_progress", "blocked") and run

        run = eventually(ended)
        assert run["status"] == "completed", run
        return run["output"]["paid_cents"]

    def payments(self):
        """The refund, the cents and the number of requests, for each key."""
        with contextlib.closing(sqlite3.connect(self.folder / "payments.db", timeout=30)) as ledger:
            return ledger.execute("SELECT refund, cents, requests FROM payments").fetchall()
