from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

from pipeline.stages.city.cells import BUILDING, ROAD
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.fit import Plinth, fit_plinth
from pipeline.stages.places.seeds.city_site import city_site
from pipeline.stages.roads.deck.ends import junctions

PLINTH = Plinth(margin=4, lift=0.3, max_height=20)


def slope(rise=0.1, **attrs):
    """400 m square at 2 m cells, rising toward the east from 10 m."""
    height = np.tile(10 + rise * 2 * np.arange(201, dtype=np.float32), (201, 1))
    return Heightfield(height, 2.0, **attrs)


def site_of(cells):
    plan = xr.Dataset({"cells": (("row", "col"), cells)}, attrs={"tile": 3.0})
    return city_site(slope(), plan, at=(200.0, 100.0), plinth=PLINTH, width=4.0)


def test_the_plinth_stands_just_over_the_highest_ground_under_it():
    assert fit_plinth(slope(), (200, 100), [92, 52], PLINTH) == {
        "center": [200, 100],
        "size": [100, 60],
        "level": 35.3,
        "lowest": 25,
    }


def test_a_terrain_that_keeps_no_ground_has_no_plinth_and_needs_no_reason():
    assert fit_plinth(slope(), None, [92, 52], PLINTH) is None


def test_kept_ground_holds_a_city_up_to_its_size_less_the_margin():
    terrain = slope(0, landmarks={"city_ground": {"center": [200, 200], "size": [108, 108]}})
    assert fit_plinth(terrain, None, [100, 100], PLINTH)["center"] == [200, 200]
    assert "too large for its ground, which holds 100 x 100 m" in fit_plinth(terrain, None, [100, 101], PLINTH)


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
    assert reason in fit_plinth(terrain, at, [92, 52], PLINTH)


def test_one_void_under_the_city_is_enough_to_refuse_it():
    terrain = slope()
    height = terrain.height.copy()
    height[51, 101] = np.nan
    terrain = replace(terrain, height=height)
    assert "void" in fit_plinth(terrain, (200, 100), [92, 52], PLINTH)


def test_a_gate_is_offered_only_in_front_of_an_open_cell():
    cells = np.full((10, 20), BUILDING, np.uint8)
    cells[3, 5:] = ROAD
    site = site_of(cells)
    assert site.attrs["city"]["origin"][::2] == [170, 85]
    assert site["entry"].values.tolist() == [[19, 3]]
    assert site["at"].values.tolist() == [[234, 95.5]]
    assert site["outward"].values.tolist() == [[1, 0]]


def test_a_city_that_is_walled_all_round_stays_a_separate_scene():
    site = site_of(np.pad(np.full((8, 8), ROAD, np.uint8), 1, constant_values=BUILDING))
    assert site.attrs["plinth"] is None
    assert "no cell on its edge is open" in site.attrs["notes"][0]


def test_a_spur_leaves_only_where_the_way_is_level_and_straight_or_from_a_landing_or_its_end():
    x = np.arange(0.0, 101, 10)
    leg = np.c_[x, np.maximum(x, 50) * -0.2, 0 * x]  # level as far as x = 50
    points = np.r_[leg, [[102.5, -20, 0], [102.5, -20, 4.6], [100, -20, 4.6], [90, -22, 4.6]]]
    found = junctions(
        points,
        np.array([[10, 13]]),
        street=14,
        width=4,
        rules=SimpleNamespace(lip=0.08, crest=0.12, ramp_limit=0.34),
        price=1,
    )
    assert sorted(found.index[found.index < 14]) == [1, 1, 2, 2, 3, 3, 4, 4, 11, 12]
    assert found.index.max() == 14
    assert found.at[found.index == 4] == pytest.approx(np.array([[40, -10, -2], [40, -10, 2]]), abs=0.1)
    assert found.at[found.index == 12] == pytest.approx(np.array([[104.5, -20, 4.6]]), abs=0.1)
    assert found.price[found.index == 12] == pytest.approx(2.5 + 10)
