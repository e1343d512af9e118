"""The engine's promises, on the real stages."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray as xr

from tests.pipeline.toy import contents

ROOT = Path(__file__).parent.parent
THE_WAY = {"terrain", "smooth", "site", "route", "relax_heights"}


@pytest.fixture(scope="module")
def own_cache(tmp_path_factory):
    """A cache that holds the default world, and that no other test fills."""
    return f"cache={tmp_path_factory.mktemp('own_cache')}"


@pytest.fixture(scope="module")
def default(bake, own_cache):
    return bake("town=A", "grade=0.25", own_cache)


def ran(world):
    return {stage["name"] for stage in world.stages if stage["status"] == "ran"}


@pytest.mark.slow
def test_the_default_world_has_four_hairpins_a_drop_of_300_m_and_nine_buildings(default):
    markers = json.loads((default.out / "markers.json").read_text())
    assert len(markers["way"]["landings"]) == 4
    assert len(markers["buildings"]) == 9
    assert 280 <= default.figures["drop_m"] <= 320
    assert 1700 <= default.figures["length_m"] <= 2300
    assert default.figures["max_height_m"] <= 17.7


@pytest.mark.slow
def test_the_default_targets_write_every_promised_file(default):
    names = "build.json markers.json boxes.json city.jsonl map.png world.glb report.html godot/world/world.tscn"
    assert [name for name in names.split() if not (default.out / name).is_file()] == []
    assert xr.open_zarr(default.out / "world.zarr", group="terrain")["height"].dims == ("z", "x")
    assert xr.open_zarr(default.out / "world.zarr", group="flood_fields").data_vars


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "reruns", "spared"),
    [
        ("grade=0.22", "route", {"terrain", "smooth", "subdivide_city", "flood_fields"}),
        ("town.name=Elsewhere", "plan_town", THE_WAY),
        ("town.buildings.0.sign=Inn", "plan_town", THE_WAY),
        ("city.seed=5", "flood_fields", THE_WAY | {"plan_town"}),
    ],
)
def test_a_change_reruns_only_its_own_part_of_the_world(bake, own_cache, default, change, reruns, spared):
    changed = ran(bake(own_cache, change))
    assert reruns in changed
    assert not changed & spared
    assert ran(bake(own_cache)) == set()


@pytest.mark.slow
def test_an_edit_to_city_code_reruns_nothing_of_the_way(tmp_path, own_cache, default):
    for folder in ("pipeline", "stages", "conf"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for path in (tmp_path / "stages/city").glob("*.py"):
        path.write_text(path.read_text(encoding="utf-8") + "\nEDITED = True\n", encoding="utf-8")
    command = [sys.executable, "-m", "pipeline", own_cache, "targets=[relax_heights,plan_town,city]"]
    subprocess.run(command, cwd=tmp_path, check=True)
    stages = json.loads((tmp_path / "outputs/world/build.json").read_text())["stages"]
    changed = {stage["name"] for stage in stages if stage["status"] == "ran"}
    assert "subdivide_city" in changed
    assert not changed & THE_WAY


@pytest.mark.slow
def test_a_clean_build_in_other_processes_gives_the_same_bytes(bake, tmp_path, default):
    clean = bake(f"cache={tmp_path}", "scheduler=processes")
    expected, found = contents(default.out), contents(clean.out)
    assert [path for path in expected | found if expected.get(path) != found.get(path)] == []
