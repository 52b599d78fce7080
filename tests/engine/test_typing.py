import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import pytest

from wfengine import AgentStep, Step
from wfengine.shape import steps

PROGRAM = Path(__file__).with_name("typed_program.py")


def test_mypy_infers_results_and_rejects_exactly_the_mistakes(tmp_path):
    # Outside the checkout, mypy sees the package as a user does: installed, through py.typed.
    source = PROGRAM.read_text(encoding="utf-8")
    (tmp_path / "program.py").write_text(source, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    mypy = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    rejected = {int(line) for line in re.findall(r"program\.py:(\d+): error", mypy.stdout)}
    marked = {n for n, line in enumerate(source.splitlines(), 1) if line.endswith("# rejected")}
    assert rejected == marked, mypy.stdout + mypy.stderr


@pytest.mark.parametrize(
    ("kind", "options"), [(Step, steps._StepOptions), (AgentStep, steps._AgentOptions)]
)
def test_type_checkers_know_the_same_keywords_as_the_constructor(kind, options):
    keywords = {field.name for field in dataclasses.fields(kind) if field.init and field.kw_only}
    assert keywords - {"output"} == set(options.__annotations__)
