"""An edit changes only what it touches."""

import numpy as np
import pytest
import shapely

from pipeline.stages.roads.network.keys import RoadKeys
from tests.stages.roads.network.making import hills, laid

PLACES = {"west": (100, 500), "east": (900, 500), "mine": (450, 150), "cove": (850, 900)}
ROADS = {"main": ("west", "east"), "coast": ("east", "cove"), "ore": ("mine", "main", "track")}


def changed(before, after):
    return {name for name, link in before.links.items() if not np.array_equal(link.route, after.links[name].route)}


@pytest.fixture(scope="module", params=range(2))
def level(request):
    terrain = hills(request.param)
    return terrain, laid(terrain, PLACES, ROADS)


@pytest.mark.parametrize(("place", "road"), [("mine", "ore"), ("cove", "coast")])
def test_moving_a_place_changes_only_its_road(level, place, road):
    terrain, before = level
    assert changed(before, laid(terrain, PLACES | {place: np.add(PLACES[place], (-40, 30))}, ROADS)) == {road}


def test_a_new_place_changes_no_road(level):
    terrain, before = level
    assert changed(before, laid(terrain, PLACES | {"farm": (200, 850)}, ROADS)) == set()


def test_a_seed_changes_only_its_road(level):
    terrain, before = level
    assert changed(before, laid(terrain, PLACES, ROADS | {"ore": RoadKeys("mine", "main", "track", seed=5)})) == {"ore"}


def test_a_keep_out_area_changes_only_the_road_that_crossed_it(level):
    terrain, before = level
    across = before.line("coast").interpolate(0.6, normalized=True).buffer(40)
    main = before.line("main")
    beside = shapely.Point(250, 800).buffer(main.distance(shapely.Point(250, 800)) - 3.5)
    assert changed(before, laid(terrain, PLACES, ROADS, [across, beside])) == {"coast"}


@pytest.mark.parametrize("seed", range(3))
def test_moving_a_via_point_leaves_the_road_beyond_its_neighbours(seed):
    terrain, ends = hills(seed), {name: PLACES[name] for name in ("west", "east")}
    first, last = (280, 350), (720, 640)
    routes = [
        laid(terrain, ends, {"main": ("west", "east", "road", [first, at, last])}).route("main")
        for at in ((500, 500), (470, 660))
    ]
    heads, tails = zip(
        *(np.split(each.points, each.piece_at(each.station_of([first, last])))[::2] for each in routes), strict=True
    )
    assert np.array_equal(*heads) and np.array_equal(*tails)
    assert len(heads[0]) > 100 and len(tails[0]) > 100
