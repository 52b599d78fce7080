import json
import re
import runpy
import subprocess
import threading
from pathlib import Path

from tests.engine.agents.provider import API_KEY, calls
from tests.engine.agents.scripts import files
from tests.engine.cli.support import as_json, wfengine

ROOT = Path(__file__).parents[3]
FINDING = {"file": "maths.py", "line": 1, "severity": "blocker", "message": "Divides by zero."}


def repository(folder):
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    folder.mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    for divisor in (2, 0):
        (folder / "maths.py").write_text(f"half = 1 / {divisor}\n")
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "--no-gpg-sign", "-qm", f"Use {divisor}"], check=True)
    return folder


def test_code_review_from_the_command_line(tmp_path, provider):
    all_four = threading.Barrier(4, timeout=60)

    def answer(request):
        heard = json.dumps(request["input"])
        if request["model"] == "gpt-5-mini":
            all_four.wait()
            return calls("final_result", summary="Seen by a reviewer.", findings=[FINDING])
        if "Merge these reviews" in heard:
            return calls("final_result", summary="One blocker.", findings=[FINDING])
        if "A: The last commit." in heard:
            return calls("final_result_Scope", base="HEAD~1")
        return calls("final_result_Questions", questions=["Which change?"])

    provider.answer = answer
    request = json.dumps({"repo": str(repository(tmp_path / "repo"))})
    target = f"{ROOT}/examples/code_review/flow.py:flow"
    asked = wfengine(tmp_path, "run", target, "--input", request)
    assert asked.returncode == 3 and "q1 (text): Which change?" in asked.stdout, asked
    run_id = re.search(r"wfengine resume (\w+)", asked.stdout)[1]

    run = as_json(tmp_path, "resume", run_id, "--answer", 'scope={"q1": "The last commit."}')
    [sign_off] = run["pending"]
    assert sign_off["text"] == "One blocker.\n[blocker] maths.py:1 Divides by zero."
    _, _, *reviews, synthesis = provider.requests
    assert len({review["instructions"] for review in reviews}) == 4
    for review in reviews:
        [only_message] = review["input"]
        assert "+half = 1 / 0" in only_message["content"]
    lead = json.dumps(synthesis["input"])
    assert "Use 0" in lead and "The last commit." in lead and "+half" not in lead
    assert lead.count("Seen by a reviewer.") == 4

    run = as_json(tmp_path, "resume", run_id, "--answer", 'sign-off={"decision": "approve"}')
    assert run["status"] == "completed" and len(provider.requests) == 7
    assert run["output"]["review"]["findings"] == [FINDING]
    assert run["output"]["sign_off"]["decision"] == "approve"
    stored = files(tmp_path / ".wfengine")
    assert "lead.jsonl" in {path.name for path in stored}
    assert not any(API_KEY.encode() in data for data in stored.values())

    shown = as_json(tmp_path, "show", run_id)
    assert shown["steps"]["scope"]["finished"] == 1
    assert shown["usage"]["steps"]["scope"]["input_tokens"] == 200
    assert "Usage: 7 requests, 700 tokens in, 70 out" in wfengine(tmp_path, "show", run_id).stdout


def test_the_manuals_tests_pass(tmp_path):
    page = (ROOT / "docs/engine/agents.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page.partition("## A local model")[0], re.DOTALL)
    (tmp_path / "manual.py").write_text("\n".join(blocks), encoding="utf-8")
    manual = runpy.run_path(str(tmp_path / "manual.py"))
    manual["test_with_a_stub"](tmp_path)
    manual["test_with_a_scripted_model"](tmp_path)
