import re

import numpy as np
import pytest
import xarray as xr

from pipeline import BuildError
from pipeline.stages.deck.boxes import make_boxes, no_boxes
from pipeline.stages.export.json_files import markers_document
from pipeline.stages.level.extras import checked_openings, extra_boxes_of
from pipeline.stages.level.scene import scene
from pipeline.stages.model.scene import Marker, Part, Scene
from pipeline.store.codec import to_dataset

SOUND = {"center": [[0, 0, 0], [1, 1, 1]], "size": [1, 1, 1], "tag": "wall", "material": "#a0B0c0"}
SPAWN = {"name": "spawn", "at": [0, 0, 0], "yaw": 0}
TOWN = to_dataset(Scene((Part("Town", "town", markers=(Marker(**SPAWN),), sections={"way": {}}),)))


def document_with(extra):
    return markers_document(scene({"town": TOWN}, {}, {"mine": extra}, places=None))


def test_sound_and_empty_sets_are_accepted():
    assert extra_boxes_of("mine", make_boxes(**SOUND)).sizes["box"] == 2
    assert extra_boxes_of("mine", no_boxes()).sizes["box"] == 0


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
        extra_boxes_of("mine", make_boxes(**SOUND | change))


def test_a_dataset_that_is_no_box_set_is_refused():
    with pytest.raises(BuildError, match=r"has no size.*make_boxes"):
        extra_boxes_of("mine", make_boxes(**SOUND).drop_vars("size"))
    with pytest.raises(BuildError, match=r"size is float64 of shape \(2,\)"):
        extra_boxes_of("mine", make_boxes(**SOUND).assign(size=("box", [1.0, 1.0])))


def test_a_faulty_opening_is_refused():
    with pytest.raises(BuildError, match=r"at of openings\[0\] to be 3 numbers"):
        checked_openings("mine", no_boxes().assign_attrs(openings=[{"at": [1, 2], "width": 2}]))


def test_added_markers_places_and_sections_join_the_document():
    marker = {"name": "well", "at": [1, 2, 3], "yaw": 0.5, "depth": 9}
    place = {"name": "square", "center": [0, 0, 0], "size": [1, 1, 1], "yaw": 0}
    extra = xr.Dataset(attrs={"markers": [marker], "places": [place], "sections": {"quests": [1]}})
    document = document_with(extra)
    assert (document["markers"], document["places"], document["quests"]) == ([SPAWN, marker], [place], [1])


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
        document_with(xr.Dataset(attrs=attrs))
