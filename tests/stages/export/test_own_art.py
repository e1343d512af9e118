"""Users' models for buildings, and their materials."""

import numpy as np
import pytest
import shapely
from PIL import Image

from pipeline import InputError
from pipeline.stages.art.asset import read_asset
from pipeline.stages.export.godot.building_scenes import BuildingScenes, Model, Models, with_buildings_replaced
from pipeline.stages.export.godot.fitting import fitted
from pipeline.stages.export.godot.own_art import OwnArt
from pipeline.stages.export.shapes import poses
from pipeline.stages.model.scene import Part, Scene
from pipeline.stages.walk.command import walk_world
from tests.godot import godot
from tests.stages.art.models import write_pyramid
from tests.worlds import small_level

OFF_CENTRE = np.array([[1.0, -0.2, 2.0], [1.8, 0.8, 2.5]])


def building(size=(8.0, 3.0, 6.0), yaw=0.0, door=(0.0, 0.0, 3.0)):
    at, pose = (50.0, 7.0, 20.0), poses(np.array([50.0, 7.0, 20.0]), yaw)
    sections = {"buildings": [{"door": (pose @ [*door, 1])[:3].tolist()}]}
    return Part("B", "buildings", metadata={"size": size}, sections=sections, at=at, yaw=yaw)


def on_plot(plot, form, bounds):
    """The model's corners in the building's frame."""
    moved = np.linalg.inv(poses(np.array(plot.at), plot.yaw)) @ poses(np.array(form.at), form.yaw, form.scale)
    return (np.c_[bounds, [1, 1]] @ moved.T)[:, :3]


def test_a_model_is_scaled_to_its_plot_or_to_a_height_and_stands_on_the_floor():
    plot = building(yaw=2.0)
    form, _ = fitted(plot, "a.glb", OFF_CENTRE, None, has_own_size=True)
    assert on_plot(plot, form, OFF_CENTRE) == pytest.approx(np.array([[-4, 0, -2], [4, 10, 3]]))
    form, _ = fitted(plot, "a.glb", OFF_CENTRE, 7.0, has_own_size=True)
    assert on_plot(plot, form, OFF_CENTRE)[:, 1] == pytest.approx([0, 7])


def test_a_model_that_was_made_for_a_street_form_is_left_as_it_is():
    [form] = fitted(building(), "a.glb", np.array([[-4.5, 0, -3.5], [4.5, 6, 3.5]]), None, has_own_size=True)
    assert (form.at, form.scale) == ((50, 7, 20), 1)


def test_a_models_walls_never_block_the_way_in():
    random, walled = np.random.default_rng(0), 0
    for _ in range(100):
        size = random.uniform(3, 12, 3)
        plot = building(tuple(size), random.uniform(0, 7), (random.uniform(-0.5, 0.5) * size[0], 0, size[2] / 2 + 0.3))
        _, *walls = fitted(plot, "a.glb", np.array([[0, 0, 0], random.uniform(0.3, 1, 3)]), None, has_own_size=False)
        way = shapely.LineString([plot.at[::2], plot.sections["buildings"][0]["door"][::2]])
        for mesh in (mesh for part in walls for mesh in part.colliders):
            walled += 1
            assert shapely.distance(way, shapely.linestrings(mesh.positions[mesh.triangles][..., ::2])).min() > 0.6
    assert walled > 60


def test_a_scene_that_needs_a_file_beside_it_is_refused_by_that_name(tmp_path):
    text = '[gd_scene format=3]\n[ext_resource type="Texture2D" path="%s" id="1"]\n[node name="A" type="Node3D"]\n'
    (tmp_path / "hut.tscn").write_text(text % "res://thatch.png")
    assert read_asset(str(tmp_path / "hut.tscn"), "key", "forms/hut").path == "forms/hut.tscn"
    (tmp_path / "hut.tscn").write_text(text % "thatch.png")
    with pytest.raises(InputError, match=r"key: hut\.tscn needs thatch\.png"):
        read_asset(str(tmp_path / "hut.tscn"), "key", "forms/hut")


@pytest.fixture(scope="module")
def village(tmp_path_factory):
    level = small_level(tmp_path_factory.mktemp("village"))[:3]
    return [*level, "places={home:{kind:village,at:[200,280],buildings:6},camp:{at:[320,280]}}", "ground.cell=2"]


@pytest.mark.slow
def test_only_what_stands_on_a_replaced_buildings_floor_goes(bake, village):
    scene = bake(*village, "targets=[scene]", write=False).read("scene", Scene)
    one, *others = (part for part in scene.layer("buildings") if part.metadata["form"] == "house")
    models = {
        "form/house": Models((Model("res://a.tscn"), Model("res://b.tscn"))),
        f"building/{one.metadata['id']}": Models((Model("own.tscn"),)),
    }

    def replaced(art):
        parts = with_buildings_replaced(scene.parts, BuildingScenes(models, {}), art)
        [village] = (part for part in parts if part.owners)
        corners = np.vstack([mesh.positions[mesh.triangles] for mesh in (*village.meshes, *village.colliders)])
        plans = shapely.convex_hull(shapely.multipoints(corners[..., ::2]))
        over = [
            corners[shapely.intersects(plans, shapely.Point(each.at[::2])), :, 1].max() - each.at[1]
            for each in (one, *others)
        ]
        return {part.id.removesuffix("/Form"): part.scene for part in parts if part.scene}, np.array(over)

    forms, over = replaced(OwnArt())
    assert forms.pop(one.id) == "own.tscn"
    assert set(forms) == {each.id for each in others}
    assert over == pytest.approx(0, abs=1e-3)
    forms, over = replaced(OwnArt(stand_ins=True))
    assert (list(forms), over[0] < 1e-3, over[1:].min() > 2) == ([one.id], True, True)


@pytest.mark.slow
def test_a_model_is_copied_with_its_texture_which_counts_in_the_key(bake, village, tmp_path):
    model = write_pyramid(tmp_path / "kit" / "models", "../my skins/a.png")
    for colour in ("red", "blue"):
        Image.new("RGB", (2, 2), colour).save(tmp_path / "kit/my skins/a.png")
        folder = bake(*village, "targets=[godot]", f"export.scenes.house={model}").out / "godot/world/forms/house"
        assert (folder / "my skins/a.png").read_bytes() == (tmp_path / "kit/my skins/a.png").read_bytes()
        assert {path.name for path in (folder / "models").iterdir()} == {"pyramid.gltf", "pyramid.bin"}
    (tmp_path / "kit/my skins/a.png").unlink()
    with pytest.raises(InputError, match=r"export\.scenes\.house: .*my skins/a\.png"):
        bake(*village, "targets=[godot]", f"export.scenes.house={model}")


@pytest.mark.slow
def test_a_games_materials_replace_ours_and_must_exist(bake, village, tmp_path):
    (tmp_path / "project.godot").touch()
    (tmp_path / "mine.tres").touch()
    given = [*village, "targets=[godot]", f"out={tmp_path / 'level'}", "scatter.a={form:pine,spacing:40}"]
    bake(*given, *(f"export.materials.{name}=res://mine.tres" for name in ("tiles", "ground", "pine")))
    using = {path.name for path in tmp_path.rglob("*.tscn") if "res://mine.tres" in path.read_text()}
    assert using == {"home.tscn", "tile_0_0.tscn", *(f"chunk_{i}_{j}.tscn" for i in range(4) for j in range(4))}
    for override, message in {
        "export.materials.tiles=res://mien.tres": r"export\.materials\.tiles: .* has no res://mien\.tres.*mine\.tres",
        "export.scenes.house=[res://mine.tres,res://hut.tscn]": r"export\.scenes\.house\.1: .* has no res://hut\.tscn",
        "export.materials.tile=res://mine.tres": r"export\.materials\.tile: there is no such material.*tiles",
        "export.materials.tiles=mine.tres": "expected a res:// path",
        "export.tall.house=9": r"export\.tall\.house",
    }.items():
        with pytest.raises(InputError, match=message):
            bake(*given, override)


@pytest.mark.slow
@pytest.mark.godot
def test_a_village_of_models_in_a_wood_can_be_walked(village, shared_cache, tmp_path):
    godot()
    art = [f"export.scenes.house={write_pyramid(tmp_path)}", "export.scenes.hall=res://absent.tscn"]
    wood = ["scatter.wood={form:pine,spacing:4}", "export.materials.ground=res://absent.tres"]
    [trial] = walk_world(*village, *art, *wood, f"cache={shared_cache}", "walk.physics=jolt")
    assert (trial.faults, trial.counts["building"], trial.counts["verge"] > 0) == ([], 6, True)
