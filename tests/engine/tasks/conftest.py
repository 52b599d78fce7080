import pytest

from tests.engine.tasks.support import Bank
from wfengine import Runner


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


@pytest.fixture
def bank():
    return Bank()


@pytest.fixture(params=["approval", "plan", "dry_run"])
def kind(request):
    return request.param


@pytest.fixture
def code(kind):
    return "unexpected.suspended" if kind == "approval" else "unexpected.needs_review"
