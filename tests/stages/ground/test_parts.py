import numpy as np
import pytest
import shapely

from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.level.soundness import check_part
from pipeline.stages.model.earthwork import Pad
from pipeline.stages.model.road import Road
from tests.stages.ground.sketches import CLASSES, Dug, hill, road, square, surface, tops, triangles_of, zigzag

FLAT = hill(lambda x, z: 10)
STEEP = hill(lambda x, z: 1.3 * z)
LEDGE = [[20, 130, 100], [180, 130, 100]]


def spans_of(scene, name):
    (path,) = (path for path in scene.roads if path.name == name)
    return [(span["kind"], span["first"], span["last"]) for span in path.metadata["spans"]]


def star(seed):
    """Up to five roads of any classes and lengths from one node. They bend, and climb once clear of it."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 6)
    gaps = np.radians(35) + rng.dirichlet(np.ones(count)) * np.radians(360 - 35 * count)
    roads = []
    for number, bearing in enumerate(np.cumsum(gaps) + rng.uniform(0, 7)):
        run = np.linspace(0, rng.choice([8, 20, 50]), 9)
        bearings = bearing + rng.uniform(-0.004, 0.004) * run
        y = 11 + rng.uniform(-0.03, 0.03) * np.maximum(run - 4, 0)
        points = np.stack([100 + run * np.cos(bearings), y, 100 + run * np.sin(bearings)], axis=1)
        points, end = (points, "start") if rng.random() < 0.5 else (points[::-1], "end")
        roads.append(road(f"arm{number}", points, str(rng.choice(list(CLASSES))), **{end: "node"}))
    return roads


@pytest.mark.parametrize("seed", range(16))
def test_roads_meet_in_a_surface_with_no_hole_step_or_ground_through_it(seed):
    dug = Dug(FLAT, star(seed))
    scene = dug.scene()
    drawn = triangles_of(scene.parts)
    for part in scene.parts:
        check_part("road_parts", part)
    for way in dug.roads:
        points = surface(way, np.linspace(-0.97, 0.97, 7))
        over = tops(drawn, points) - points[..., 1]
        assert np.abs(over).max() < 0.2
        assert np.abs(np.diff(over, axis=0)).max() < 0.08
        assert (dug.over(points) + over).min() > 0.01


def test_a_junction_has_round_corners_and_overlaps_no_ribbon():
    node = [100, 10, 100]
    ends = {"west": [40, 10, 100], "east": [160, 10, 100], "south": [100, 10, 160]}
    scene = Dug(FLAT, [road(name, [node, end], start="node") for name, end in ends.items()]).scene()
    faces = shapely.polygons(triangles_of(scene.parts, "asphalt", "marking")[..., ::2])
    whole = shapely.union_all(faces, grid_size=1e-3)
    assert shapely.area(faces).sum() == pytest.approx(whole.area, abs=0.1)
    assert shapely.contains_xy(whole, [96, 104, 95, 105, 100], [104, 104, 105, 105, 96.9]).tolist() == [1, 1, 0, 0, 0]
    assert "Junctions/node" in [part.id for part in scene.parts]


@pytest.mark.parametrize("place", [None, "town"])
def test_a_track_has_weeds_down_its_middle_unless_it_is_a_street(place):
    (mesh,) = Dug(FLAT, [road("a", [[20, 10, 30], [90, 10, 30]], "track", place=place)]).scene().parts[0].meshes
    red, green, _ = mesh.colours[mesh.positions[:, 2] == 30].T
    assert set(green > red) == {place is None}


def test_each_class_has_its_material_and_uvs_in_metres_along_it():
    roads = [road(kind, [[20, 10, 30 * row], [120, 10, 30 * row]], kind) for row, kind in enumerate(CLASSES, 1)]
    parts = {part.id: part for part in Dug(FLAT, roads).scene().parts}
    for row, (name, kind) in enumerate(CLASSES.items(), 1):
        part = parts[f"Roads/{name}"]
        (mesh,) = (mesh for mesh in part.meshes if mesh.material == kind.material)
        on_top = np.abs(mesh.positions[:, 2] - 30 * row) < kind.width / 2 - 0.01
        np.testing.assert_allclose(
            mesh.uvs[on_top], mesh.positions[on_top][:, [2, 0]] - [30 * row - kind.width / 2, 20], atol=1e-3
        )
        assert ("marking" in [mesh.material for mesh in part.meshes]) == (name == "road")
        assert part.layer == "roads"
        assert part.paths[0].metadata["carries"] == kind.carries


@pytest.mark.parametrize("cell", [0.5, 1, 2])
@pytest.mark.parametrize("y", [7, 10, 15])
def test_off_a_cutting_or_an_embankment_there_is_no_rail_wall_or_step(y, cell):
    way = road("a", [[30, y, 60], [100, y + 1, 90], [170, y, 140]])
    dug = Dug(FLAT, [way], keys={"cell": cell})
    scene, points = dug.scene(), surface(way, np.linspace(0.9, 1.6, 43))[::7]
    underfoot = np.maximum(tops(triangles_of(scene.parts), points), points[..., 1] - dug.over(points))
    assert np.abs(np.diff(underfoot, axis=1)).max() < 0.06
    assert not len(triangles_of(scene.parts, "stone", "steel"))
    assert spans_of(scene, "a") == []


def test_on_a_steep_side_a_wall_with_a_parapet_holds_the_lower_edge_and_stands_in_the_ground():
    dug = Dug(STEEP, [road("a", LEDGE)])
    scene = dug.scene()
    assert spans_of(scene, "a") == [("wall", 0, 80)]
    stone = triangles_of([part for part in scene.parts if part.id == "Roads/a"], "stone").reshape(-1, 3)
    assert stone[:, 2].max() < 98
    assert dug.over(stone[[stone[:, 1].argmin()]]) < 0
    assert tops(triangles_of(scene.parts), np.array([[100, 0, 96.6], [100, 0, 103.4]])).round() == pytest.approx(
        [131, 130]
    )
    assert not dug.ground.moved[:95, 40:160].any()


def test_a_street_gets_its_wall_but_nothing_that_could_bar_a_door():
    scene = Dug(STEEP, [road("a", LEDGE, place="town")]).scene()
    assert spans_of(scene, "a") == [("wall", 0, 80)]
    assert triangles_of(scene.parts)[..., 1].max() <= 130


def test_no_rail_crosses_a_side_road_or_a_deck():
    west, east = (road(name, [[100, 130, 100], end], start="node") for name, end in zip("ab", LEDGE, strict=True))
    for side in (
        road("c", [[100, 130, 100], [100, 130, 60]], "path", start="node", bridges=[(4, 40)]),
        Road("c", "deck", 4, "node", "far", np.array([[100, 130, 100], [100, 130, 60.0]])),
    ):
        drawn = triangles_of(Dug(STEEP, [west, east, side]).scene().parts)
        assert tops(drawn, surface(side, [-0.9, 0, 0.9])[:100]).max() < 130.01
        assert tops(drawn, np.array([[90, 0, 96.6]])) == pytest.approx(131)


@pytest.mark.parametrize("cell", [1, 2])
def test_walls_between_a_hairpins_legs_keep_off_the_lower_leg(cell):
    way = zigzag("path", (80, 80), 98, legs=4, leg=16, turn=0.2)
    scene = Dug(hill(lambda x, z: 100 + 1.3 * (z - 80 - 0.2 * (x - 80))), [way], keys={"cell": cell}).scene()
    assert spans_of(scene, "path")
    points = surface(way, [-0.95, 0, 0.95])
    assert np.abs(tops(triangles_of(scene.parts), points) - points[..., 1]).max() < 0.06


def test_a_bridge_has_parapets_and_stands_on_piers_that_miss_the_road_under_it():
    valley = hill(lambda x, z: np.interp(np.abs(x - 100), [20, 34], [10, 20]))
    over = road("over", [[20, 20, 100], [180, 20, 100]], bridges=[(48, 112)])
    dug = Dug(valley, [over, road("under", [[94, 10, 40], [94, 10, 160]])])
    (bridge,) = (part for part in dug.scene().parts if part.id == "Roads/over")
    stone = triangles_of([bridge], "stone").reshape(-1, 3)
    feet = np.unique(stone[stone[:, 1] < ground_at(dug.ground, stone[:, 0], stone[:, 2]), 0].round())
    assert all(np.abs(feet - x).min() < 2 for x in (68, 82, 106, 118, 132))
    assert stone[np.abs(stone[:, 0] - 94) < 3.5, 1].min() > 19
    points = surface(over, [-1.15, 0, 1.15])[250:550]
    np.testing.assert_allclose(tops(triangles_of([bridge]), points), np.broadcast_to([21, 20, 21], (300, 3)), atol=1e-3)


def test_no_pier_stands_in_the_middle_of_a_stream():
    gully = hill(lambda x, z: np.interp(np.abs(x - 100), [0, 4, 12], [14, 16, 20]))
    dug = Dug(gully, [road("over", [[20, 20, 100], [180, 20, 100]], bridges=[(68, 92)])])
    stone = triangles_of(dug.scene().parts, "stone").reshape(-1, 3)
    assert stone[np.abs(stone[:, 0] - 100) < 2, 1].min() > 17


def test_a_pad_on_a_steep_side_is_held_by_a_wall_and_one_on_a_gentle_side_is_not():
    pads = (Pad("yard", square(90, 90, 20), 130),)
    assert "Terraces/yard" in [part.id for part in Dug(STEEP, pads=pads).scene().parts]
    assert not len(triangles_of(Dug(hill(lambda x, z: 110 + z / 5), pads=pads).scene().parts))


def test_no_gap_opens_between_a_clearing_and_its_wall():
    turn = np.exp(2j * np.pi * np.arange(24) / 24)
    dug = Dug(STEEP, pads=(Pad("yard", 100 + 10 * np.c_[turn.real, turn.imag], 130),))
    within = (np.linspace(8, 9.8, 10)[:, None] * np.exp(1j * np.linspace(-2.2, -0.9, 60))).ravel()
    points = np.c_[100 + within.real, np.full(len(within), 130), 100 + within.imag]
    ground = ground_at(dug.ground, points[:, 0], points[:, 2])
    assert ground.min() < 129
    assert np.maximum(ground, tops(triangles_of(dug.scene().parts), points)).min() > 129.9


def test_decks_and_paved_streets_get_a_path_and_nothing_else():
    points = np.array([[20, 15, 20], [90, 15, 20.0]])
    roads = Road("a", "deck", 4, "p", "q", points), Road("b", "road", 6, "q", "r", points + 70, place="r", paved=True)
    dug = Dug(FLAT, roads)
    assert not dug.items
    assert not len(triangles_of(dug.scene().parts))
    assert [path.metadata["carries"] for path in dug.scene().roads] == ["walkers", "cars"]
