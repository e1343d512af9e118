"""world.glb as Blender imports it. Blender's z is up and its y runs north, so our (x, y, z) is its (x, -z, y)."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from tests.godot import missing

pytestmark = pytest.mark.slow

SCRIPT = """
import json, sys
import bpy, numpy
numpy.bool = bool  # Blender 3.4's importer uses this name, which its own NumPy has dropped
glb, result = sys.argv[-2:]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=glb)
bpy.context.view_layer.update()
found = {}
for each in bpy.data.objects:
    place, root = each.matrix_world, each
    while root.parent:
        root = root.parent
    entry = found[each.name] = {"root": root.name, "at": list(place.translation), "south": list(-place.col[1].xyz)}
    if each.type == "MESH":
        points = numpy.empty(3 * len(each.data.vertices), "f")
        each.data.vertices.foreach_get("co", points)
        points = points.reshape(-1, 3) @ numpy.array(place)[:3, :3].T + place.translation
        entry |= {"box": [points.min(0).tolist(), points.max(0).tolist()], "some": points[::97].tolist()}
        entry["lowest_normal"] = min((face.normal.z for face in each.data.polygons), default=None)  # a path has none
with open(result, "w") as file:
    json.dump(found, file)
"""


def ours(points):
    return np.asarray(points)[..., [0, 2, 1]] * [1, 1, -1]


@pytest.fixture(scope="module")
def world(bake):
    return bake("town=A", "grade=0.25", "targets=[glb,markers,ground]")


@pytest.fixture(scope="module")
def objects(world, tmp_path_factory):
    program = shutil.which("blender") or missing("Blender is absent")
    result = tmp_path_factory.mktemp("blender") / "objects.json"
    options = ["--background", "--factory-startup", "--python-exit-code", "1", "--python-expr", SCRIPT]
    # A distribution's Blender takes the first Python on the path for its own, which must not be this environment's.
    ran = subprocess.run(
        [program, *options, "--", world.out / "world.glb", result],
        env=os.environ | {"PATH": os.defpath},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return json.loads(result.read_text())


def test_the_ground_has_its_size_in_metres_and_is_neither_mirrored_nor_turned(world, objects):
    ground = world.read("ground", Heightfield)
    chunks = [each for each in objects.values() if each["root"] == "Terrain" and "box" in each]
    corners = ours([corner for chunk in chunks for corner in chunk["box"]])
    assert corners.min(axis=0)[::2] == pytest.approx([0, 0], abs=0.01)
    assert corners.max(axis=0)[::2] == pytest.approx(ground.extent, abs=0.01)
    x, y, z = ours([point for chunk in chunks for point in chunk["some"]]).T
    assert len(y) > 100
    assert np.abs(ground_at(ground, x, z) - y).max() < 0.01
    assert min(chunk["lowest_normal"] for chunk in chunks) > 0


def test_each_building_marker_and_place_keeps_its_name_position_and_heading(world, objects):
    markers = json.loads((world.out / "markers.json").read_text())
    for kind, key, position in (("building", "id", "at"), ("marker", "name", "at"), ("place", "name", "center")):
        assert markers[f"{kind}s"]
        for entry in markers[f"{kind}s"]:
            found = objects[f"{entry[key]}_{kind}"]
            assert ours(found["at"]) == pytest.approx(entry[position], abs=0.01)
            assert ours(found["south"]) == pytest.approx([np.sin(entry["yaw"]), 0, np.cos(entry["yaw"])], abs=0.001)


def test_the_parts_are_there_and_no_name_had_to_be_changed(objects):
    assert {"Terrain", "Deck", "Town"} <= {each["root"] for each in objects.values() if "box" in each}
    assert not [name for name in objects if "." in name]
