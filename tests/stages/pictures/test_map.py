import io

import numpy as np
import pytest
import xarray as xr
from PIL import Image

from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.export.map.file import HAIRPIN, LEFT, SPUR, STREET, TOP, map_file
from pipeline.stages.export.map.ground import map_frames, map_ground, map_overview
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.materials import material_of
from pipeline.stages.pictures.canvas import ACCENT, Canvas
from pipeline.stages.pictures.frame import Frame

WAY = np.array([[0, 40, 0], [200, 20, 0], [204, 20, 0], [204, 20, 8], [200, 20, 8], [0, 0, 100], [0, 0, 260]], float)
CORNER = np.array([30_000.0, 0, 20_000])


def draw(name="Rindfoot", way=WAY, street=5, landings=((1, 4),)):
    """A short way, a house and a city, in the middle of a map of 80 km."""
    terrain = Heightfield(np.zeros((81, 81)), 1000.0)
    house, block = (CORNER + at for at in ([20, 0, 200], [350, 0, 250]))
    markers = {
        "way": {"width": 4.0, "points": (CORNER + way).tolist(), "landings": landings, "street": street},
        "town": {"name": name},
        "buildings": [{"at": house.tolist()}],
        "city": {"origin": np.add(CORNER, [300, 0, 200]).tolist(), "tile": 2, "size": [50, 50]},
        "spur": {"points": np.add(CORNER, [[2, 0, 120], [300, 0, 220]]).tolist()},
    }
    figures = {"length_m": 600, "drop_m": 40, "hairpins": len(landings), "max_height_m": 3}
    heights = xr.Dataset(
        {"points": (("joint", "xyz"), CORNER + way), "ground": ("joint", way[:, 1] - 3)}, attrs={"figures": figures}
    )
    boxes = make_boxes([house, block], [12, 4, 12], tag="roof", material=["hide", "tone2"], part=["town", "city"])
    overview, world_markers = map_overview(terrain), xr.Dataset(attrs={"markers": markers})
    frames = map_frames(overview, world_markers, height=800, margin=0.1)
    image = Image.open(
        io.BytesIO(map_file(map_ground(terrain, frames), overview, world_markers, heights, boxes)["map.png"])
    )
    main = frames.attrs["views"]["main"]
    return Canvas(image, Frame(*main["frame"]), (LEFT, TOP), tuple(main["size"])), frames


def test_a_short_way_on_a_huge_map_fills_the_picture_and_everything_is_where_the_axes_say():
    canvas, _ = draw()
    assert max(canvas.frame.size) < 700
    expected = {
        (100, 0): ACCENT,
        (0, 180): STREET,
        (151, 170): SPUR,
        (20, 200): material_of("hide").rgb,
        (350, 250): material_of("tone2").rgb,
    }
    assert {
        at: canvas.image.getpixel(tuple(canvas.pixels(CORNER[::2] + at)[0].astype(int))) for at in expected
    } == expected
    x, y = canvas.pixels(np.add(CORNER[::2], [202, 4]))[0].astype(int)
    assert (np.asarray(canvas.image)[y - 30 : y + 30, x - 30 : x + 30] == HAIRPIN).all(axis=2).any()


def test_a_small_change_to_the_way_keeps_the_shaded_ground():
    moved = WAY.copy()
    moved[1:5, 0] += 30
    assert draw(way=moved)[1].identical(draw()[1])


@pytest.mark.parametrize("name", ["東京", 'a "b"\n[c] 100%', "", "x" * 5000, "🌋"])
def test_any_name_changes_nothing_but_its_own_lettering(name):
    plain, named = (np.asarray(draw(each)[0].image) for each in ("Rindfoot", name))
    assert 0 < (plain != named).any(axis=2).mean() < 0.02


def test_a_way_of_one_piece_with_no_street_is_drawn():
    canvas, _ = draw(way=WAY[:2], street=1, landings=())
    colours = {colour for _, colour in canvas.image.getcolors(2**24)}
    assert ACCENT in colours
    assert not {STREET, HAIRPIN} & colours
