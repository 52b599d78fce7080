import re
import shutil

import pytest

from tests.linter.support import ROOT, codes, run_module


@pytest.mark.parametrize("name", ["catalog_import", "code_review", "incident_triage"])
def test_the_projects_are_clean(project, check, name):
    shutil.copytree(ROOT / "examples" / name, project / name)
    assert check() == (0, "", "")


@pytest.mark.parametrize(
    ("name", "old", "new", "code", "place"),
    [
        ("steps.py", "optional=True,", "optional=True, asks=True,", "AWF101", "flow.py:14:6"),
        ("settings.py", '"lead"', '"team/lead"', "AWF201", "steps.py"),
    ],
)
def test_a_fault_reads_the_same_everywhere(project, check, name, old, new, code, place):
    package = shutil.copytree(ROOT / "examples/code_review", project / "code_review")
    (package / name).write_text((package / name).read_text().replace(old, new))

    out = check().out
    assert set(codes(out)) == {code}
    assert out.startswith(f"code_review/{place}:")
    assert run_module("flake8", "--isolated", "--select=AWF", "code_review").stdout == out
    refusal = run_module("code_review.flow").stderr
    assert all(line.split(" ", 2)[2] in refusal for line in out.splitlines())


def test_the_readme_shows_the_real_output(wflint, monkeypatch):
    monkeypatch.chdir(ROOT)
    readme, example = (ROOT / "README.md").read_text("utf-8"), "examples/swallowed_pause.py"
    code, output = re.findall(r"```(?:python|text)\n(.*?)```", readme, re.DOTALL)
    assert (code, output) == ((ROOT / example).read_text("utf-8"), wflint("check", example).out)
