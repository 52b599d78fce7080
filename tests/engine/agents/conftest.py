import pytest

from tests.engine.agents.provider import API_KEY, Provider
from wfengine import Runner


@pytest.fixture(autouse=True)
def provider(monkeypatch):
    """Every test has one, so that none can reach a real provider."""
    with Provider() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", API_KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def runner(store):
    return Runner(store)
