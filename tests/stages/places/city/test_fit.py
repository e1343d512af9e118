from types import SimpleNamespace

import numpy as np
import pytest

from pipeline import BuildError
from pipeline.stages.city.cells import BUILDING, ROAD
from pipeline.stages.city.results import CityPlan
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Rectangle
from pipeline.stages.places.city.fit import Block, Plinth, fit_plinth
from pipeline.stages.places.seeds.city_site import CitySite, city_site
from pipeline.stages.roads.deck.ends import deck_ends, far_ends

PLINTH = Plinth(margin=4, lift=0.3, max_height=20)
OPEN = np.full((10, 10), ROAD, np.uint8)


def slope(rise=0.1, **attrs):
    """400 m square at 2 m cells, rising toward the east from 10 m."""
    height = np.tile(10 + rise * 2 * np.arange(201, dtype=np.float32), (201, 1))
    return Heightfield(height, 2.0, **attrs)


def site_of(cells, terrain=None, at=(200.0, 100.0)):
    plan = CityPlan(cells, 3.0)
    return city_site(terrain or slope(), plan, at=at, plinth=PLINTH, width=4.0)


def keeping(side):
    kept = SimpleNamespace(city_ground=Rectangle((200, 200), (side, side)))
    return slope(0, landmarks=kept)


def test_the_plinth_stands_just_over_the_highest_ground_under_it():
    assert fit_plinth(slope(), (200, 100), [92, 52], PLINTH) == Block(Rectangle((200, 100), (100, 60), level=35.3), 25)


def test_a_terrain_that_keeps_no_ground_has_no_plinth_and_needs_no_reason():
    assert site_of(OPEN, at=None) == CitySite()


def test_kept_ground_holds_a_city_up_to_its_size_less_the_margin():
    assert site_of(OPEN, keeping(38), None).plinth.top.center == (200, 200)
    assert "too large for its ground, which holds 29 x 29 m" in site_of(OPEN, keeping(37), None).notes[0]


@pytest.mark.parametrize(
    ("terrain", "at", "reason"),
    [
        (slope(), (49, 100), "off the map"),
        (slope(), (200, 1e300), "off the map"),
        (slope(sea_level=26.0), (200, 100), "water"),
        (slope(0.3), (200, 100), "30 m high, over plinth.max_height"),
    ],
)
def test_a_city_that_does_not_fit_is_told_why(terrain, at, reason):
    with pytest.raises(BuildError, match=rf"city\.at=.*{reason}"):
        fit_plinth(terrain, at, [92, 52], PLINTH)


def test_one_void_under_the_city_is_enough_to_refuse_it():
    height = slope().height.copy()
    height[51, 101] = np.nan
    with pytest.raises(BuildError, match="void"):
        fit_plinth(Heightfield(height, 2.0), (200, 100), [92, 52], PLINTH)


def test_a_gate_is_offered_only_in_front_of_an_open_cell():
    cells = np.full((10, 20), BUILDING, np.uint8)
    cells[3, 5:] = ROAD
    site = site_of(cells)
    (gate,) = site.gates
    assert site.frame.origin[::2] == (170, 85)
    assert site.frame.cell_of(gate.lead[-1]) == [19, 3]
    assert (gate.lead[0, ::2].tolist(), gate.outward) == ([234, 95.5], (1, 0))


def test_a_city_that_is_walled_all_round_is_refused_if_placed_and_else_stays_a_separate_scene():
    walled = np.pad(OPEN, 1, constant_values=BUILDING)
    with pytest.raises(BuildError, match="No cell on the city's edge is open"):
        site_of(walled)
    site = site_of(walled, keeping(100), None)
    assert site.plinth is None
    assert "No cell on the city's edge is open" in site.notes[0]


def test_a_spur_leaves_only_where_the_way_is_level_and_straight_or_from_a_landing_or_its_end():
    x = np.arange(0.0, 101, 10)
    leg = np.c_[x, np.maximum(x, 50) * -0.2, 0 * x]  # level as far as x = 50
    points = np.r_[leg, [[102.5, -20, 0], [102.5, -20, 4.6], [100, -20, 4.6], [90, -22, 4.6]]]
    rules = SimpleNamespace(lip=0.08, crest=0.12, ramp_limit=0.34)
    found = deck_ends(points, np.array([[10, 13]]), 4, rules, np.arange(15.0)) + far_ends(points, rules, 0)
    assert sorted(found.index[found.index < 14]) == [1, 1, 2, 2, 3, 3, 4, 4, 11, 12]
    assert found.index.max() == 14
    assert found.at[found.index == 4] == pytest.approx(np.array([[40, -10, -2], [40, -10, 2]]), abs=0.1)
    assert found.at[found.index == 12] == pytest.approx(np.array([[104.5, -20, 4.6]]), abs=0.1)
    assert found.price[found.index == 12] == 12
    assert found.approaches[found.index == 12][0].tolist() == [[100, -20, 4.6]]
