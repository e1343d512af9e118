import math

import numpy as np
import pytest
import shapely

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


def test_a_keep_out_area_changes_a_village_only_if_it_lies_on_it(level):
    def area(point):
        return f"route.keep_out=[{{center:[{point.x},{point.y}],radius:6}}]"

    before = level.build()
    taken = shapely.union_all([before.line(name) for name in before.links])
    gates = shapely.MultiPoint([gate.lead[0, ::2] for gate in before.footings["ham"].gates])
    rim = shapely.points(shapely.get_coordinates(before.outline("ham").buffer(9).exterior))
    after = level.build(area(rim[np.minimum(shapely.distance(rim, taken), shapely.distance(rim, gates)).argmax()]))
    assert after.markers == before.markers and "place[port]" not in after.ran

    house = max(before.buildings("ham").values(), key=lambda each: math.dist(each["at"], before.footings["ham"].at))
    on_it = shapely.Point(house["at"][::2])
    footprints = [shapely.Polygon(each["footprint"]) for each in level.build(area(on_it)).buildings("ham").values()]
    assert len(footprints) == 5 and not shapely.dwithin(footprints, on_it, 5).any()
