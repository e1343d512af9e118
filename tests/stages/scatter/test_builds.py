import csv
import json
import struct

import numpy as np
import pytest
import xarray as xr
from PIL import Image

from tests.godot import ask_godot, gltf_problems
from tests.stages.art.models import write_pyramid
from tests.worlds import small_level

pytestmark = pytest.mark.slow

COUNT = """
var world = load("res://world/world.tscn").instantiate()
root.add_child(world)
await physics_frame
await physics_frame
var found = {"near": 0, "far": 0, "bare": 0, "textured": 0, "hits": []}
for node in world.find_children("*", "MultiMeshInstance3D", true, false):
    found["near" if node.is_in_group("scatter") else "far"] += node.multimesh.instance_count
    if node.material_override == null or node.visibility_range_end == 0 or node.multimesh.mesh == null:
        found.bare += 1
    elif node.material_override.albedo_texture:
        found.textured += node.multimesh.instance_count
found.scenes = world.get_node("Scatter").find_children("*", "Marker3D", true, false).size()
for at in %s:
    var middle = Vector3(at[0], at[1] + 1, at[2])
    var ray = PhysicsRayQueryParameters3D.create(middle + Vector3.LEFT, middle)
    found.hits.append(not root.world_3d.direct_space_state.intersect_ray(ray).is_empty())
return found
"""


@pytest.fixture(scope="module")
def level(tmp_path_factory):
    folder = tmp_path_factory.mktemp("woods")
    (folder / "post.tscn").write_text('[gd_scene format=3]\n[node name="Post" type="Marker3D"]\n')
    return [
        *small_level(folder),
        *("scatter.pines.form=pine", "scatter.pines.spacing=9"),
        f"scatter.huts={{scene:{write_pyramid(folder / 'Höhe')},tall:2,spacing:30}}",
        *(f"scatter.posts.scene={folder / 'post.tscn'}", "scatter.posts.spacing=80"),
    ]


@pytest.fixture(scope="module")
def world(bake, level):
    return bake(*level, "city=none")


@pytest.fixture(scope="module")
def plants(world):
    return xr.open_zarr(world.out / "world.zarr", group="scatter").load()


def test_the_dataset_and_the_table_are_written_by_default_and_agree(world, plants):
    assert plants.attrs["layers"] == ["pines", "huts", "posts"]
    with (world.out / "scatter.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["layer"] for row in rows] == [plants.attrs["layers"][index] for index in plants["layer"].values]
    table = np.array([[float(row[name]) for name in ("x", "y", "z", "yaw", "scale")] for row in rows])
    assert table == pytest.approx(np.c_[plants["at"], plants["yaw"], plants["scale"]], abs=1e-3)
    assert (world.out / "godot/world/scatter/models/huts/skin.png").is_file()


def test_the_glb_has_a_node_for_each_and_the_map_shows_them(world, plants, bake, level):
    data = (world.out / "world.glb").read_bytes()
    nodes = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])["nodes"]
    copies = [nodes[child] for node in nodes if node["name"].endswith("_instances") for child in node["children"]]
    assert np.sort([each["translation"] for each in copies], axis=0) == pytest.approx(
        np.sort(plants["at"], 0), abs=1e-3
    )
    assert gltf_problems(data) == []
    wooded, bare = (
        np.asarray(Image.open(each.out / "map.png"), float) for each in (world, bake(*level[:5], "targets=[map]"))
    )
    assert ((bare - wooded).mean(axis=2) > 20).mean() > 0.05


def test_a_moved_place_changes_only_the_plants_near_it_and_its_road(bake, level, plants):
    moved = bake(*level, "places.top.at=[200,90]", "targets=[scatter]", write=False)["scatter"]
    before, after = ({*map(tuple, each["at"].values[:, ::2].tolist())} for each in (plants, moved))
    assert 0 < len(before ^ after) < 0.2 * len(before)
    assert max(z for _, z in before ^ after) < 300


@pytest.mark.godot
def test_godot_draws_each_once_from_near_and_only_trunks_by_the_roads_are_solid(world, plants):
    layer, solid = plants["layer"].values, plants["solid"].values
    tried = np.r_[np.flatnonzero((layer == 0) & solid)[:5], np.flatnonzero((layer == 0) & ~solid)[:5]]
    found = ask_godot(world.out / "godot", COUNT % plants["at"].values[tried].tolist())
    assert (found["near"], found["textured"], found["scenes"]) == ((layer < 2).sum(), *np.bincount(layer)[1:])
    assert found["far"] >= found["near"]
    assert found["bare"] == 0
    assert found["hits"] == [True] * 5 + [False] * 5
