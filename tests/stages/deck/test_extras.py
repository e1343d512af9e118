import re

import numpy as np
import pytest
import xarray as xr

from pipeline import BuildError
from pipeline.stages.deck.boxes import make_boxes, no_boxes
from pipeline.stages.level.extras import checked_boxes, checked_openings
from pipeline.stages.level.markers import world_markers

SOUND = {"center": [[0, 0, 0], [1, 1, 1]], "size": [1, 1, 1], "tag": "wall", "material": "#a0B0c0"}
WAY = xr.Dataset(
    {"points": (("joint", "xyz"), np.eye(3)), "landings": (("landing", "end"), np.zeros((0, 2), dtype=int))},
    attrs={"width": 4.0, "street": 2},
)
SPAWN = {"name": "spawn", "at": [0, 0, 0], "yaw": 0}
TOWN = xr.Dataset(attrs={"name": "T", "at": [0, 1], "buildings": [], "places": [], "markers": [SPAWN]})


def test_sound_and_empty_sets_are_accepted():
    assert checked_boxes("mine", make_boxes(**SOUND)).sizes["box"] == 2
    assert checked_boxes("mine", no_boxes()).sizes["box"] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"center": [[0, 0, 0], [1, np.nan, 1]]}, "box 1 has center"),
        ({"size": [1, 0, 1]}, "box 0 has size"),
        ({"rotation": [0, 90, 0, 0]}, "unit quaternion"),
        ({"tag": "ceiling"}, "one of floor, wall, under, roof"),
        ({"part": "lamps"}, "one of deck, town, city"),
        ({"material": "concreet"}, "Did you mean concrete?"),
    ],
)
def test_a_faulty_box_is_refused_with_its_stage_and_what_was_expected(change, message):
    with pytest.raises(BuildError, match=f"Stage mine .*{re.escape(message)}"):
        checked_boxes("mine", make_boxes(**SOUND | change))


def test_a_dataset_that_is_no_box_set_is_refused():
    with pytest.raises(BuildError, match=r"has no size.*make_boxes"):
        checked_boxes("mine", make_boxes(**SOUND).drop_vars("size"))
    with pytest.raises(BuildError, match=r"size is float64 of shape \(2,\)"):
        checked_boxes("mine", make_boxes(**SOUND).assign(size=("box", [1.0, 1.0])))


def test_a_faulty_opening_is_refused():
    with pytest.raises(BuildError, match=r"at of openings\[0\] to be 3 numbers"):
        checked_openings("mine", no_boxes().assign_attrs(openings=[{"at": [1, 2], "width": 2}]))


def test_added_markers_places_and_sections_join_the_document():
    marker = {"name": "well", "at": [1, 2, 3], "yaw": 0.5, "depth": 9}
    place = {"name": "square", "center": [0, 0, 0], "size": [1, 1, 1], "yaw": 0}
    extra = xr.Dataset(attrs={"markers": [marker], "places": [place], "sections": {"quests": [1]}})
    document = world_markers(WAY, TOWN, {"mine": extra}).attrs["markers"]
    assert (document["markers"], document["places"], document["quests"]) == ([SPAWN, marker], [place], [1])
    assert TOWN.attrs["markers"] == [SPAWN]


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({"marker": []}, "no markers, places or sections"),
        ({"markers": SPAWN}, "a list of dicts"),
        ({"markers": [SPAWN]}, "'spawn' is already taken"),
        ({"markers": [{"name": "a", "at": [0, "1", 0], "yaw": 0}]}, "3 numbers"),
        ({"places": [{"center": [0, 0, 0]}]}, "name of places[0]"),
        ({"sections": {"way": 1}}, "already has a section 'way'"),
        ({"sections": []}, "a dict"),
    ],
)
def test_faulty_markers_are_refused_with_their_stage(attrs, message):
    with pytest.raises(BuildError, match=f"Stage mine.*{re.escape(message)}"):
        world_markers(WAY, TOWN, {"mine": xr.Dataset(attrs=attrs)})
