import subprocess
import sys
from pathlib import Path

import pytest

PLUGIN = """
import sys
from pipeline import stage

def later():
    import {library}

@stage(target="probe")
def probe_file():
    return {{"probe.txt": str("scipy.linalg" in sys.modules).encode()}}
"""


@pytest.mark.slow
@pytest.mark.parametrize(("library", "loaded"), [("numba", True), ("scipy.spatial", True), ("json", False)])
def test_scipy_linalg_is_loaded_before_threads_can_deadlock_over_it(tmp_path, library, loaded):
    (tmp_path / "probe.py").write_text(PLUGIN.format(library=library))
    root = str(Path(__file__).parent.parent.parent)
    script = f"import sys; sys.path.append({root!r}); import pipeline; pipeline.build(*sys.argv[1:])"
    for cache in ("a", "b"):  # the first build also imports every stage, to read its declarations
        subprocess.run(
            [sys.executable, "-c", script, "plugins=[probe]", "targets=[probe]", f"cache={cache}"],
            cwd=tmp_path,
            check=True,
        )
    assert (tmp_path / "outputs/world/probe.txt").read_text() == str(loaded)
