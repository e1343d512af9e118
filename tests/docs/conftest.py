import functools
import sys

import pytest

import pipeline


@pytest.fixture
def scratch(tmp_path, monkeypatch, shared_cache):
    """An empty working folder, in which an example's `build` uses the tests' cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(pipeline, "build", functools.partial(pipeline.build, f"cache={shared_cache}"))
    yield tmp_path
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)
