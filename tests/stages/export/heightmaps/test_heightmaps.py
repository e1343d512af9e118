import io
import json
from functools import partial

import numpy as np
import OpenEXR
import pytest
from PIL import Image

from pipeline import BuildError
from pipeline.stages.export.heightmaps import terrain3d, unity, unreal
from pipeline.stages.export.heightmaps.splats import Painting
from pipeline.stages.model.heightfield import Heightfield
from tests.godot import ask_godot, write_files
from tests.stages.terrain.read.samples import HILL, hill, load, refusal, save_npy

terrain3d_files, unity_files, unreal_files = (
    partial(files, mask_tile={}, painting=Painting(None, (30, 50), (0.5, 1)))
    for files in (terrain3d.terrain3d_files, unity.unity_files, unreal.unreal_files)
)
pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

EXPORTS = {
    "terrain3d/heights.exr": terrain3d_files,
    "terrain3d/heights.r16": terrain3d_files,
    "unity/heights.raw": unity_files,
    "unreal/heights.png": unreal_files,
}
HALF_A_CODE = np.ptp(HILL) / 65534 / 2 + 2e-5
COLLARED = np.where(np.arange(56) < 3, np.nan, HILL - 150).astype(np.float32)


def terrain_of(height, cell=2.5):
    return Heightfield(height, cell, 110.0)


def written(folder, files):
    write_files(folder, files)
    return folder


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("height", [HILL, HILL.T, COLLARED, HILL * 0], ids=["wide", "deep", "collared", "flat"])
def test_our_loader_reads_each_export_back_unmirrored_with_no_keys(tmp_path, name, height):
    again = load(written(tmp_path, EXPORTS[name](terrain_of(height))) / name)
    np.testing.assert_allclose(again.height, height, rtol=0, atol=0 if name.endswith("exr") else HALF_A_CODE)
    assert (again.cell, again.sea_level) == (2.5, 110)


@pytest.mark.parametrize("name", [name for name in EXPORTS if not name.endswith("exr")])
def test_the_sidecars_figures_are_enough_to_read_a_file_without_it(tmp_path, name):
    files = EXPORTS[name](terrain_of(HILL))
    told = json.loads(files[f"{name}.json"])
    path = written(tmp_path, {name: files[name]}) / name
    again = load(path, cell=told["cell"], range=told["range"], shape=told["shape"])
    assert np.abs(again.height[:40, :56] - HILL).max() <= HALF_A_CODE
    assert (list(again.extent), told["origin"]) == (told["size"], [0, 0])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text[:80],
        lambda text: b"",
        lambda text: text.replace(b"heights 1", b"heights 9"),
        lambda text: text.replace(b"uint16", b"feet"),
    ],
)
def test_a_damaged_sidecar_is_named(tmp_path, change):
    files = unreal_files(terrain_of(HILL))
    files["unreal/heights.png.json"] = change(files["unreal/heights.png.json"])
    assert "heights.png.json" in refusal(written(tmp_path, files) / "unreal/heights.png")


def test_terrain3d_gets_rgb_floats_in_metres(tmp_path):
    path = written(tmp_path, terrain3d_files(terrain_of(HILL))) / "terrain3d/heights.exr"
    assert np.array_equal(OpenEXR.File(str(path)).channels()["RGB"].pixels[:40, :56], np.dstack([HILL] * 3))


@pytest.mark.parametrize(
    ("shape", "region", "size"),
    [((40, 56), 256, [256, 256]), ((257, 256), 256, [256, 512]), ((3, 4097), 512, [4608, 512])],
)
def test_terrain3d_gets_at_most_16_whole_regions_a_side_and_no_shelf(shape, region, size):
    height = hill(*shape)
    files = terrain3d_files(terrain_of(height))
    exr, r16 = (json.loads(files[f"terrain3d/heights.{ending}.json"]) for ending in ("exr", "r16"))
    assert exr["terrain3d"]["region_size"] == r16["terrain3d"]["region_size"] == region
    assert exr["shape"][::-1] == r16["terrain3d"]["r16_size"] == size
    low, high = r16["terrain3d"]["r16_range"]
    metres = low + np.frombuffer(files["terrain3d/heights.r16"], "<u2").reshape(size[::-1]) / 65535 * (high - low)
    assert np.abs(metres[shape[0] - 1 :, : shape[1]] - height[-1]).max() < 0.002
    assert np.abs(metres[: shape[0], shape[1] - 1 :] - height[:, -1:]).max() < 0.002


@pytest.mark.parametrize(
    ("export", "height", "cell", "limit", "key"),
    [
        (terrain3d_files, HILL, 0.2, "0.25 to 100 m", "terrain.wide"),
        (terrain3d_files, HILL, 101, "0.25 to 100 m", "terrain.wide"),
        (terrain3d_files, hill(2, 16_385), 1, "16,384", "terrain.crop"),
        (unity_files, HILL * 100, 100, "10,000 m", "terrain.tall"),
        (unity_files, HILL, 4000, "100,000 m", "terrain.wide"),
    ],
)
def test_what_an_engine_would_clamp_is_refused(export, height, cell, limit, key):
    with pytest.raises(BuildError, match=f"{limit}.*{key}"):
        export(terrain_of(height, cell))


@pytest.mark.parametrize(
    ("shape", "cell", "side", "tiles"),
    [
        ((2, 9), 2.5, 33, 1),
        ((40, 56), 2.5, 65, 1),
        ((65, 65), 2.5, 65, 1),
        ((3, 4100), 2.5, 4097, 2),
        ((70, 140), 900, 65, 6),
    ],
)
def test_unitys_arithmetic_puts_every_sample_where_it_was(shape, cell, side, tiles):
    height = hill(*shape)
    files = unity_files(terrain_of(height, cell))
    assert len(files) == 2 * tiles
    found = np.full(shape, np.nan)
    for name in (name for name in files if name.endswith(".raw")):
        settings = json.loads(files[f"{name}.json"])["unity"]
        assert (settings["resolution"], settings["flip_vertically"]) == (side, True)
        northward = np.frombuffer(files[name], "<u2").reshape(side, side)[::-1]
        (x, y, north), (width, tall, length) = settings["position"], settings["terrain_size"]
        assert width == length <= 100_000
        cols = np.round((x + np.linspace(0, width, side)) / cell).astype(int)
        rows = np.round(-(north + np.linspace(0, length, side)) / cell).astype(int)
        inside = rows < shape[0], cols < shape[1]
        found[np.ix_(rows[inside[0]], cols[inside[1]])] = y + northward[np.ix_(*inside)] / 65536 * tall
    assert np.abs(found - height).max() < 0.002


@pytest.mark.parametrize(("shape", "size"), [((40, 56), (64, 64)), ((64, 127), (127, 64)), ((9, 2049), (2143, 127))])
def test_unreals_arithmetic_gives_the_heights_in_centimetres(shape, size):
    files = unreal_files(terrain_of(hill(*shape)))
    picture, settings = (
        Image.open(io.BytesIO(files["unreal/heights.png"])),
        json.loads(files["unreal/heights.png.json"])["unreal"],
    )
    assert (picture.mode, picture.size, settings["scale"][:2]) == ("I;16", size, [250, 250])
    centimetres = (np.asarray(picture, float) - 32768) / 128 * settings["scale"][2] + settings["location"][2]
    assert np.abs(centimetres[: shape[0], : shape[1]] / 100 - hill(*shape)).max() < 0.002


@pytest.mark.parametrize(("shape", "tiles"), [((3, 8161), 1), ((3, 8193), 2), ((16_385, 3), 3)])
def test_unreal_gets_landscapes_of_at_most_8191_quads_that_share_their_edges(shape, tiles):
    height = hill(*shape)
    files = unreal_files(terrain_of(height))
    assert len(files) == 2 * tiles
    found = np.full(shape, np.nan)
    for name in (name for name in files if name.endswith(".png")):
        picture, settings = Image.open(io.BytesIO(files[name])), json.loads(files[f"{name}.json"])["unreal"]
        component = settings["section_size"] * settings["sections_per_component"][0]
        assert picture.size == tuple(count * component + 1 for count in settings["components"])
        assert max(picture.size) - 1 <= 8191
        (x, y, z), scale = settings["location"], settings["scale"]
        part = found[round(y / scale[1]) :, round(x / scale[0]) :][: picture.height, : picture.width]
        assert np.isfinite(part).any() == (x + y > 0)
        part[:] = ((np.asarray(picture, float) - 32768) / 128 * scale[2] + z)[: len(part), : part.shape[1]] / 100
    assert np.abs(found - height).max() < 0.002


@pytest.mark.godot
def test_godot_loads_the_exr_with_its_corners_in_place(tmp_path):
    script = """
        var image = Image.load_from_file(ProjectSettings.globalize_path("res://terrain3d/heights.exr"))
        return [Vector2i(0, 0), Vector2i(55, 0), Vector2i(0, 39), Vector2i(55, 39)].map(
            func(at): return image.get_pixelv(at).r)
    """
    height = HILL - np.float32(120.123)
    corners = ask_godot(tmp_path, script, terrain3d_files(terrain_of(height)))
    assert corners == pytest.approx(height[::39, ::55].ravel().tolist(), abs=1e-5)


def test_the_three_are_targets(bake, tmp_path):
    world = bake(
        "terrain=file", f"terrain.path={save_npy(tmp_path, HILL)}", "terrain.cell=2", "targets=[terrain3d,unity,unreal]"
    )
    assert all((world.out / name).is_file() and (world.out / f"{name}.json").is_file() for name in EXPORTS)
