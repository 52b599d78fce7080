import pytest
import pytest_asyncio

from tests.linter.server.editor import editor_in


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def shared_editor(tmp_path_factory):
    async with editor_in(tmp_path_factory.mktemp("first")) as editor:
        yield editor


@pytest.fixture
def editor(shared_editor, tmp_path):
    """An editor on an empty folder. The tests share its server, which takes a second to start."""
    shared_editor.move_to(tmp_path / "my projéct")
    return shared_editor
