from typing import NamedTuple

import pytest

from wflint.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def wflint(capsys):
    """The command line, run in this process."""
    return lambda *arguments: Outcome(main(arguments), *capsys.readouterr())


@pytest.fixture
def check(wflint):
    return lambda *arguments: wflint("check", "--format=concise", *arguments)
