import functools

import pytest

from wfengine import Runner


@pytest.fixture
def local(tmp_path):
    return functools.partial(Runner, tmp_path / "store")


@pytest.fixture(params=["local", "temporal"])
def backend(request):
    """Gives a new runner on each call, with `Runner`'s options. All of them share their runs."""
    if request.param == "local":
        return request.getfixturevalue("local")
    return request.getfixturevalue("cluster").backend
