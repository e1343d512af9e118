import math
import re

import numpy as np
import pytest

from pipeline import InputError
from pipeline.stages.deck.boxes import join_boxes, make_boxes, rotation_of, yaw_of
from pipeline.stages.export.godot.building_scenes import BuildingScenes
from pipeline.stages.export.godot.own_art import OwnArt
from pipeline.stages.export.godot.world_scene import world_scene_files
from pipeline.stages.model.scene import Part, Scene
from pipeline.stages.walk.command import walk, walk_world
from pipeline.store.codec import from_dataset
from tests.godot import godot, write_files
from tests.stages.export.hillside import hillside


@pytest.fixture
def spoiled(bake, tmp_path_factory):
    """Walk the hillside with its boxes changed after the build's own checks, and return each engine's faults."""
    godot()
    world = bake(*hillside(tmp_path_factory), "targets=[godot]")

    def faults(change, physics="godot"):
        boxes = change(world["emit_boxes"].copy(deep=True), world["relax_heights"]["points"].values)
        kept = [part for part in from_dataset(Scene, world["scene"]).parts if part.id not in ("Deck", "Town")]
        changed = Part("Deck", "deck", boxes)
        write_files(world.out, world_scene_files(Scene((*kept, changed)), BuildingScenes({}, {}), {}, art=OwnArt()))
        keys = f"cache={world.config['cache']}", f"walk.project={world.out / 'godot'}", f"walk.physics={physics}"
        return [trial.faults for trial in walk_world(*hillside(tmp_path_factory), *keys)]

    faults.points = world["relax_heights"]["points"].values
    return faults


@pytest.mark.godot
def test_the_default_world_is_walked_on_both_engines_and_out_is_left_alone(bake, tmp_path, capsys):
    godot()
    status = walk([f"cache={bake('targets=[markers]').config['cache']}", f"out={tmp_path / 'out'}"])
    report = capsys.readouterr().out
    assert status == 0, report
    assert re.findall(r"(.*): passed", report) == ["GodotPhysics3D", "Jolt Physics"]
    assert all(300 < int(seconds) < 600 for seconds in re.findall(r"down in (\d+) s", report))
    for part in ("down in", "9 buildings", "3 ramps", "far corner"):
        assert report.count(part) == 2
    assert not (tmp_path / "out").exists()


@pytest.mark.godot
def test_a_parapet_across_the_deck_stops_the_walk_at_its_place(spoiled):
    def lay_parapet(boxes, points):
        turn = rotation_of(yaw_of((points[6] - points[5])[::2]))
        wall = make_boxes(points[5] + [0, 0.7, 0], [4, 1.4, 0.3], turn, tag="wall", material="concrete")
        return join_boxes([boxes, wall])

    for down, up in spoiled(lay_parapet, "both"):
        for fault in (down, up):
            place = re.search(r"stopped at x=(\S+) y=(\S+) z=(\S+), .* against World/Deck/Solid/wall_", fault)
            assert math.dist(map(float, place.groups()), spoiled.points[5]) < 1.5


@pytest.mark.godot
def test_parapets_too_low_to_hold_a_jump_are_found_on_ramps_and_landings(spoiled):
    def sink_parapets(boxes, points):
        boxes["center"].values[(boxes["tag"] == "wall") & (boxes["part"] == "deck"), 1] -= 0.7
        return boxes

    (faults,) = spoiled(sink_parapets)
    assert all(fault.startswith("Jumping") and "left the deck" in fault for fault in faults)
    assert sum("of piece" in fault for fault in faults) == 6
    assert any("of landing 1" in fault for fault in faults)


@pytest.mark.godot
def test_a_hole_in_the_deck_is_found(spoiled):
    def remove_floors(boxes, points):
        near = np.linalg.norm(boxes["center"].values - (points[7] + points[8]) / 2, axis=1) < 3
        return boxes.isel(box=~(near & (boxes["tag"].values == "floor")))

    (faults,) = spoiled(remove_floors)
    assert re.match("Walking down the way, the character (left|went under|dropped)", faults[0])


@pytest.mark.godot
def test_a_drop_is_found(spoiled):
    def lay_ski_jump(boxes, points):
        ramp = rotation_of(yaw_of((points[-1] - points[-2])[::2]), 0.2)
        return join_boxes(
            [boxes, make_boxes(points[-6] + [0, 0.2, 0], [3, 0.1, 7], ramp, tag="floor", material="concrete")]
        )

    (faults,) = spoiled(lay_ski_jump)
    assert re.match("Walking down the way, the character dropped", faults[0])


@pytest.mark.godot
def test_a_sill_too_high_for_a_stock_character_is_found(spoiled):
    def raise_floor(boxes, points):
        boxes["center"].values[np.flatnonzero((boxes["owner"] == "hall_1") & (boxes["tag"] == "floor"))[0], 1] += 0.2
        return boxes

    ((fault,),) = spoiled(raise_floor)
    assert "into and out of hall_1, the character stopped" in fault


def test_a_missing_godot_is_explained(monkeypatch, tmp_path):
    monkeypatch.delenv("GODOT", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"not on PATH.*godotengine\.org.*walk\.godot"):
        walk([])


@pytest.mark.godot
def test_a_world_far_from_the_origin_is_walked_with_voids_in_its_terrain(bake, tmp_path):
    godot()
    z, x = np.mgrid[0:6001:30, 0:6601:30]
    height = 900 - 0.2 * z + 5 * np.sin(x / 100)
    height[:70, :70] = np.nan
    np.save(tmp_path / "wide.npy", height.astype(np.float32))
    world = ["terrain=file", f"terrain.path={tmp_path / 'wide.npy'}", "terrain.cell=30", "town.buildings=[]"]
    world += ["start=[6000,5200]", "town.at=[6050,5500]", f"cache={bake('targets=[walk_settings]').config['cache']}"]
    assert [(trial.faults, trial.shifted) for trial in walk_world(*world)] == [([], True)] * 2
