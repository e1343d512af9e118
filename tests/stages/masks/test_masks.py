import io
import json

import numpy as np
import pytest
from PIL import Image

from pipeline.stages.export.heightmaps.splats import Painting
from pipeline.stages.export.heightmaps.terrain3d import terrain3d_files
from pipeline.stages.export.heightmaps.unity import unity_files
from pipeline.stages.export.land_colours import shade
from pipeline.stages.geometry.footprints import PLOT, STRUCTURE, Footprint, Footprints
from pipeline.stages.masks import stage as stages
from pipeline.stages.masks.paint import Square, as_bytes, cover_of
from pipeline.stages.model.heightfield import Heightfield
from tests.godot import ask_godot
from tests.stages.scatter.meadows import Planted, ground_of

PAINTING = Painting(None, (31.0, 48.0), (0.55, 0.95))
FOOTPRINTS = (
    Footprint("road", np.array([[100.0, 300.0], [560.0, 300.0]]), 6.0),
    Footprint(STRUCTURE, np.array([[100.0, 350.0], [200.0, 350.0]]), 6.0),
    Footprint(PLOT, np.array([[200.0, 200.0], [210.0, 200.0], [210.0, 220.0], [200.0, 220.0]])),
)


class Land:
    """A sea in the west, a plain, and a slope of 45° east of x=530. Pines grow in the plain. It is four tiles."""

    def __init__(self):
        def height(x, z):
            return np.where((x > 570) & (z < 10), np.nan, np.minimum(x - 50, 5) + np.maximum(x - 530, 0))

        self.ground = ground_of(height, 580, 1.0, sea_level=0.0)
        moved = np.zeros(self.ground.shape, np.float32)
        moved[400, 100], moved[400, 110] = -1, 3
        self.ground = self.ground.replaced(moved=moved)
        self.planted = Planted(self.ground, FOOTPRINTS, pines={"form": "pine", "spacing": 4.0, "slope": (0, 5)})
        self.wetness = Heightfield(np.linspace(0, 1, 59)[:, None].repeat(59, axis=1), 10.0)
        listed = stages.mask_plots(self.ground, self.wetness, self.planted.species, Footprints(FOOTPRINTS))
        self.tiles = self.run(stages.mask_tile, listed, classes=dict.fromkeys(["road", "path"]), deepest=2.0, bank=8.0)
        self.masks = {name: each.values for name, each in stages.masks(self.ground, self.tiles).data_vars.items()}

    def run(self, function, items, **keys):
        return {
            item.key: function(
                {key: self.planted.tiles[key] for key in item.needs["scatter_tile"]},
                self.planted.species,
                item=item.value,
                **keys,
            )
            for item in items
        }


@pytest.fixture(scope="module")
def land():
    return Land()


def test_each_mask_has_its_known_values(land):
    masks = land.masks
    assert masks["road_road"][296:305, 513].tolist() == [0, 128, 255, 255, 255, 255, 255, 128, 0]
    assert masks["road_road"][340:360].max() == masks["road_path"].max() == 0  # a bridge paints no road under it
    assert masks["plots"].sum() / 255 == pytest.approx(200, abs=0.5)
    assert (masks["cut"][400, 100], masks["fill"][400, 110], masks["fill"][400, 100]) == (128, 255, 0)
    assert masks["water"][100, 49:53].tolist() == [255, 255, 0, 0]
    assert masks["slope"][100, [300, 550]].tolist() == [0, 128]
    assert (masks["wetness"][0, 54], masks["wetness"][0, 58], masks["wetness"][290, 300]) == (128, 0, 128)
    assert masks["cover_pines"][50:150, 100:500].mean() > 240
    assert masks["cover_pines"][:, 550:].max() == 0


def test_cover_has_no_seams(land):
    whole = Square((0, 0), land.ground.shape, 1.0, land.wetness)
    at_once = as_bytes(cover_of(whole, land.planted.all, land.planted.species["pines"].spread))
    assert np.abs(at_once.astype(int) - land.masks["cover_pines"]).max() <= 1


def test_woods_and_wetness_darken_the_ground(land):
    listed = stages.tint_plots(land.ground, land.wetness, land.planted.species)
    wet = {item.key: stages.wet_tile(item=item.value) for item in listed}
    tints = stages.ground_tints(land.ground, land.run(stages.wooded_tile, listed), wet)
    assert (tints.wooded == land.masks["cover_pines"]).all()
    rows, cols, none = np.array([560]), np.array([300]), np.zeros(1)
    bare, wooded, wet = (
        shade(land.ground, rows, cols, (0, 50), *masks)[1].sum()
        for masks in ((none, none), (tints.wooded[rows, cols], none), (none, tints.wet[rows, cols]))
    )
    assert max(wooded, wet) < bare - 15


def test_splat_maps_match_the_heights_and_their_weights_add_up(land):
    files = unity_files(land.ground, land.tiles, painting=PAINTING)
    listing = json.loads(files["unity/masks.json"])
    pictures = [files[f"unity/heights.splat{number}.png"] for number in range(len(listing["splats"]))]
    weights = np.dstack([np.asarray(Image.open(io.BytesIO(each))) for each in pictures])
    assert weights.shape[:2] == (1025, 1025)
    assert (weights.sum(axis=2) == 255).all()
    strongest = np.array(listing["textures"])[weights.argmax(axis=2)[[300, 210, 100, 100], [300, 205, 20, 560]]]
    assert strongest.tolist() == ["road_road", "plots", "water", "slope"]
    grey = np.asarray(Image.open(io.BytesIO(files["unity/masks/heights.plots.png"])))
    assert (grey[:581, :581] == land.masks["plots"]).all()
    without = unity_files(land.ground, land.tiles, painting=Painting(False, PAINTING.rock, PAINTING.wet))
    assert set(without) == {"unity/heights.raw", "unity/heights.raw.json"}


@pytest.mark.godot
@pytest.mark.slow
def test_godot_reads_the_control_map_as_terrain3d_decodes_it(land, tmp_path):
    script = """
    var image = Image.load_from_file(ProjectSettings.globalize_path("res://terrain3d/control.exr"))
    image.convert(Image.FORMAT_RF)
    var data = image.get_data()
    var wide = image.get_width()
    return [[300, 300], [297, 300], [0, 580]].map(func(at): return data.decode_u32(4 * (at[0] * wide + at[1])))
    """
    files = terrain3d_files(land.ground, land.tiles, painting=PAINTING)
    road = json.loads(files["terrain3d/masks.json"])["textures"].index("road_road")
    middle, edge, void = (
        (bits >> 27 & 31, bits >> 22 & 31, bits >> 14 & 255, bits >> 2 & 1)
        for bits in map(int, ask_godot(tmp_path, script, files))
    )
    assert middle == (road, road, 0, 0)
    assert (edge[0], edge[1] != road, 60 < edge[2] < 128) == (road, True, True)
    assert void[3] == 1
