import numpy as np
import pytest

from pipeline.stages.deck.boxes import axes_of, corners_of
from pipeline.stages.geometry.ground import ground_at
from tests.stages.places.street.towns import boxes_of, cast, flat, in_world, terrain_of, town_on

SLANT = ("start=[150,50]", "town.at=[300,250]", "street.headings=1")
THREE = "town.buildings=[{form:house,sign:A},{form:hall,sign:B},{form:cyber,sign:C}]"
DOWN = [0.0, -1.0, 0.0]
DOORWAYS = {"house": (1.8, 2.4), "hall": (2.6, 2.9), "cyber": (2.2, 2.6)}


def sloping(along, across):
    """A plane with these slopes up the street and to its left."""
    return terrain_of(lambda x, z: 500 + along * (0.6 * x + 0.8 * z) + across * (0.8 * x - 0.6 * z))


def room_round(town, building, local, direction):
    return cast(boxes_of(town, building), in_world(building, local), in_world(building, direction) - building["at"])


def test_doorways_are_open_to_their_stated_size():
    town = town_on(flat(), *SLANT, THREE)
    for building in town.buildings:
        width, height = DOORWAYS[building["form"]]
        middle = [0, 1, building["size"][2] / 2 - 0.15]
        room = room_round(town, building, middle, [[1, 0, 0], [-1, 0, 0], [0, 1, 0], DOWN, [0, 0, 1]])
        assert room == pytest.approx([width / 2, width / 2, height - 1, 1, np.inf])


def test_doorways_grow_for_a_large_character():
    town = town_on(flat(), *SLANT, THREE, "character.height=3.2", "character.radius=1.2")
    for building in town.buildings:
        side, up = room_round(town, building, [0, 0.1, building["size"][2] / 2 - 0.15], [[1, 0, 0], [0, 1, 0]])
        assert side > 1.2
        assert 3.2 < up < building["size"][1]


@pytest.mark.parametrize("shape", [(), ("town.forms.house.deep=30", "town.forms.house.pitch=45")])
def test_the_only_way_out_of_a_building_is_its_door_so_roofs_and_gables_are_closed(shape):
    town = town_on(flat(), *SLANT, THREE, *shape)
    directions = np.random.default_rng(0).normal(size=(4000, 3))
    for building in town.buildings:
        eye = np.array([0.5, building["size"][1] - 0.2, 0.5])
        escaped = directions[np.isinf(room_round(town, building, eye, directions))]
        x, y, _ = (eye + escaped * ((building["size"][2] / 2 - eye[2]) / escaped[:, 2:])).T
        width, height = DOORWAYS[building["form"]]
        assert (escaped[:, 2] > 0).all()
        assert (np.abs(x) <= width / 2).all()
        assert (y <= height).all()


@pytest.mark.parametrize("shape", [(), ("town.forms.house.deep=30", "town.forms.house.pitch=45")])
def test_no_gable_pokes_out_of_its_wall_or_through_the_roof(shape):
    town = town_on(flat(), *SLANT, "town.buildings=[{form:house}]", *shape)
    (house,) = town.buildings
    walls = boxes_of(town, house, "wall")
    frame = in_world(house, np.eye(3)) - house["at"]
    _, y, z = ((corners_of(walls.isel(box=walls["material"].values == "bone")) - house["at"]) @ frame.T).T
    half, slope = house["size"][2] / 2, np.tan(np.radians(45 if shape else 35))
    assert y.min() > -1e-9
    assert np.abs(z).max() < half + 1e-9
    assert (y < house["size"][1] + (half - np.abs(z)) * slope + 1e-9).all()
    assert y.max() == pytest.approx(house["size"][1] + half * slope)


def test_only_the_cyber_block_is_lit_and_flat_roofed():
    town = town_on(flat(), *SLANT, THREE)
    for building in town.buildings:
        tilts = np.degrees(np.arccos(axes_of(boxes_of(town, building, "roof")["rotation"].values)[:, 1, 1]))
        lit = "strip" in boxes_of(town, building)["material"].values
        assert lit == (building["form"] == "cyber")
        assert tilts == pytest.approx(0 if lit else 35, abs=1e-4)


def test_a_sign_is_marked_on_the_face_of_its_board():
    town = town_on(flat(), *SLANT, THREE)
    for building in town.buildings:
        out = in_world(building, [0, 0, 1]) - building["at"]
        assert cast(town.boxes, building["sign_at"] + 0.1 * out, -out) == pytest.approx(0.1)


@pytest.mark.parametrize(("along", "across"), [(0, 0), (0.1, 0.05), (-0.16, 0.02), (0.25, -0.1), (-0.05, 0.5)])
def test_an_apron_has_no_lip_and_no_steep_slab_even_beside_a_sloping_street(along, across):
    town = town_on(sloping(along, across), *SLANT, THREE)
    for building in town.buildings:
        floors, sill = boxes_of(town, building, "floor"), building["size"][2] / 2
        assert axes_of(floors["rotation"].values)[:, 1, 1].min() >= np.cos(np.arctan(0.34))
        z = np.arange(sill - 0.5, sill + 5.3, 0.02)
        for x in np.linspace(-0.5, 0.5, 3) * DOORWAYS[building["form"]][0]:
            probes = in_world(building, np.stack([x + 0 * z, 5 + 0 * z, z], axis=1))
            heights = probes[:, 1] - cast(floors, probes, DOWN)
            street = town.street[0, 1] + along * town.along_and_left(probes[-1])[0]
            assert np.abs(np.diff(np.append(heights, street))).max() < 0.06
            assert (heights > ground_at(sloping(along, across), *probes[:, ::2].T)).all()


def test_footings_reach_the_ground_and_only_high_aprons_have_rails():
    for across, railed in ((0, False), (0.5, True)):
        terrain = sloping(0, across)
        town = town_on(terrain, *SLANT, THREE)
        for building in town.buildings:
            feet = corners_of(boxes_of(town, building, "under"))[0, [0, 1, 4, 5]]
            assert (feet[:, 1] < ground_at(terrain, *feet[:, ::2].T)).all()
            half = building["size"][2] / 2
            rise = building["apron"][1] - building["at"][1]
            for share in (0.02, 0.5, 0.98):
                room = room_round(town, building, [0, share * rise + 1.35, half + 5.3 * share], [[1, 0, 0], [-1, 0, 0]])
                assert np.isfinite(room).tolist() == [railed, railed]
                assert room.min() >= DOORWAYS[building["form"]][0] / 2


def test_no_buildings_give_no_boxes():
    assert town_on(flat(), *SLANT, "town.buildings=[]").boxes.sizes["box"] == 0


def test_every_sign_can_be_seen_whole_from_the_street():
    town = town_on(flat(), *SLANT, THREE)
    for building in town.buildings:
        eye = np.add(building["apron"], [0, 1.6, 0])
        top = np.add(building["sign_at"], [0, 0.45 * building["sign_size"][1], 0])
        assert cast(town.boxes, eye, top - eye) == pytest.approx(1)
