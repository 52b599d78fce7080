import pytest

from tests.engine.refund_service.service import Service


@pytest.fixture(params=["local", "temporal"])
def service(request, tmp_path):
    """Not started yet."""
    pytest.importorskip("fastapi")
    address = request.getfixturevalue("temporal_address") if request.param == "temporal" else None
    yield (service := Service(tmp_path, address))
    service.kill()
