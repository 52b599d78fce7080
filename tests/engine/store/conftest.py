import pytest

from wfengine import Runner


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def runner(store):
    return Runner(store)
