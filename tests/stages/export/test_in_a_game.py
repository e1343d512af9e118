"""A world built straight into a game's own folder."""

import json
import re
from pathlib import Path

import pytest

from pipeline.graph.own_paths import is_own
from pipeline.stages.export.godot.engine import run_godot
from pipeline.stages.surroundings.game import settle_for_game
from tests.godot import ask_godot, godot, write_files
from tests.stages.export.hillside import hillside
from tests.stages.export.test_world import PRESET


@pytest.mark.parametrize(
    ("out", "given", "settled"),
    [("assets/world", None, False), (".", None, False), ("../beside", None, True), ("assets/world", True, True)],
)
def test_godot_is_a_project_unless_out_lies_inside_one(tmp_path, monkeypatch, out, given, settled):
    write_files(tmp_path / "game", {"project.godot": b""})
    monkeypatch.chdir(tmp_path / "game")
    config = {"export": {"project": given}}
    settle_for_game(config, Path(out), [])
    assert config["export"]["project"] is settled


@pytest.mark.slow
@pytest.mark.godot
def test_a_games_pack_holds_the_world_that_was_built_into_it(bake, tmp_path, tmp_path_factory):
    game = tmp_path / "game"
    arguments = *hillside(tmp_path_factory), "targets=[godot]", f"out={game}/assets/world"
    assert (bake(*arguments).out / "godot/project.godot").exists()
    write_files(game, {"project.godot": b"config_version=5\n", "export_presets.cfg": PRESET})
    assert not (bake(*arguments).out / "godot/project.godot").exists()
    run_godot(godot(), game, "--export-pack", "pack", str(tmp_path / "game.pck"), seconds=300)
    shapes = ask_godot(
        tmp_path / "player",
        f"""
        ProjectSettings.load_resource_pack({json.dumps(str(tmp_path / "game.pck"))})
        var world = load("res://assets/world/godot/world/world.tscn").instantiate()
        root.add_child(world)
        return world.find_children("*", "CollisionShape3D", true, false).map(func(each): return each.shape.get_class())
        """,
    )
    assert {"BoxShape3D", "HeightMapShape3D"} <= set(shapes)


@pytest.mark.slow
def test_a_default_world_can_be_shared_and_tells_nothing_of_this_machine(bake, tmp_path_factory, shared_cache):
    arguments = hillside(tmp_path_factory)
    world = bake(*arguments)
    results = world._done.results.values()
    paths = [(each.task.step.stage, path) for each in results for path in each.stored.files]
    assert len(paths) > 100 and [(stage.name, path) for stage, path in paths if not is_own(stage, path)] == []
    absolute = re.compile(rb"(?<![.\w])" + re.escape(str(tmp_path_factory.getbasetemp()).encode()))
    assert [path for path in world.out.rglob("*") if path.is_file() and absolute.search(path.read_bytes())] == []
