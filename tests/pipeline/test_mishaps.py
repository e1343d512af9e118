import itertools
import sys

import pytest

if sys.platform == "win32":
    pytest.skip("builds are forked, and stopped by signals", allow_module_level=True)

from tests.pipeline.mishaps import build_in_a_process, play
from tests.pipeline.toy import contents


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_an_incremental_build_equals_a_clean_build_whatever_happened_in_between(seed, tmp_path):
    assert play(seed, tmp_path).total() >= 8


@pytest.mark.slow
@pytest.mark.parametrize(("mishap", "status", "stride"), [("kill", -9, 1), ("ctrl-c", 130, 5), ("full disk", 1, 3)])
def test_a_build_cut_short_at_any_moment_misleads_no_build_that_changes_back(toy, mishap, status, stride):
    toy.build()
    before = contents(toy.out, but=["build.json"])
    statuses = []
    for moment in itertools.count(0, stride):
        changed = [f"seed={moment + 1}", "text_files.parts=3", "targets=[text]"]
        statuses.append(build_in_a_process(toy.folder, changed, mishap, moment))
        assert toy.ran() == set()
        assert contents(toy.out, but=["build.json"]) == before
        if not statuses[-1]:
            break
    assert len(statuses) > 5
    assert set(statuses[:-1]) == {status}
