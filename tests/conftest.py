import itertools
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

# Before worldbake is imported: kernels are kept between runs, but not in the user's own cache folder.
os.environ["WORLDBAKE_HOME"] = str(ROOT / ".pytest_cache" / "worldbake")

from pipeline import build  # noqa: E402
from tests.godot import missing  # noqa: E402


@pytest.fixture(scope="session")
def shared():
    """The folder of real terrain and grids, which is not part of the project."""
    if not SHARED.is_dir():
        missing("the reference data in ../shared is not here")
    return SHARED


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """One cache for the whole run, across its worker processes too."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if base.name.startswith("popen-") else base) / "cache"


@pytest.fixture(scope="session")
def bake(tmp_path_factory, shared_cache):
    """`build`, into a fresh folder unless the overrides name one."""
    folder, numbers = tmp_path_factory.mktemp("worlds"), itertools.count()

    def bake(*overrides, **options):
        return build(f"out={folder / str(next(numbers))}", f"cache={shared_cache}", *overrides, **options)

    return bake
