import pytest

from tests.stages.pins.coast import Level


@pytest.fixture
def level(tmp_path, shared_cache):
    return Level(tmp_path, shared_cache)
