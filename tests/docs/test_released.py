"""The Python examples of version 0.1's manual, and its examples/lamps.py. Never edit the files in released/."""

import json
import runpy
from pathlib import Path

import pytest
from PIL import Image

import pipeline
from pipeline.cli.main import main

RELEASED = Path(__file__).parent / "released"

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("scratch")]


def run(name):
    return runpy.run_path(str(RELEASED / f"{name}_1.txt"))


def install(page):
    """Saves a page's examples as one module, and gives the override that loads it."""
    blocks = [path.read_text("utf-8") for path in sorted(RELEASED.glob(f"{page}_*.txt"))]
    Path(f"old_{page}.py").write_text("\n".join(blocks), "utf-8")
    return f"plugins=[old_{page}]"


def read(world, name):
    return json.loads((world.out / f"{name}.json").read_text("utf-8"))


@pytest.mark.parametrize("page", ["readme", "commands"])
def test_a_script_builds_the_default_world(page):
    world = run(page)["world"]
    assert world["terrain"]["height"].shape == (2049, 2049)
    assert (world.out / "godot/world/world.tscn").is_file()


def test_the_floods_give_the_distances_that_the_example_asserts():
    assert run("city")["cells"].shape == (2, 3)


def test_the_walk_over_the_grid_ends():
    names = run("grid")
    assert names["steps"][names["face"]] <= 0
    assert (names["steps"][names["grid"]["spawns"].values] == 0).all()


def test_the_rules_are_listed(capsys):
    run("rules")
    assert "way crest" in capsys.readouterr().out


def test_a_stage_reads_the_way(bake):
    world = bake(install("plugins"), "targets=[posts]", "posts.every=5")
    assert world["posts"]["at"].values.tolist() == world["relax_heights"]["points"].values[::5].tolist()


def test_a_stage_fans_out_over_its_keys(capsys, shared_cache):
    """The example has no body, so it can only be planned."""
    assert main(["explain", install("plugins"), "targets=[tile]", "tile.count=2", f"cache={shared_cache}"]) == 0
    said = capsys.readouterr().out
    assert "tile[0]" in said and "tile[1]" in said and "tile[2]" not in said


def test_boxes_and_markers_are_added(bake):
    world = bake(install("files"), "targets=[boxes,markers]")
    markers = read(world, "markers")
    (finish,) = (each for each in markers["markers"] if each["name"] == "finish")
    assert finish["at"] == pytest.approx(markers["way"]["points"][-1], abs=1e-3)
    assert [box["size"] for box in read(world, "boxes")["boxes"] if box["material"] == "#8a5a3a"] == [[5, 0.3, 5]]


def test_a_sketch_is_drawn():
    world = pipeline.build(install("map"), "targets=[sketch]")
    with Image.open(world.out / "sketch.png") as picture:
        assert len(picture.convert("RGB").getcolors(1 << 24)) > 100


def test_the_lamps_stand_along_the_deck(bake):
    world = bake(install("lamps"), "lamps.spacing=8", "targets=[boxes,markers]")
    lights = [each for each in read(world, "markers")["markers"] if each["name"].startswith("lamp_")]
    assert len(lights) == world.figures["lamps"] > 100
