import numpy as np
import pytest

from pipeline import to_dataset
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures import text
from pipeline.stages.pictures.canvas import ACCENT, PAPER, terrain_canvas
from pipeline.stages.pictures.frame import Frame, around, round_step, whole
from pipeline.stages.pictures.shade import NO_GROUND, hillshade, resampled
from pipeline.stages.pictures.text import typeset

Z, X = np.mgrid[:61, :101].astype(np.float32) * 10
CONE = 250 - 0.8 * np.hypot(X - 500, Z - 300)


def terrain_of(height, sea_level=None):
    return Heightfield(height, 10.0, sea_level)


def colour_at(canvas, x, z):
    return canvas.image.getpixel(tuple(canvas.pixels([x, z])[0].astype(int)))


@pytest.mark.parametrize(
    ("frame", "size"), [(Frame(200, 100, 400, 300), (300, 300)), (Frame(100, 100, 900, 500), (16, 8))]
)
def test_each_pixel_shows_the_ground_under_its_middle(frame, size):
    x, z = (
        low + (np.arange(count) + 0.5) * span / count
        for low, span, count in zip(frame[:2], frame.size, size, strict=True)
    )
    assert np.abs(resampled(X + 2 * Z, 10, frame, size) - (x + 2 * z[:, None]))[1:-1, 1:-1].max() < 2


def test_the_light_comes_from_the_north_west_and_the_sea_is_blue():
    canvas = terrain_canvas(terrain_of(CONE, sea_level=0))
    assert sum(colour_at(canvas, 400, 200)) > sum(colour_at(canvas, 600, 400)) + 100
    red, _, blue = colour_at(canvas, 50, 50)
    assert blue > red + 50


def test_voids_and_what_is_off_the_map_are_blank():
    terrain = terrain_of(np.where(X < 200, np.nan, CONE))
    picture = hillshade(terrain, Frame(0, 0, 1200, 600), (120, 60))
    assert np.flatnonzero((picture != NO_GROUND).any(axis=(0, 2))).tolist() in (
        list(range(19, 100)),
        list(range(20, 100)),
    )
    assert (hillshade(terrain, Frame(5000, 0, 6000, 600), (10, 6)) == NO_GROUND).all()


def test_shapes_land_on_their_metres_and_stay_inside_the_frame():
    canvas = terrain_canvas(terrain_of(CONE * 0))
    canvas.line([[300, 100], [5000, 100]], ACCENT, 4)
    canvas.dot([700, 500], 4, (1, 2, 3))
    canvas.polygons([[[0, 400], [100, 400], [100, 500], [0, 500]]], (4, 5, 6))
    canvas.tint((X > 800) & (Z > 300), 10, (7, 8, 9), 1)
    canvas.dot([-9000, 0], 4, ACCENT)
    canvas.lines([], ACCENT)
    found = [colour_at(canvas, *at) for at in ((600, 100), (700, 500), (50, 450), (900, 500), (1020, 100))]
    assert found == [ACCENT, (1, 2, 3), (4, 5, 6), (7, 8, 9), PAPER]
    assert colour_at(canvas, 280, 100) != ACCENT


def test_a_frame_holds_its_points_and_little_else():
    chance, everything = np.random.default_rng(0), Frame(0, 0, 80_000, 50_000)
    for _ in range(300):
        points = np.clip(
            chance.random(2) * everything.size + chance.normal(0, 10 ** chance.uniform(1, 4.5), (5, 2)),
            0,
            everything.size,
        )
        frame = around(points, everything, margin=0.1, aspect=1.25)
        assert (points >= np.array(frame[:2]) - 1e-6).all()
        assert (points <= np.array(frame[2:]) + 1e-6).all()
        assert frame.size[1] <= max(1.5 * np.ptp(points, axis=0).max(), 240)


def test_a_frame_is_no_larger_than_the_map_needs():
    assert around([[0, 0], [1000, 600]], whole(terrain_of(CONE)), aspect=1000 / 600) == pytest.approx((0, 0, 1000, 600))


def test_ticks_fall_on_round_numbers():
    assert [round_step(span, 10) for span in (1, 95, 101, 4000)] == [0.1, 10, 20, 500]


def test_text_is_one_line_within_its_width():
    assert typeset("Bob's\n[inn]\t100%\0", 14)[0] == "Bob's [inn] 100%"
    line, font = typeset("very " * 999, 14, width=100)
    assert line.endswith("...")
    assert font.getlength(line) <= 100


def test_without_a_font_for_it_text_is_simplified_or_replaced_and_never_drawn_as_boxes(monkeypatch):
    monkeypatch.setattr(text, "SYSTEM_FONTS", ())
    found = [typeset(name, 14, otherwise="Town")[0] for name in ("Höhe", "Inn 🍺", "東京", "🍺", "")]
    assert found == ["Hohe", "Inn", "Town", "Town", "Town"]


def test_japanese_is_drawn_as_typed_where_the_system_has_a_font_for_it():
    if not any(path.is_file() and "CJK" in path.name for path in text.SYSTEM_FONTS):
        pytest.skip("Noto Sans CJK is not installed")
    line, font = typeset("東京", 20)
    assert line == "東京"
    assert bytes(font.getmask("東")) != bytes(font.getmask("京"))


def test_a_plug_in_may_draw_on_the_terrain_as_the_dataset_that_it_receives():
    terrain = terrain_of(CONE, sea_level=0.0)
    assert (
        terrain_canvas(to_dataset(terrain), title="The route").png() == terrain_canvas(terrain, title="The route").png()
    )
