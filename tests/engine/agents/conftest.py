import pytest

from tests.engine.agents.provider import API_KEY, Provider
from wfengine import Runner, requires_approval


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


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    @requires_approval
    def pay(amount: int) -> str:
        paid.append(amount)
        if amount < 0:
            raise ConnectionError("The bank hung up.")
        return f"Paid {amount}."

    return pay
