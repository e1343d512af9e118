"""A plug-in's parts, in every export."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.export.godot.building_scenes import BuildingScenes
from pipeline.stages.export.godot.own_art import OwnArt
from pipeline.stages.export.godot.parts import PartWriter
from pipeline.stages.export.godot.world_scene import world_scene_files
from pipeline.stages.export.json_files import boxes_file
from pipeline.stages.export.shapes import drawn
from pipeline.stages.export.tree import tree_of
from pipeline.stages.geometry.forms import cone, copies, mesh_of
from pipeline.stages.level.scene import gathered
from pipeline.stages.model.materials import Material
from pipeline.stages.model.mesh import with_uvs
from pipeline.stages.model.scene import Area, Label, Marker, Part, Path, Scene
from tests.godot import ask_godot, gltf_problems
from tests.stages.export.hillside import hillside

AWKWARD = 'a "b"\n[node name="x"] <script>alert(1)</script> \\ 東京'
EXAMPLE = "plugins=[examples.stone_circle]", "stone_circle.at=[300,400]", f"stone_circle.words={AWKWARD}"
LEVEL = "places={camp: {kind: spot, at: [120, 420]}}"
ENGINES = {"GodotPhysics3D": b"", "Jolt": b'[physics]\n3d/physics_engine="Jolt Physics"\n'}
RAYS = """
root.add_child(load("res://a.tscn").instantiate())
await physics_frame
await physics_frame
var hits = []
for r in %s:
    var ray = PhysicsRayQueryParameters3D.create(Vector3(r[0], r[1], r[2]), Vector3(r[3], r[4], r[5]))
    var hit = root.world_3d.direct_space_state.intersect_ray(ray)
    hits.append([hit.position.x, hit.position.y, hit.position.z] if hit else null)
return hits
"""


def godot_files(*parts):
    writer = PartWriter(".", "parts")
    writer.write("a.tscn", tree_of(gathered([("test", part) for part in parts]).parts, "World"))
    return writer.files


@pytest.fixture(scope="module", params=["seeds", "level"])
def world(request, bake, tmp_path_factory):
    ground = hillside(tmp_path_factory)
    return bake(*(ground if request.param == "seeds" else [*ground[:3], LEVEL]), *EXAMPLE)


@pytest.mark.slow
def test_the_example_is_in_the_json_files_the_map_and_the_report(world):
    markers, boxes = (json.loads((world.out / name).read_bytes()) for name in ("markers.json", "boxes.json"))
    assert next(each for each in markers["markers"] if each["name"] == "offering")["loot"] == ["gold", "key"]
    assert next(each for each in markers["places"] if each["name"] == "stone_circle")["music"] == "drone"
    assert [(path["id"], len(path["points"]), path["speed"]) for path in markers["paths"]] == [("Patrol", 25, 1.5)]
    assert [box["size"] for box in boxes["boxes"] if box["material"] == "#8b8f98"] == [[2.4, 2.0, 1.0]]

    pixels = np.asarray(Image.open(world.out / "map.png"), int)
    assert (np.abs(pixels - Material("#e85a9c").rgb).max(axis=2) < 30).sum() > 50
    report = (world.out / "report.html").read_text("utf-8")
    assert "<td>Ruins/flowers</td><td>plants</td><td>instances: 2,000</td>" in report
    assert "<h3>Stone circle</h3><dl><div><dt>stones</dt><dd>9</dd>" in report
    assert "<script" not in report


@pytest.mark.slow
def test_the_example_is_in_the_gltf(world):
    data = (world.out / "world.glb").read_bytes()
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    nodes = {node["name"]: node for node in document["nodes"]}
    assert nodes["circle"]["extras"] == {"age": 4000, "layer": "ruins", "solid": True}
    assert nodes["Inscription_label"]["extras"]["text"] == AWKWARD
    assert nodes["offering_marker"]["extras"]["loot"] == ["gold", "key"]
    assert document["meshes"][nodes["Patrol_path"]["mesh"]]["primitives"][0]["mode"] == 3
    flowers = [document["nodes"][index] for index in nodes["Flowers_instances"]["children"]]
    assert (len(flowers), len({flower["mesh"] for flower in flowers})) == (2000, 1)
    (crystal,) = document["meshes"][nodes["circle_crystal_mesh"]["mesh"]]["primitives"]
    assert "TEXCOORD_0" in crystal["attributes"]
    assert "emissiveFactor" in document["materials"][crystal["material"]]
    assert gltf_problems(data) == []


@pytest.mark.slow
@pytest.mark.godot
def test_the_example_is_in_godot_and_the_player_stands_on_the_spawn(world):
    found = ask_godot(
        world.out / "godot",
        """
        var play = load("res://play.tscn").instantiate()
        root.add_child(play)
        for frame in 30:
            await physics_frame
        var world = play.get_node("World")
        var circle = world.get_node("Ruins/circle")
        var flowers = 0
        for tile in world.get_node("Ruins/flowers").find_children("*", "MultiMeshInstance3D", true, false):
            flowers += tile.multimesh.instance_count
        return {
            "part": [circle.get_groups(), circle.get_meta("age")],
            "glows": circle.get_node("Meshes/crystal").get_active_material(0).emission_enabled,
            "flowers": flowers,
            "flower bodies": world.get_node("Ruins/flowers").find_children("*", "StaticBody3D", true, false).size(),
            "path": [circle.get_node("Patrol").curve.point_count, circle.get_node("Patrol").get_meta("speed")],
            "area": world.get_node("Places/stone_circle").get_meta("music"),
            "marker": [world.get_node("Markers/offering").get_meta("loot"), get_nodes_in_group("ruins").size()],
            "label": circle.get_node("Inscription").text,
            "spawned": play.get_node("Player").position.distance_to(world.get_node("Markers/spawn").position) < 0.2,
        }
        """,
    )
    assert found == {
        "part": [["ruins"], 4000],
        "glows": True,
        "flowers": 2000,
        "flower bodies": 0,
        "path": [25, 1.5],
        "area": "drone",
        "marker": [["gold", "key"], 3],
        "label": AWKWARD,
        "spawned": True,
    }


@pytest.mark.godot
@pytest.mark.parametrize("engine", ENGINES)
def test_what_is_solid_stops_rays_at_its_surface_wherever_its_node_stands(tmp_path, engine):
    def pillar(x):
        return cone(1, 3, "stone", top=1, sides=4, at=(x, 0, 0))

    files = godot_files(
        Part("Mesh", "a", meshes=(pillar(0),), at=(5, 6, 7), yaw=1.0),
        Part(
            "Mesh/Ghost",
            "a",
            meshes=(pillar(10),),
            boxes=make_boxes([10, 4, 0], [1] * 3, tag="wall", material="stone"),
            solid=False,
        ),
        Part("Mesh/Unseen", "a", colliders=(pillar(20),), solid=False, at=(1, 2, 3), yaw=2.0),
        Part(
            "Copies",
            "a",
            instances=(copies("Posts", [pillar(0)], [[30, 1, 0], [600, 0, 0]], scale=[2, 1], solid=(1, 3, 1)),),
        ),
    )
    rays = [[x + 0.1, 50, 0.2, x + 0.1, -50, 0.2] for x in (0, 10, 20, 30, 600)] + [[-5, 1, 0.25, 5, 1, 0.25]]
    hits = ask_godot(tmp_path, RAYS % rays, files | {"project.godot": ENGINES[engine]})
    assert [hit and round(hit[1], 2) for hit in hits[:5]] == [3, None, 3, 7, 3]
    assert hits[5] == pytest.approx([-0.75, 1, 0.25], abs=0.01)


@pytest.mark.godot
def test_godot_reads_uvs_colours_and_each_copys_place(tmp_path):
    wall = mesh_of([[0, 0, 0], [4, 0, 0], [4, 3, 0]], [[0, 1, 2]], "stone")
    part = Part(
        "Wall",
        "a",
        meshes=(replace(wall, colours=np.full((3, 3), [255, 0, 51])),),
        instances=(copies("Posts", [wall], [[1, 2, 3]], yaw=np.pi / 2, scale=2),),
        paths=(Path("Line", np.array([[1.0, 2, 3], [4, 6, 3]])),),
        at=(9, 9, 9),
    )
    uv, colour, buffer, corners, end = ask_godot(
        tmp_path,
        """
        var scene = load("res://a.tscn").instantiate()
        root.add_child(scene)
        var arrays = scene.get_node("Wall/Meshes/stone").mesh.surface_get_arrays(0)
        var many = scene.get_node("Wall/Posts/Tile_0_0/stone").multimesh
        var line = scene.get_node("Wall/Line")
        var end = line.to_global(line.curve.get_point_position(1))
        var uv = Array(arrays[Mesh.ARRAY_TEX_UV]).map(func(v): return [v.x, v.y])
        var colour = arrays[Mesh.ARRAY_COLOR][2].to_html(false)
        return [uv, colour, Array(many.buffer), many.mesh.get_faces().size(), [end.x, end.y, end.z]]
        """,
        godot_files(part),
    )
    assert (uv, colour, corners, end) == ([[0, 0], [4, 0], [4, -3]], "ff0033", 3, [4, 6, 3])
    assert buffer == pytest.approx([0, 0, 2, 1, 0, 2, 0, 2, -2, 0, 0, 3], abs=1e-6)


@pytest.mark.godot
def test_any_text_in_names_and_metadata_stays_text(tmp_path):
    facts = {AWKWARD: AWKWARD, "2nd": {AWKWARD: [1e-7, True]}, "script": 'ExtResource("1")'}
    part = Part(
        f"con/{AWKWARD}",
        AWKWARD,
        meshes=(cone(1, 1, AWKWARD),),
        paths=(Path("../path", np.eye(3), metadata=facts),),
        markers=(Marker(AWKWARD, (0, 0, 0), metadata=facts),),
        areas=(Area(AWKWARD, (0, 0, 0), (1, 1, 1), metadata=facts),),
        labels=(Label(AWKWARD, AWKWARD, (0, 0, 0), (1, 1)),),
        materials={AWKWARD: Material("#102030")},
        metadata=facts,
    )
    files = world_scene_files(gathered([("test", part)]), BuildingScenes({}, {}), {}, art=OwnArt())
    empty = b'[gd_scene format=3]\n[node name="A" type="Node3D"]\n'
    found = ask_godot(
        tmp_path,
        """
        var world = load("res://godot/world/world.tscn").instantiate()
        root.add_child(world)
        var found = []
        for node in world.find_children("*", "", true, false):
            if node.has_meta("script"):
                found.append([node.get_class(), Array(node.get_meta_list()).map(node.get_meta)])
        return found
        """,
        files | {f"godot/world/terrain/{name}.tscn": empty for name in ("meshes", "solid", "water")},
    )
    assert [kind for kind, _ in found] == ["Node3D", "Path3D", "Marker3D", "Area3D"]
    assert all(value in values for _, values in found for value in facts.values())
    assert not any("/con/" in path or "/con." in path for path in files)


def test_an_edit_to_one_part_rewrites_only_its_own_files():
    def files(height):
        roads = [
            Part(f"Roads/{name}", "roads", meshes=(cone(1, tall, "stone"),)) for name, tall in (("a", height), ("b", 1))
        ]
        return world_scene_files(Scene(tuple(roads)), BuildingScenes({}, {}), {}, art=OwnArt())

    before, after = files(1), files(2)
    assert {path for path in before | after if before.get(path) != after.get(path)} == {
        "godot/world/parts/roads/a/meshes.stone.res",
        "godot/world/parts/roads/a/solid.mesh_stone.res",
    }


def test_projected_uvs_keep_lengths_on_walls_and_roofs():
    mesh = with_uvs(cone(3, 4, "stone", top=1, sides=7, at=(100, 5, -40)))
    edges = [np.linalg.norm(np.diff(each[mesh.triangles], axis=1), axis=2) for each in (mesh.uvs, mesh.positions)]
    np.testing.assert_allclose(*edges)


def test_meshes_of_one_material_merge_and_keep_their_own_uvs_and_colours():
    own = replace(cone(1, 1, "stone", sides=3), uvs=np.full((18, 2), 7.0), colours=np.zeros((18, 3), np.uint8))
    (merged,) = drawn(Part("A", "a", meshes=(own, cone(1, 1, "stone", sides=3, at=(5, 0, 0))))).values()
    assert merged.positions[merged.triangles[6:], 0].min() > 4
    assert (merged.uvs[:18] == 7).all()
    assert (merged.colours[:18].max(), merged.colours[18:].min()) == (0, 255)


def test_a_cone_is_closed_and_faces_outward():
    mesh = cone(1, 3, "stone", top=1, sides=4, at=(7, 8, 9))
    assert np.linalg.det(mesh.positions[mesh.triangles]).sum() / 6 == pytest.approx(2 * 3)


def test_boxes_json_leaves_out_what_is_not_solid():
    boxes = make_boxes([0, 0, 0], [1, 1, 1], tag="wall", material="stone")
    scene = Scene((Part("A", "a", boxes), Part("B", "b", boxes, solid=False)))
    assert len(json.loads(boxes_file(scene)["boxes.json"])["boxes"]) == 1
