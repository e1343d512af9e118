import pytest

from tests.stages.pins.history import Edit, History, check_local

pytestmark = pytest.mark.slow


def test_each_edit_of_a_history_stays_local_and_the_end_equals_a_clean_build(tmp_path, shared_cache):
    history = History(tmp_path, shared_cache, seed=0)
    for kind in history.luck.sample(History.KINDS, len(History.KINDS)):
        assert any(history.step(kind) for _ in range(4)), history.refused
    history.check_against_a_clean_build()
    assert all(written < total / 2 for kind, written, total in history.rewritten if kind in ("building", "far_place"))


def test_a_change_outside_the_reach_is_caught(level):
    before, after = level.build(), level.build("roads.ore.seed=3")
    with pytest.raises(AssertionError, match="changed the roads"):
        check_local(Edit({}), before, after)
