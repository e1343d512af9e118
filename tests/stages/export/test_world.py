"""The Godot folder and world.glb of a whole world, on a small terrain that is neither square nor symmetric."""

import json
import shutil
import struct

import numpy as np
import pytest

from pipeline import InputError
from pipeline.stages.export.godot.engine import run_godot
from pipeline.stages.geometry.ground import ground_at
from tests.godot import ask_godot, gltf_problems, godot, write_files
from tests.stages.export.hillside import hillside
from tests.worlds import heightfield, markers_of

AWKWARD = ['Say "hi" [b] \\ 100%', "two\nlines\ttab", "front_wheel", "東京 😀", '"]\n[node name="x" parent="."]']
PRESET = b"""
[preset.0]
name="pack"
platform="Linux"
runnable=false
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/embed_pck=false
"""
DESCRIBE = """
var world = load("%s").instantiate()
root.add_child(world)
var nodes = {}
for node in world.find_children("*", "", true, false):
    var facts = {"class": node.get_class(), "groups": node.get_groups(), "script": node.get_script() != null}
    for key in node.get_meta_list():
        facts[key] = node.get_meta(key)
    facts.at = [node.global_position.x, node.global_position.y, node.global_position.z]
    if node is MeshInstance3D:
        facts.triangles = node.mesh.surface_get_array_index_len(0) / 3
        facts.glows = node.get_active_material(0).emission_enabled
    if node is CollisionShape3D:
        facts.shape = node.shape.get_class()
    if node is Label3D:
        facts.text = node.text
    nodes[str(world.get_path_to(node))] = facts
return nodes
"""


@pytest.fixture
def build(bake, tmp_path_factory):
    return lambda *overrides: bake(*hillside(tmp_path_factory), "targets=[godot,glb,markers]", *overrides)


def nodes_of(world):
    return ask_godot(world.out / "godot", DESCRIBE % "res://world/world.tscn")


def glb_document(world):
    data = (world.out / "world.glb").read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


@pytest.mark.slow
@pytest.mark.godot
def test_the_scene_holds_a_shape_for_every_box_and_a_node_for_every_marker(build):
    world = build()
    nodes, boxes, markers = nodes_of(world), world["emit_boxes"], markers_of(world)
    shapes = [node for node in nodes.values() if node.get("shape") == "BoxShape3D" and "tag" in node]
    order = np.argsort(boxes["part"].values != "deck", kind="stable")
    np.testing.assert_allclose([shape["at"] for shape in shapes], boxes["center"].values[order], atol=1e-3)
    assert [shape["tag"] for shape in shapes] == boxes["tag"].values[order].tolist()
    assert all(
        (shape["groups"] == ["slope_floors"]) == ((shape["tag"], shape["part"]) == ("floor", "deck"))
        for shape in shapes
    )

    meshes = [node for path, node in nodes.items() if "triangles" in node and path.startswith(("Deck", "Town"))]
    assert len(meshes) < 15
    assert sum(mesh["triangles"] for mesh in meshes) == 12 * len(shapes)
    assert nodes["Town/Meshes/strip"]["glows"]
    assert not any(node["script"] for node in nodes.values())

    assert {marker["name"] for marker in markers["markers"]} >= {"spawn", "safe_house"}
    for kind, folder, node_class, at in (
        ("markers", "Markers", "Marker3D", "at"),
        ("places", "Places", "Area3D", "center"),
    ):
        for entry in markers[kind]:
            node = nodes[f"{folder}/{entry['name']}"]
            assert (node["class"], node["at"]) == (node_class, pytest.approx(entry[at], abs=1e-3))
    assert nodes["Town/Buildings/cyber_1/Sign"]["text"] == "Splice & Solder"


@pytest.mark.slow
@pytest.mark.godot
def test_rays_in_godot_meet_the_deck_and_the_floors_where_the_markers_say(build):
    world = build()
    markers = markers_of(world)
    joints = np.array(markers["way"]["points"])
    points = np.vstack(
        [(joints[:-1] + joints[1:]) / 2, [entry["at"] for entry in markers["buildings"] + markers["markers"]]]
    )
    bare = np.array([[7.3, 0, 11.9], [391.1, 0, 3.7], [5.5, 0, 597.2]])
    bare[:, 1] = ground_at(heightfield(world), bare[:, 0], bare[:, 2])
    points = np.vstack([points, bare])
    hits = ask_godot(
        world.out / "godot",
        f"""
        root.add_child(load("res://world/world.tscn").instantiate())
        await physics_frame
        await physics_frame
        var hits = []
        for p in {points.tolist()}:
            var ray = PhysicsRayQueryParameters3D.create(Vector3(p[0], p[1] + 1.5, p[2]), Vector3(p[0], -99, p[2]))
            hits.append(root.world_3d.direct_space_state.intersect_ray(ray).position.y)
        return hits
        """,
    )
    np.testing.assert_allclose(hits, points[:, 1], atol=0.01, rtol=0)


@pytest.mark.slow
@pytest.mark.godot
def test_the_world_folder_works_anywhere_in_another_project_and_from_a_pack(build, tmp_path):
    world, game, elsewhere = build(), tmp_path / "game", tmp_path / "elsewhere"
    shutil.copytree(world.out / "godot/world", game / "levels/my hill")
    write_files(game, {"project.godot": b"config_version=5\n", "export_presets.cfg": PRESET})
    run_godot(godot(), game, "--export-pack", "pack", str(tmp_path / "game.pck"), seconds=300)
    body = (
        f"ProjectSettings.load_resource_pack({json.dumps(str(tmp_path / 'game.pck'))})"
        + DESCRIBE % "res://levels/my hill/world.tscn"
    )
    assert ask_godot(elsewhere, body) == nodes_of(world)


@pytest.mark.slow
@pytest.mark.godot
def test_users_text_shows_as_typed_and_changes_nothing_else(build):
    def town(texts):
        quoted = [
            json.dumps(text, ensure_ascii=False).replace("\\n", "\n").replace("\\t", "\t").replace("\\\\", "\\")
            for text in texts
        ]
        return build(f"town.name={quoted[0]}", *(f"town.buildings.{i}.sign={text}" for i, text in enumerate(quoted)))

    plain, awkward = town(["x"] * len(AWKWARD)), town(AWKWARD)
    before, after = nodes_of(plain), nodes_of(awkward)
    assert [node["text"] for node in after.values() if "text" in node][:6] == [AWKWARD[0], *AWKWARD]
    assert after["Town"]["name"] == AWKWARD[0]
    assert {path: (node["class"], node["at"]) for path, node in before.items()} == {
        path: (node["class"], node["at"]) for path, node in after.items()
    }
    names = [[node["name"] for node in glb_document(world)["nodes"]] for world in (plain, awkward)]
    assert names[0] == names[1]


@pytest.mark.slow
@pytest.mark.godot
def test_godot_imports_the_glb_with_no_node_turned_into_something_else(build, tmp_path):
    world = build("town.buildings.0.id=cart_wheel", "town.buildings.1.id=shed-col", "town.buildings.2.id=宿/1")
    assert nodes_of(world)["Town/Buildings/cart_wheel"]["id"] == "cart_wheel"
    write_files(tmp_path, {"project.godot": b"config_version=5\n", "world.glb": (world.out / "world.glb").read_bytes()})
    run_godot(godot(), tmp_path, "--import", seconds=300)
    nodes = ask_godot(tmp_path, DESCRIBE % "res://world.glb")
    assert len(nodes) == len(glb_document(world)["nodes"])
    assert {node["class"] for node in nodes.values()} == {"Node3D", "MeshInstance3D"}


@pytest.mark.slow
@pytest.mark.godot
def test_a_users_scene_takes_the_place_of_a_form(build, tmp_path):
    hut = tmp_path / "my hut.tscn"
    hut.write_text('[gd_scene format=3]\n[node name="Hut" type="Marker3D"]\n')
    world = build(f"export.scenes.hall={hut}")
    before, after = nodes_of(build()), nodes_of(world)
    halls = [b for b in markers_of(world)["buildings"] if b["form"] == "hall"]
    forms = {path: (node["class"], node["at"]) for path, node in after.items() if path.endswith("/Form")}
    assert forms == {f"Town/Buildings/{b['id']}/Form": ("Marker3D", pytest.approx(b["at"], abs=1e-3)) for b in halls}

    def count(nodes, tag):
        return sum(node.get("tag") == tag for node in nodes.values())

    assert count(before, "roof") - count(after, "roof") == 2 * len(halls)
    assert count(before, "floor") == count(after, "floor")

    hut.write_text(hut.read_text().replace("Marker3D", "Node3D"))
    assert (build(f"export.scenes.hall={hut}").out / "godot/world/forms/hall.tscn").read_text() == hut.read_text()


@pytest.mark.slow
def test_a_scene_in_the_users_game_is_named_and_not_copied(build):
    folder = build("export.scenes.house=res://art/house.tscn").out / "godot/world"
    assert 'path="res://art/house.tscn"' in (folder / "parts/town.tscn").read_text()
    assert not (folder / "forms").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "path"), [("export.scenes.house", "absent.tscn"), ("+export.scenes.hose", "res://a.tscn")]
)
def test_a_missing_scene_or_form_is_refused_with_its_key(build, key, path):
    with pytest.raises(InputError, match=key.lstrip("+")):
        build(f"{key}={path}")


@pytest.mark.slow
def test_a_change_of_grade_rewrites_no_terrain_file(build):
    first, second = (
        {path.relative_to(world.out).as_posix(): path.read_bytes() for path in world.out.glob("godot/world/**/*.*")}
        for world in (build("export.exact_up_to=0"), build("export.exact_up_to=0", "grade=0.2"))
    )
    changed = {path for path in first | second if first.get(path) != second.get(path)}
    assert "godot/world/parts/deck.tscn" in changed
    assert any("terrain" in path for path in first)
    assert not any("terrain" in path for path in changed)


@pytest.mark.slow
@pytest.mark.parametrize("terrain", ["island", "file"])
def test_the_khronos_validator_finds_nothing_wrong(bake, build, terrain):
    world = build() if terrain == "file" else bake("targets=[glb]")
    assert gltf_problems((world.out / "world.glb").read_bytes()) == []


@pytest.mark.slow
@pytest.mark.godot
@pytest.mark.parametrize(("step", "slope", "passes"), [(0.5, 0, True), (0.6, 0, False), (0, 41, True), (0, 44, False)])
def test_the_player_climbs_half_a_metre_and_42_degrees_and_no_more(build, step, slope, passes):
    start, end = ask_godot(
        build().out / "godot",
        f"""
        var play = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
        root.add_child(play)
        var player = play.get_node("Player")
        var obstacle = CSGBox3D.new()
        obstacle.size = Vector3(30, 2, 30)
        obstacle.use_collision = true
        var edge = play.get_node("World/Markers/spawn").global_transform.translated_local(Vector3(0, {step}, 2))
        obstacle.transform = edge.rotated_local(Vector3.LEFT, deg_to_rad({slope})).translated_local(Vector3(0, -1, 15))
        play.add_child(obstacle)
        var start = player.position.y
        Input.action_press("ui_up")
        for frame in 60:
            await physics_frame
        return [start, player.position.y]
        """,
    )
    assert (end - start > 0.4) == passes


@pytest.mark.slow
@pytest.mark.godot
def test_far_from_the_origin_the_player_brings_the_world_back_and_stays_on_its_feet(build):
    distance, off_spawn, standing = ask_godot(
        build().out / "godot",
        """
        var play = load("res://play.tscn").instantiate()
        play.get_node("World").position = Vector3(30000, 3000, 20000)
        root.add_child(play)
        for frame in 30:
            await physics_frame
        var player = play.get_node("Player")
        var spawn = play.get_node("World/Markers/spawn")
        return [player.position.length(), player.position.distance_to(spawn.global_position), player.is_on_floor()]
        """,
    )
    assert (distance < 256, off_spawn < 0.02, standing) == (True, True, True)
