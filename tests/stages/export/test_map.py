import numpy as np
import pytest

from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.export.map.features import BUILDING, HAIRPIN
from pipeline.stages.export.strokes import BRIDGE, CLASSES, SPUR, STREET
from pipeline.stages.model.materials import material_of
from pipeline.stages.model.scene import Part, Scene
from pipeline.stages.pictures import text
from pipeline.stages.pictures.canvas import ACCENT, INK, WHITE
from pipeline.stages.pictures.room import Room
from tests.stages.export.scenes import level_ground, map_of, small_level

WAY = np.array([[0, 40, 0], [200, 20, 0], [204, 20, 0], [204, 20, 8], [200, 20, 8], [0, 0, 100], [0, 0, 260]], float)
CORNER = np.array([30_000.0, 0, 20_000])


def draw(name="Rindfoot", way=WAY, street=5, landings=((1, 4),)):
    """A short way, a house and a city, in the middle of a map of 80 km."""
    house, block = (CORNER + at for at in ([20, 0, 200], [350, 0, 250]))
    markers = {
        "way": {"width": 4.0, "points": (CORNER + way).tolist(), "landings": landings, "street": street},
        "town": {"name": name},
        "buildings": [{"at": house.tolist(), "size": [12, 4, 12]}],
        "city": {"origin": np.add(CORNER, [300, 0, 200]).tolist(), "tile": 2, "size": [50, 50]},
        "spur": {"width": 4.0, "points": np.add(CORNER, [[2, 0, 120], [300, 0, 220]]).tolist()},
    }
    boxes = make_boxes([house, block], [12, 4, 12], tag="roof", material=["hide", "tone2"], part=["town", "city"])
    return map_of(Scene((Part("All", "deck", boxes, sections=markers),)), level_ground(81, 1000.0))[:2]


def colour_at(canvas, at):
    return canvas.image.getpixel(tuple(canvas.pixels(at)[0].astype(int)))


def test_a_short_way_on_a_huge_map_fills_the_picture_and_everything_is_where_the_axes_say():
    canvas, _ = draw()
    assert max(canvas.frame.size) < 700
    expected = {
        (100, 0): ACCENT,
        (0, 180): STREET.colour,
        (151, 170): SPUR.colour,
        (20, 200): material_of("hide").rgb,
        (347, 247): material_of("tone2").rgb,
    }
    assert {at: colour_at(canvas, CORNER[::2] + at) for at in expected} == expected
    x, y = canvas.pixels(np.add(CORNER[::2], [202, 4]))[0].astype(int)
    assert (np.asarray(canvas.image)[y - 30 : y + 30, x - 30 : x + 30] == HAIRPIN).all(axis=2).any()


def test_a_small_change_to_the_way_keeps_the_shaded_ground():
    moved = WAY.copy()
    moved[1:5, 0] += 30
    assert draw(way=moved)[1] == draw()[1]


@pytest.mark.parametrize("name", ["東京", 'a "b"\n[c] 100%', "", "x" * 5000, "🌋"])
def test_any_name_changes_nothing_but_its_own_lettering(name):
    plain, named = (np.asarray(draw(each)[0].image) for each in ("Rindfoot", name))
    assert 0 < (plain != named).any(axis=2).mean() < 0.02


def test_a_way_of_one_piece_with_no_street_is_drawn():
    canvas, _ = draw(way=WAY[:2], street=1, landings=())
    colours = {colour for _, colour in canvas.image.getcolors(2**24)}
    assert ACCENT in colours
    assert not {STREET.colour, HAIRPIN} & colours


def test_a_level_shows_its_roads_by_class_and_its_bridge_junction_places_and_footprints():
    canvas, *_ = map_of(*small_level(cell=20.0, far=1500))
    assert colour_at(canvas, (230, 300)) == CLASSES["road"].colour
    assert colour_at(canvas, (300, 360)) == CLASSES["track"].colour
    assert colour_at(canvas, (300, 300)) == WHITE
    assert colour_at(canvas, (300, 1500)) == INK
    x, y = canvas.pixels((420, 300))[0].astype(int)
    across = np.asarray(canvas.image, int)[y - 6 : y + 7, x]
    assert (np.abs(across - BRIDGE.colour).max(axis=1) < 60).sum() >= 2
    assert BUILDING in {colour_at(canvas, (x, 288)) for x in range(60, 100)}


def test_a_name_that_no_font_can_set_gives_way_to_its_id_and_the_build_says_so(monkeypatch):
    monkeypatch.setattr(text, "SYSTEM_FONTS", ())
    (note,) = map_of(*small_level(title="東京"))[1].notes
    assert "'東京' as 'port'" in note
    assert map_of(*small_level(title="Höhe"))[1].notes == ()


def test_a_world_with_no_parts_has_a_map_of_its_ground():
    canvas, *_ = map_of(Scene(), level_ground(11, 100.0))
    assert canvas.frame == (0, 0, 1000, 1000)


def test_labels_keep_clear_of_each_other_and_of_the_edge_and_are_dropped_when_there_is_no_room():
    room, size = Room((0, 0), (300, 200)), np.array([60, 16])
    spots = [room.find(at, size, tries=5) for at in np.random.default_rng(1).uniform(0, 200, (80, 2))]
    middles = np.array([spot.middle for spot in spots if spot])
    assert 15 < len(middles) < 80
    assert (np.abs(middles[:, None] - middles) < size).all(axis=2).sum() == len(middles)
    assert ((middles >= size / 2) & (middles <= (300, 200) - size / 2)).all()


def test_badges_of_hairpins_that_are_close_do_not_print_over_each_other():
    turns = [[x, 30 - z, z] for z, x in zip(range(0, 16, 2), [0, 200, 200, 190, 190, 200, 200, 0], strict=True)]
    canvas, _ = draw(way=np.array([*turns, [0, 0, 260]], float), street=7, landings=((1, 2), (5, 6)))
    alone, _ = draw(way=np.array([*turns, [0, 0, 260]], float), street=7, landings=((1, 2),))
    both, one = ((np.asarray(each.image)[:900, :850] == HAIRPIN).all(axis=2).sum() for each in (canvas, alone))
    assert both > 1.8 * one
