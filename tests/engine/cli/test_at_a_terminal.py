import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.engine.cli.support import Person, as_json, target, wfengine
from wfengine import Runner

CTRL_C, CTRL_D = "\x03", "\x04"
CATALOG = Path(__file__).parents[3] / "examples" / "catalog_import"


def only_run(folder):
    (run,) = Runner(folder / ".wfengine").runs()
    return run


def test_the_catalogue_blocks_is_killed_resumes_and_takes_corrections(tmp_path):
    shutil.copy(CATALOG / "products.csv", tmp_path)
    request = '{"source": "products.csv", "target": "products.json"}'
    with Person(tmp_path, "run", f"{CATALOG}/flow.py:flow", "--input", request) as person:
        person.sees("5/5")
        person.sees("Line 4")
        for prompt, typed in [("action", "fix"), ("sku (", ""), ("name (", ""), ("price (", "-1")]:
            person.answers(prompt, typed)
        person.sees("greater than 0")
        person.sees("action (")
        person.process.kill()
        assert person.exit_code() == -signal.SIGKILL
    run = only_run(tmp_path)
    assert run.status == "blocked" and not (tmp_path / "products.json").exists()

    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    with Person(elsewhere, "resume", run.id[:4], "--store", "../.wfengine") as person:
        person.sees("tries#2")
        for correction in (["fix", "", "", "24.00"], ["skip", "", "", ""]):
            for field, typed in zip(["action", "sku", "name", "price"], correction, strict=True):
                person.answers(f"{field} (", typed)
        person.sees("2/2")
        assert person.exit_code() == 0
    assert only_run(tmp_path).output == {"written": 4, "skipped": 1}
    assert json.loads((tmp_path / "products.json").read_text()) == [
        {"sku": "MUG-01", "name": "Stoneware mug", "price": "12.50"},
        {"sku": "TEA-02", "name": "Green tea, loose", "price": "8"},
        {"sku": "POT-03", "name": "Teapot", "price": "24.00"},
        {"sku": "TIN-05", "name": "Crème brûlée tin", "price": "6.75"},
    ]


def test_a_form_has_every_kind_of_field_and_is_asked_again_when_rejected(tmp_path):
    dialogue = [
        ("Who it is for\nname (text): ", ""),
        ("This needs an answer", "Zoë"),
        ("count (whole number): ", "many"),
        ("Type a whole number", "0"),
        ("weight (number) [1.5]: ", ""),
        ("gift (yes/no): ", "Y"),
        ("size (small/large): ", "l"),
        ("note (text, optional): ", ""),
        ("tags #1", "a, b"),
        ("tags #2", ""),
        ("address.city", "Oslo"),
        ("Fill in billing?", ""),
        ("Add stops #1?", "y"),
        ("stops #1.city", "Bergen"),
        ("Add stops #2?", ""),
        ("count: Input should be greater than 0", ""),
        ("[0]: ", "2"),
        *[(shown, "") for shown in ("[1.5]", "[yes]", "[large]", "note (", "Keep tags", "[Oslo]")],
        ("Fill in billing?", ""),
        ("Keep stops", ""),
    ]
    with Person(tmp_path, "run", target("order")) as person:
        for prompt, typed in dialogue:
            person.answers(prompt, typed)
        assert person.exit_code() == 0
    assert only_run(tmp_path).output == {
        "name": "Zoë",
        "count": 2,
        "weight": 1.5,
        "gift": True,
        "size": "large",
        "note": None,
        "tags": ["a, b"],
        "address": {"city": "Oslo"},
        "billing": None,
        "stops": [{"city": "Bergen"}],
    }


@pytest.mark.parametrize("key", [CTRL_C, CTRL_D])
def test_leaving_a_form_keeps_the_run_blocked_and_the_answers_given(tmp_path, key):
    with Person(tmp_path, "run", target("votes")) as person:
        person.answers("ship (", "yes")
        person.answers("remark (", "")
        person.sees("ship (yes/no): ")
        time.sleep(0.5)  # CPython's readline misses a signal between its prompt and its wait.
        person.presses(key)
        assert person.exit_code() == 3
        assert b"\x1b]" not in person.raw and "[bold]x[/nope] :smile:" in person.text
    assert [question.path for question in only_run(tmp_path).pending] == ["-all@1/it's ok?"]


def test_what_a_step_prints_goes_above_the_tree_as_text(tmp_path):
    with Person(tmp_path, "run", target("echo")) as person:
        assert person.exit_code() == 0
        assert b"\x1b]" not in person.raw
        person.sees(r"from print [bold]x[/nope] :smile: \x1b]0;title\x07" + "\n")
        person.sees("from a child\n")
        person.sees("✓ noisy")


def test_an_interrupted_or_cancelled_run_resumes(tmp_path):
    with Person(tmp_path, "run", target("slow")) as person:
        person.sees("waiting for go")
        person.sees("▸ wait")
        person.presses(CTRL_C)
        assert person.exit_code() == 130
        run_id = only_run(tmp_path).id
        person.sees(f"wfengine resume {run_id}")
    with Person(tmp_path, "resume", run_id) as person:
        person.sees("waiting for go")
        assert as_json(tmp_path, "cancel", run_id)["status"] == "cancelled"
        assert person.exit_code() == 4
    (tmp_path / "go").touch()
    assert wfengine(tmp_path, "resume", run_id).stdout == '"went"\n'
    assert (tmp_path / "first.log").read_text() == "ran\n"


def test_a_form_that_someone_else_has_answered_decides_nothing(tmp_path):
    with Person(tmp_path, "run", target("votes")) as person:
        person.answers("ship (", "yes")
        person.sees("remark (")
        run = only_run(tmp_path)
        wfengine(tmp_path, "resume", run.id, f'--answer={run.pending[0].id}={{"ship": false}}')
        person.presses("\n")
        person.sees("Your answer was not applied")
        person.answers("ship (", "yes")
        person.answers("remark (", "")
        assert person.exit_code() == 0
    assert [vote["ship"] for vote in only_run(tmp_path).output] == [False, True]


def test_a_form_does_not_revive_a_run_that_was_cancelled_meanwhile(tmp_path):
    with Person(tmp_path, "run", target("votes")) as person:
        person.answers("ship (", "yes")
        person.sees("remark (")
        wfengine(tmp_path, "cancel", only_run(tmp_path).id)
        person.presses("\n")
        person.sees("withdrawn when the run was cancelled")
        assert person.exit_code() == 4
    assert only_run(tmp_path).status == "cancelled"
