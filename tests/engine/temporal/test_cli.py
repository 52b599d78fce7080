"""The command with `--temporal`: real workers and clients, each a process of its own."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections import Counter
from pathlib import Path

import pytest

from tests.engine.cli.support import COMMAND, FLOWS, PATIENCE, Person, as_json, wfengine
from tests.engine.conftest import development_server

pytestmark = pytest.mark.slow

SMALL = FLOWS.with_name("remote_flows.py")
WATCHED = FLOWS.with_name("watched")
GREETING = f"{SMALL}:greeting"
PRODUCTS = Path(__file__).parents[3] / "examples/catalog_import/products.csv"


@pytest.fixture(autouse=True)
def own_settings(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("TEMPORAL_")]:
        monkeypatch.delenv(name)
    (tmp_path / "temporal.toml").touch()
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "temporal.toml"))
    monkeypatch.setenv("TEMPORAL_TASK_QUEUE", uuid.uuid4().hex)


@pytest.fixture
def remote(temporal_address):
    return ("--temporal", temporal_address)


@pytest.fixture
def closed_address():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture
def start(tmp_path, remote):
    started = []

    def start(*arguments, remote=remote):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*COMMAND, *arguments, *remote]
        started.append(subprocess.Popen(command, cwd=tmp_path, encoding="utf-8", **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def attempts(folder):
    """The process, the time and the path of each."""
    log = folder / "attempts.log"
    lines = log.read_text().splitlines() if log.exists() else []
    return [(int(pid), float(at), path) for pid, at, path in map(str.split, lines)]


def holder(folder, path, client):
    deadline = time.monotonic() + PATIENCE
    while (folder / "hold").exists():
        assert client.poll() is None, client.communicate()
        assert time.monotonic() < deadline, f"no worker came to {path}"
        time.sleep(0.05)
    return next(pid for pid, _, attempted in attempts(folder) if attempted == path)


def show_when(is_ready, folder, run_id, remote):
    deadline = time.monotonic() + PATIENCE
    while not is_ready(run := as_json(folder, "show", run_id, *remote)):
        assert time.monotonic() < deadline, run


def answering(run, answers):
    pairs = zip(run["pending"], answers, strict=True)
    return ["resume", run["id"], *(f"--answer={q['path']}={json.dumps(a)}" for q, a in pairs)]


def refusal(folder, *arguments):
    result = wfengine(folder, *arguments)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("name", "input", "held", "finished_before", "answers"),
    [
        (
            "catalog",
            {"source": str(PRODUCTS), "target": "products.json"},
            "checked@2/row/validate",
            20,
            [{"action": "fix", "price": "24.00"}, {"action": "skip"}],
        ),
        ("planning", None, "plan", 1, [{"q1": "The attic."}]),
    ],
    ids=["catalog import", "asking agent"],
)
def test_a_run_outlives_one_of_two_workers(
    tmp_path, start, remote, record_property, name, input, held, finished_before, answers
):
    target = f"{WATCHED / name}.py:flow"
    workers = [start("worker", target) for _ in range(2)]
    for worker in workers:
        assert "Serving" in worker.stderr.readline()
    (tmp_path / "hold").write_text(held)
    running = ["run", target, "--input", json.dumps(input)]
    client = start(*running, "--json")
    victim = {worker.pid: worker for worker in workers}[holder(tmp_path, held, client)]
    # All else is recorded before the kill, so the held step alone has a reason to run again.
    run_id = client.stderr.readline().split()[1]
    show_when(
        lambda run: sum(step["finished"] for step in run["steps"].values()) == finished_before,
        tmp_path,
        run_id,
        remote,
    )
    victim.kill()
    killed_at = time.time()

    (local := tmp_path / "local").mkdir()
    blocked_locally = as_json(local, *running)
    expected = as_json(local, *answering(blocked_locally, answers))
    blocked = json.loads(client.communicate(timeout=PATIENCE)[0])
    of_one_asking = dict.fromkeys(("id", "run_id", "asked_at"))
    assert [each | of_one_asking for each in blocked["pending"]] == [
        each | of_one_asking for each in blocked_locally["pending"]
    ]
    completed = as_json(tmp_path, *answering(blocked, answers), *remote)

    assert completed["status"] == expected["status"] == "completed"
    assert completed["output"] == expected["output"]
    if input:
        assert (tmp_path / input["target"]).read_text() == (local / input["target"]).read_text()
    here, there = (Counter(path for *_, path in attempts(each)) for each in (tmp_path, local))
    assert here == there + Counter([held])
    moved_at = min(at for pid, at, path in attempts(tmp_path) if path == held and pid != victim.pid)
    record_property("seconds to move", round(moved_at - killed_at, 1))


def test_a_run_is_started_listed_shown_cancelled_answered_and_deleted(tmp_path, start, remote):
    client = start("run", GREETING)
    run_id = client.stderr.readline().split()[1]
    assert "No worker polls" in client.stderr.readline()
    client.terminate()
    printed, said = client.communicate(timeout=PATIENCE)
    assert client.returncode == 130
    assert "The run goes on in Temporal" in said
    assert shlex.join(["wfengine", "show", run_id, *remote]) in printed

    worker = start("worker", GREETING, "--max-steps", "1")
    show_when(lambda run: run["status"] == "blocked", tmp_path, run_id, remote)
    shown = wfengine(tmp_path, "show", run_id, *remote).stdout
    assert "open  1 finished" in shown
    assert shlex.join(["wfengine", "resume", run_id, *remote]) in shown
    assert run_id in [run["id"] for run in as_json(tmp_path, "list", *remote)]
    assert as_json(tmp_path, "cancel", run_id[:8], *remote)["status"] == "cancelled"

    with Person(tmp_path, "resume", run_id, *remote) as person:
        person.answers("name (text): ", "Ada")
        person.sees("✓ greet")
        person.sees('"Hello, Ada"')
        assert person.exit_code() == 0

    assert as_json(tmp_path, "delete", run_id, *remote) == {"id": run_id, "deleted": True}
    worker.send_signal(signal.SIGINT)
    assert "Stopping" in worker.communicate(timeout=PATIENCE)[1]
    assert worker.returncode == 0


def test_a_server_lost_during_the_wait_is_told_in_a_line_that_names_the_run(tmp_path, start):
    with development_server(tmp_path) as address:
        client = start("run", GREETING, remote=("--temporal", address))
        run_id = client.stderr.readline().split()[1]
        assert "No worker polls" in client.stderr.readline()
    printed, said = client.communicate(timeout=PATIENCE)
    assert (client.returncode, printed, said.count("\n")) == (2, "", 1)
    assert f"run {run_id} is with Temporal and may go on" in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["worker", GREETING, f"{SMALL}:namesake"], 'two workflows are named "greeting"'),
        (["worker", f"{SMALL}:modelless"], 'step "agent"'),
        (["run", GREETING, "--model", "test"], "give --model to `wfengine worker`"),
        (["list"], "cannot be reached at 127.0.0.1"),
    ],
)
def test_what_cannot_work_is_refused_in_a_line(tmp_path, closed_address, arguments, words):
    pytest.importorskip("temporalio")
    assert words in refusal(tmp_path, *arguments, "--temporal", closed_address)


def test_the_namespace_comes_from_temporals_settings(tmp_path, remote):
    (tmp_path / "temporal.toml").write_text('[profile.default]\nnamespace = "elsewhere"\n')
    assert "elsewhere is not found" in refusal(tmp_path, "worker", GREETING, *remote)


def test_a_key_turns_tls_on_and_is_not_shown(tmp_path, remote, monkeypatch):
    monkeypatch.setenv("TEMPORAL_API_KEY", "made-up-secret")
    said = refusal(tmp_path, "list", *remote)
    assert "does not speak TLS" in said
    assert "secret" not in said


def test_faulty_settings_are_refused_without_showing_the_key(tmp_path, closed_address):
    pytest.importorskip("temporalio")
    (tmp_path / "temporal.toml").write_text("[profile.default]\napi_key = unquoted-secret\n")
    said = refusal(tmp_path, "list", "--temporal", closed_address)
    assert "settings cannot be read" in said
    assert "secret" not in said


def test_only_the_flag_needs_the_extra(tmp_path, closed_address):
    def without_sdk(*arguments):
        program = (
            "import sys; sys.modules['temporalio'] = None;"
            " from wfengine.cli import main; sys.exit(main())"
        )
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    assert without_sdk("run", f"{SMALL}:namesake").returncode == 0
    refused = without_sdk("list", "--temporal", closed_address)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "wflint[temporal]" in refused.stderr


def test_a_worker_has_deps_and_the_inbox_and_the_record_are_read(tmp_path, start, remote):
    (tmp_path / "shop.py").write_text(
        "from wfengine import Questionnaire, Step, Workflow\n"
        "name = 'The Shop'\n"
        "flow = Workflow('shop', version='2')\n"
        "flow.then(Questionnaire('ask', output=dict, show='Open?'))\n"
        "flow = flow.then(Step('sign', lambda ctx: ctx.deps)).commit()\n"
    )
    start("worker", "shop.py:flow", "--deps", "shop:name")
    run = as_json(tmp_path, "run", "shop.py:flow", *remote)
    [question] = run["pending"]
    assert question["id"] in wfengine(tmp_path, "questions", *remote).stdout
    answer = f"--answer={question['id']}={{}}"
    assert as_json(tmp_path, "resume", run["id"], answer, *remote)["output"] == "The Shop"
    assert "Open?" in wfengine(tmp_path, "events", run["id"], *remote).stdout
