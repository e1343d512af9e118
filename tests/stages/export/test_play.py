"""A level with a village and a navigation mesh: walked, played, streamed, packed and drawn."""

import json
import shutil
import textwrap

import numpy as np
import pytest
import shapely
from PIL import Image

from pipeline import InputError
from pipeline.stages.export.godot.engine import run_godot, screen_for_drawing
from pipeline.stages.export.shots.cameras import from_the_air
from pipeline.stages.export.shots.command import take_shots
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.walk.itinerary import legs_of
from pipeline.stages.walk.legs import Leg
from pipeline.stages.walk.trial import run_trial
from tests.godot import ask_godot, godot, missing
from tests.stages.export.test_world import PRESET
from tests.worlds import markers_of, small_level

BODY = {"radius": 0.4, "height": 1.8, "slope_limit": 42.0, "speed": 5.0}
PLAY = """
var play = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
root.add_child(play)
var player = play.get_node("Player")
var car = play.get_node("World/Car")
var press = func(key):
    var event = InputEventKey.new()
    event.physical_keycode = key
    event.pressed = true
    root.push_input(event)
var wait = func(frames):
    for frame in frames:
        await physics_frame
"""


def in_godot(test):
    return pytest.mark.godot(pytest.mark.slow(test))


@pytest.fixture(scope="module")
def level(tmp_path_factory):
    village = "places.east={kind:village,buildings:8,at:[290,250],title:Eastby}"
    return *small_level(tmp_path_factory.mktemp("level")), village, "scatter={pines:{form:pine,spacing:14}}"


@pytest.fixture(scope="module")
def world(bake, level):
    godot()
    return bake(*level, "export.navmesh=true", "targets=[godot]")


@pytest.fixture
def project(world, tmp_path):
    return shutil.copytree(world.out / "godot", tmp_path / "godot")


def played(project, script):
    return ask_godot(project, PLAY + textwrap.dedent(script))


@pytest.mark.godot
@in_godot
@pytest.mark.parametrize("engine", ["godot", "jolt"])
def test_every_place_and_room_is_reached_and_a_point_in_the_air_is_not(world, project, engine):
    legs = [leg for leg in legs_of(world, navmesh=True) if leg.kind == "navigate"]
    assert len(legs) == 2 * 3 + 8
    aloft = Leg("navigate", "to a cloud", [legs[0].points[0], [200, 40, 200]], ["the spawn", "a cloud"], layers=1)
    (fault,) = run_trial(godot(), project, engine, [*legs, aloft], BODY, 9.0, arrive=0.97).faults
    assert fault.startswith("Navigating to a cloud, the character found no path")


@pytest.mark.godot
@in_godot
def test_a_wall_that_the_mesh_does_not_know_is_a_fault_unless_few_paths_meet_it(world, project):
    with (project / "world/world.tscn").open("a") as scene:
        scene.write('\n[node name="Wall" type="CSGBox3D" parent="."]\nposition = Vector3(200, 0, 140)\n')
        scene.write("size = Vector3(400, 99, 1)\nuse_collision = true\n")
    legs = [leg for leg in legs_of(world, navmesh=True) if leg.layers == 2]
    strict, lenient = (run_trial(godot(), project, "jolt", legs, BODY, 9.0, arrive) for arrive in (0.97, 0.5))
    assert len(strict.faults) == 1 and "to top by road, the character stopped" in strict.faults[0]
    assert lenient.faults == [] and "found all 3 paths on the navigation mesh, and walked 2" in str(lenient)


@pytest.mark.slow
@in_godot
def test_the_second_layer_keeps_an_agent_to_the_roads(world, project):
    markers = markers_of(world)
    ends = {place["name"]: place["at"] for place in markers["places"]}
    free, by_road = played(
        project,
        f"""
        var map = play.get_world_3d().navigation_map
        var ends = [Vector3{tuple(ends["west"])}, Vector3{tuple(ends["top"])}]
        while NavigationServer3D.map_get_iteration_id(map) == 0:
            await physics_frame
        while ends.any(func(end): return NavigationServer3D.map_get_closest_point(map, end).distance_to(end) > 1):
            await physics_frame
        var paths = [1, 2].map(func(bits): return NavigationServer3D.map_get_path(map, ends[0], ends[1], true, bits))
        return paths.map(func(path): return Array(path).map(func(point): return [point.x, point.z]))
        """,
    )
    roads = [
        shapely.LineString(np.array(road["points"])[:, ::2]).buffer(road["width"] / 2) for road in markers["roads"]
    ]
    assert shapely.union_all(roads).buffer(0.3).contains(shapely.LineString(by_road))
    np.testing.assert_allclose([free[-1], by_road[-1]], [ends["top"][::2]] * 2, atol=0.1)


@in_godot
def test_the_player_gets_into_the_car_drives_and_gets_out(project):
    parked, driven, upright, cameras, standing = played(
        project,
        """
        await wait.call(60)
        press.call(KEY_E)
        var cameras = [str(play.get_path_to(root.get_camera_3d()))]
        var start = car.position
        await wait.call(120)
        var parked = car.position.distance_to(start)
        player.position = car.position + car.basis.x * 2
        for turn in 2:
            press.call(KEY_E)
            cameras.append(str(play.get_path_to(root.get_camera_3d())))
            if turn == 0:
                Input.action_press("ui_up")
                await wait.call(120)
                Input.action_release("ui_up")
        await wait.call(90)
        return [parked, (car.position - start).dot(car.basis.z), car.basis.y.y, cameras, player.is_on_floor()]
        """,
    )
    assert cameras == ["Player/Camera", "World/Car/Arm/Camera", "Player/Camera"]
    assert (parked < 0.1, driven > 8, upright > 0.95, standing) == (True, True, True, True)


@pytest.mark.slow
@in_godot
def test_tab_visits_each_place_and_villagers_walk_between_doors(world, project):
    stops, visits = played(
        project,
        """
        var stops = []
        for jump in 4:
            press.call(KEY_TAB)
            await wait.call(20)
            var at = player.position
            stops.append([at.x, at.z, player.is_on_floor(), car.position.distance_to(at), play.get_node("Help").text])
        var villagers = play.get_node("World/Villagers").get_children()
        for second in 120:
            if villagers.any(func(each): return each.visits == 0):
                await wait.call(60)
        return [stops, villagers.map(func(each): return each.visits)]
        """,
    )
    places = {place["title"]: place["at"][::2] for place in markers_of(world)["places"]}
    assert stops[0][-1].endswith("\nEastby") and len({stop[-1].split("\n")[1] for stop in stops}) == 3
    for x, z, standing, to_car, text in stops:
        assert standing and 5 < to_car < 60 and np.hypot(*np.subtract(places[text.split("\n")[1]], [x, z])) < 31
    assert len(visits) >= 2 and min(visits) >= 1


@pytest.mark.godot
@in_godot
def test_the_scenes_listed_for_a_point_are_enough_to_stand_on_and_few(world, project):
    x, y, z = markers_of(world)["buildings"][0]["at"]
    lists = {path.stem: json.loads(path.read_bytes())["scenes"] for path in (project / "world/streaming").iterdir()}
    near = {
        name: [each for each in scenes if (np.less_equal(each["low"], [x, z]) & np.less([x, z], each["high"])).all()]
        for name, scenes in lists.items()
    }
    assert all(near[name] for name in ("ground", "collision", "parts", "scatter", "navigation"))
    assert sum(map(len, near.values())) < sum(map(len, lists.values())) / 5
    floor, soil = ask_godot(
        project,
        f"""
        var body = StaticBody3D.new()
        root.add_child(body)
        for entry in {json.dumps([each for scenes in near.values() for each in scenes])}:
            var piece = load("res://world/" + entry.scene).instantiate()
            if "transform" in entry:
                var axes = entry.transform.map(func(axis): return Vector3(axis[0], axis[1], axis[2]))
                piece.transform = Transform3D(axes[0], axes[1], axes[2], axes[3])
            body.add_child(piece)
        await physics_frame
        await physics_frame
        var ray = PhysicsRayQueryParameters3D.create(Vector3({x}, {y + 1}, {z}), Vector3({x}, {y - 9}, {z}))
        var floor = body.get_world_3d().direct_space_state.intersect_ray(ray)
        ray.exclude = [floor.rid]
        return [floor.position.y, body.get_world_3d().direct_space_state.intersect_ray(ray).position.y]
        """,
    )
    assert (floor, soil) == pytest.approx((y, float(ground_at(world.read("ground", Heightfield), x, z))), abs=0.02)


@pytest.mark.godot
@in_godot
def test_an_exported_pack_plays(project, tmp_path):
    (project / "export_presets.cfg").write_bytes(PRESET)
    run_godot(godot(), project, "--export-pack", "pack", str(tmp_path / "game.pck"), seconds=600)
    standing, regions, lanes = ask_godot(
        tmp_path / "player",
        f"""
        ProjectSettings.load_resource_pack({json.dumps(str(tmp_path / "game.pck"))})
        var play = load("res://play.tscn").instantiate()
        root.add_child(play)
        for frame in 60:
            await physics_frame
        var regions = play.find_children("*", "NavigationRegion3D", true, false)
        var polygons = regions.map(func(each): return each.navigation_mesh.get_polygon_count())
        return [play.get_node("Player").is_on_floor(), polygons, load("res://world/road_graph.gd").new().lanes.size()]
        """,
    )
    assert standing and len(regions) >= 6 and min(regions) > 0 and lanes >= 6


@pytest.mark.godot
@in_godot
def test_shots_show_the_land_from_the_air_and_the_sky_over_a_street(level, tmp_path, shared_cache):
    godot()
    try:
        screen_for_drawing()
    except InputError as error:
        missing(str(error))
    keys = *level, f"cache={shared_cache}", f"shots.folder={tmp_path}", "shots.width=160", "shots.height=90"
    (tmp_path / "east_air.png").write_text("mine")
    taken = take_shots(*keys, "shots.only=[east_air,east_eye]")
    assert [path.name for path in taken] == ["east_air.2.png", "east_eye.png"]
    assert all(0 < shot.draw_calls <= 600 and shot.triangles > 1000 for shot in taken.values())
    air, street = (np.asarray(Image.open(path).convert("RGB"), int) for path in taken)
    assert air.shape == (90, 160, 3) and (air.argmax(axis=2) == 1).mean() > 0.5
    assert (street[:20].argmax(axis=2) == 2).mean() > 0.1 and street[45:].std() > 10
    with pytest.raises(InputError, match=r"shots\.only: there is no picture east_ari\..*east_air"):
        take_shots(*keys, "shots.only=[east_ari]")


def test_a_camera_in_the_air_finds_a_way_past_a_ridge():
    height = np.zeros((101, 101))
    height[56:60] = 400  # on the sun's side
    camera = from_the_air("a", np.array([[500.0, 0, 500]]), Heightfield(height, 10.0), sun_yaw=0.0)
    assert camera.eye[2] < 550 and camera.target == [500, 0, 500]
    assert 0.2 * camera.eye[1] < camera.near < 0.5 * camera.eye[1]
