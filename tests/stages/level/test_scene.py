import re
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

from pipeline import BuildError
from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.export.json_files import markers_document
from pipeline.stages.geometry.forms import cone, copies
from pipeline.stages.level.scene import scene
from pipeline.stages.model.materials import Material
from pipeline.stages.model.scene import Account, Area, Label, Marker, Part, Path, Scene
from pipeline.store.codec import to_dataset

CONE, LINE = cone(1, 1, "stone"), Path("line", np.eye(3))
BOX = make_boxes([0, 0, 0], [1, 1, 1], tag="wall", material="stone")


def gather(extra_boxes=None, **results):
    stored = {name: each if isinstance(each, xr.Dataset) else to_dataset(each) for name, each in results.items()}
    return scene(stored, extra_boxes or {}, {}, places={})


def part(**fields):
    return Scene((Part(**{"id": "Mill", "layer": "mills"} | fields),))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (xr.Dataset(), "does not return a Scene"),
        (Part("Mill", "mills"), "does not return a Scene"),
        (Scene(("Mill",)), "wrong kind of thing"),
        (part(meshes=CONE), "wrong kind of thing"),
        (part(meshes=(LINE,)), "wrong kind of thing"),
        (part(meshes=("cone",)), "wrong kind of thing"),
        (part(boxes=np.eye(3)), "make_boxes"),
        (part(markers=(Marker("m", (0, 0)),)), "wrong kind of thing"),
        (part(materials={"glass": "#ffffff"}), "wrong kind of thing"),
        (part(id="Terrain/mine"), "not under Terrain"),
        (part(id="a//b"), "an id such as"),
        (part(id=3), "id to be some text"),
        (part(layer=""), "layer to be some text"),
        (part(scene=3), "scene to be some text"),
        (part(metadata={"a": float("nan")}), "finite numbers"),
        (part(metadata={1: 2}), "a dict of text"),
        (part(outline=np.zeros((2, 2))), "outline"),
        (part(boxes=BOX.drop_vars("size")), "has no size"),
        (part(materials={"glass": Material("blue")}), "#rrggbb"),
        (part(meshes=(replace(CONE, material="stome"),)), "Did you mean stone?"),
        (part(meshes=(replace(CONE, triangles=CONE.triangles + 1),)), "triangles of meshes[0]"),
        (part(meshes=(replace(CONE, triangles=CONE.triangles * 1.0),)), "whole numbers"),
        (part(colliders=(replace(CONE, positions=CONE.positions * np.nan),)), "positions of colliders[0]"),
        (part(meshes=(replace(CONE, normals=CONE.normals * 0),)), "of length 1"),
        (part(meshes=(replace(CONE, uvs=np.zeros((2, 2))),)), "uvs of meshes[0]"),
        (part(meshes=(replace(CONE, name="a"), replace(CONE, name="a", material="bone"))), "two meshes are named"),
        (part(instances=(copies("c", [CONE], [0, 0, 0], scale=0),)), "scale of 'c'"),
        (part(instances=(replace(copies("c", [CONE], [0, 0, 0]), yaw=0.0),)), "yaw of 'c'"),
        (part(paths=(Path("p", np.zeros((1, 3))),)), "points of 'p'"),
        (part(paths=(Path("p", np.zeros((2, 3)), 2.0, {"class": "road"}),)), "same place"),
        (part(paths=(replace(LINE, metadata={"class": 3}),)), "class of 'line'"),
        (part(paths=(Path("p", np.eye(3)[::2], 2.0, {"class": "road", "spans": [{"kind": "bridge"}]}),)), "spans of"),
        (part(areas=(Area("a", (0, 0, 0), (1, -1, 1)),)), "size of 'a'"),
        (part(markers=(Marker("m", (0, np.inf, 0)),)), "at and yaw of 'm'"),
        (part(labels=(Label("l", 7, (0, 0, 0), (1, 1)),)), "text of 'l'"),
        (part(paths=(LINE, LINE)), "already taken among the nodes"),
        (part(boxes=BOX, paths=(replace(LINE, name="solid"),)), "already taken among the nodes"),
        (part(sections={"roads": []}), "already has a section 'roads'"),
        (part(sections={"buildings": [{"id": "hut"}]}), "of buildings[0]"),
        (part(sections={"way": "north"}), "already has a section 'way'"),
    ],
)
def test_a_malformed_part_fails_and_names_its_stage(result, message):
    with pytest.raises(BuildError, match=f"Stage mine.*{re.escape(message)}"):
        gather(mine=result)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (part(), "'Mill' is already taken among the nodes, by first"),
        (part(id="mill/wheel"), "Mill and mill differ only by case"),
        (part(id="Mill/line/x"), "'Mill/line' is already taken"),
        (part(id="Barn", markers=(Marker("door", (0, 0, 0)),)), "'door' is already taken among the markers, by first"),
    ],
)
def test_two_stages_cannot_claim_one_name(second, message):
    with pytest.raises(BuildError, match=f"Stage second.*{re.escape(message)}"):
        gather(first=part(paths=(LINE,), markers=(Marker("door", (0, 0, 0)),)), second=second)


def test_arrays_serve_as_points_and_in_metadata_and_lists_of_one_name_join():
    marker = Marker("m", np.array([1.0, 2, 3]), metadata={"route": np.arange(2)})
    road = Path("main", [[0, 0, 0], [1, 0, 0]], 6.0, {"class": "road"})
    document = markers_document(
        gather(
            a=part(markers=(marker,), sections={"wells": [1]}), b=part(id="B", paths=(road,), sections={"wells": [2]})
        )
    )
    assert document["markers"] == [{"name": "m", "at": [1, 2, 3], "yaw": 0, "route": [0, 1]}]
    assert document["roads"] == [{"id": "main", "class": "road", "width": 6, "points": [[0, 0, 0], [1, 0, 0]]}]
    assert document["wells"] == [1, 2]


def test_in_a_level_extra_boxes_are_a_part_and_each_stages_figures_have_its_name():
    whole = gather({"gate_beam": BOX.assign_attrs(notes=["Low."])}, wind_mills=Scene(figures={"mills": 2}))
    assert [(each.id, each.box_count) for each in whole.parts] == [("Extras/gate_beam", 1)]
    assert whole.accounts == (Account("Wind mills", {"mills": 2}), Account("Gate beam", notes=("Low.",)))
