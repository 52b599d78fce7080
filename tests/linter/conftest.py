from typing import NamedTuple

import pytest

from wflint.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def cache_of_the_tests(tmp_path_factory):
    """No test reads or writes the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WFLINT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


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
