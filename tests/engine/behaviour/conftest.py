import functools

import pytest

from wfengine import Runner


@pytest.fixture
def backend(tmp_path):
    """Gives a new runner on each call, with `Runner`'s options. All of them share their runs."""
    return functools.partial(Runner, tmp_path / "store")
