import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from pipeline import BuildError, InputError, from_dataset
from pipeline.stages.city import jsonl, tiled
from pipeline.stages.city.cells import PARK, ROAD
from pipeline.stages.city.fields import flood_fields
from pipeline.stages.city.picture import PALETTE, flood_picture
from pipeline.stages.city.results import CityPlan, Floods
from pipeline.stages.city.stretches import measure
from pipeline.stages.city.tiled_files import tiled_files
from tests.godot import missing, write_files
from tests.stages.city.cities import City, drawn

HEADER = '{"format": 1, "width": 16, "height": 2, "tile": 2.5}'
GOOD = f'{HEADER}\n"a3bd12"\n"a16"\n'


def read(tmp_path, text):
    (tmp_path / "city.jsonl").write_bytes(text.encode())
    return jsonl.read(tmp_path / "city.jsonl")


def test_rows_are_runs_of_a_letter_and_a_count(tmp_path):
    cells, tile = read(tmp_path, GOOD)
    assert cells.tolist() == [[0, 0, 0, 1] + [3] * 12, [0] * 16]
    assert jsonl.encode(cells, tile).decode() == GOOD


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GOOD,
        GOOD.replace("\n", "\r\n"),
        GOOD.strip(),
        GOOD.replace("\n", " \n\n"),
        GOOD.replace("a3", "aa1a"),
    ],
)
def test_a_file_as_editors_save_it_reads_the_same(tmp_path, text):
    assert jsonl.encode(*read(tmp_path, text)).decode() == GOOD


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a16", "a15", "line 3: the row is short: expected 16 cells, got 15"),
        ("bd", "bz", "line 2: unknown letter 'z' at col 4"),
        ("d12", "d13", "line 2: the run d13 at col 4 goes past"),
        ("d12", "d" + "9" * 5000, "line 2: the run d9+ at col 4 goes past"),
        ("a3", "a0a3", "line 2: the run a0 at col 0 is empty"),
        ("a16", "16a", "line 3: expected a row of letters"),
        ('"a16"', "a16", "line 3: expected UTF-8 JSON"),
        ('"a16"', '\n\n"a1"', "line 5: the row is short"),
        ('"a16"', "", "line 2: the file ends after 1 rows"),
        ('"a16"', '"a16"\n"a16"', "line 4: expected 2 rows"),
        ('"format": 1', '"format": 2', "line 1: expected format 1"),
        ('"width": 16', '"width": 100000', "line 1: expected a whole width from 1 to 4096"),
        ("2.5", "NaN", "line 1: expected a tile"),
        (HEADER, "", "line 2: expected a header"),
        (GOOD, "", "line 1: expected a header"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_refused_with_its_line_number(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        ("..... ##### #..##", r"street is walled off(.|\n)*2 cell\(s\) at col 1, row 2 \(x=3 m, z=6 m\)"),
        ("..... ----- #..##", r"street is walled off, and cannot be driven to"),
        ('..... ##### ###"#', r"open ground is walled off(.|\n)*col 3, row 2"),
        ("## ##", "no open cell"),
    ],
)
def test_what_is_walled_off_is_reported_with_its_place(picture, message):
    with pytest.raises(BuildError, match=message):
        City(cells=drawn(picture))


@pytest.mark.parametrize("seed", range(5))
def test_the_default_city_is_irregular_and_its_file_is_small(seed):
    city = City(seed=seed)
    streets = measure(city.cells)
    assert set(np.unique(streets.width[streets.plain])) == {2, 3, 4}
    areas = np.bincount(ndimage.label(city.cells != ROAD)[0].ravel())[1:]
    assert areas.max() > 2 * areas.min()
    labels, count = ndimage.label((city.cells == ROAD) & ~streets.plain)
    arms = [ndimage.label(ndimage.binary_dilation(labels == n + 1) & streets.plain)[1] for n in range(count)]
    assert arms.count(3) > arms.count(4)
    assert (city.cells == PARK).any()
    assert len(jsonl.encode(city.cells, city.tile)) <= 14_000


@pytest.mark.slow
def test_a_folder_is_no_plan(bake, tmp_path):
    with pytest.raises(InputError, match="got the folder"):
        bake("city=file", f"city.path={tmp_path}", "targets=[city]")


def test_a_seed_decides_the_plan():
    assert len({City(seed=seed).cells.tobytes() for seed in (1, 1, 2, -1)}) == 3


def test_a_layout_that_cannot_work_names_its_keys():
    with pytest.raises(InputError, match=r"city\.lane_width"):
        City("city.lane_width=5")


@pytest.mark.slow
def test_an_edited_plan_reruns_only_what_is_downstream(bake, tmp_path):
    def ran(*overrides):
        world = bake("targets=[city,flood_fields,city_boxes]", *overrides)
        return world, {stage["name"] for stage in world.stages if stage["status"] == "ran"}

    of_places = {"places", "city_style", "city_place_files"}  # what a level's cities would take from the plan
    first, _ = ran("city.size=40", "city.seed=77")
    path = shutil.copy(first.out / "city.jsonl", tmp_path / "mine.jsonl")
    assert ran("city=file", f"city.path={path}")[1] - of_places == {"subdivide_city"}
    path.write_text(path.read_text().replace('"a40"', '"a20ba19"', 1))
    edited, stages = ran("city=file", f"city.path={path}")
    assert stages - of_places == {"subdivide_city", "flood_fields", "city_boxes", "city_file"}
    assert (edited.out / "city.jsonl").read_text() == path.read_text()
    assert ran("city.size=40", "city.seed=77", "grade=0.21")[1] == set()


def test_tiled_draws_the_map_cell_for_cell(tmp_path):
    program = shutil.which("tmxrasterizer") or missing("tmxrasterizer is absent: install Debian's tiled")
    city = City("city.size=64")
    write_files(tmp_path, city.run(tiled_files, city.plan))
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run([program, "city.tmj", "drawn.png"], cwd=tmp_path, env=environment, check=True, timeout=120)
    expected = PALETTE[city.cells].repeat(tiled.TILE_PIXELS, 0).repeat(tiled.TILE_PIXELS, 1)
    assert np.array_equal(Image.open(tmp_path / "drawn.png").convert("RGB"), expected)


@pytest.mark.slow
def test_a_tiled_map_reads_back_even_with_flipped_tiles(bake, tmp_path):
    cells = drawn('....- -"#@-')
    document = json.loads(tiled.encode(cells, 2.0))
    document["layers"][0]["data"][7] |= 0x80000000
    (tmp_path / "mine.tmj").write_text(json.dumps(document))
    plan = bake("city=file", f"city.path={tmp_path / 'mine.tmj'}", "targets=[city]")["subdivide_city"]
    assert np.array_equal(plan["cells"], cells) and plan.attrs["tile"] == 2.0


@pytest.mark.parametrize(
    ("data", "message"), [([1, 0], "col 1, row 0 is empty"), ("AQAAAA==", "CSV"), ([1], "expected 2 x 1 tiles")]
)
def test_a_tiled_map_that_is_no_plan_is_refused(tmp_path, data, message):
    document = json.loads(tiled.encode(drawn(".."), 3.0))
    document["layers"][0]["data"] = data
    (tmp_path / "mine.tmj").write_text(json.dumps(document))
    with pytest.raises(InputError, match=message):
        tiled.read(tmp_path / "mine.tmj")


def test_the_picture_tints_only_what_the_flood_reaches():
    city = City("city.size=64")
    floods = from_dataset(Floods, city.run(flood_fields, city.plan, destinations={"north_west": (0, 0)}))
    plan = from_dataset(CityPlan, city.plan)
    pixels = np.asarray(flood_picture(plan, floods, side=64))
    tinted = (pixels != PALETTE[city.cells]).any(axis=-1)
    assert np.array_equal(tinted[12:], city.cells[12:] == ROAD)  # the goal's ring lies above
    assert flood_picture(plan, floods, side=30).size == (22, 22)
