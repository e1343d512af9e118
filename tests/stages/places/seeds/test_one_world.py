import numpy as np
import pytest

from pipeline import BuildError, InputError
from pipeline.stages.city.cells import WALK, passable
from pipeline.stages.deck.boxes import corners_of
from pipeline.stages.deck.shape import runs_and_headings
from pipeline.stages.geometry.ground import ground_at
from tests.worlds import heightfield, markers_of

CHECKED = "targets=[check_rules]"


@pytest.fixture(scope="module")
def hillside(tmp_path_factory):
    """The overrides for a way down a hill in the north-west of an 800 m plain that tilts a little."""
    z, x = np.indices((161, 161)) * 5.0
    path = tmp_path_factory.mktemp("hillside") / "hill.csv"
    np.savetxt(path, 20 + 0.02 * x + 60 * np.exp(-((x - 150) ** 2 + (z - 150) ** 2) / 110**2), "%.3f", ",")
    ends = "start=[150,150]", "town.at=[200,520]"
    return "terrain=file", f"terrain.path={path}", "terrain.cell=5", *ends, "city.size=40", CHECKED


def floor_under(boxes, point):
    """The highest top among the unturned floors and walls of the city and its plinth that cover (x, z)."""
    corners = corners_of(boxes)[boxes["part"].values == "city"]
    low, high = corners.min(axis=1), corners.max(axis=1)
    return high[((low[:, ::2] <= point) & (point <= high[:, ::2])).all(axis=1), 1].max()


def assert_joined(world, reach=2):
    markers, boxes = markers_of(world), world["emit_boxes"]
    city, spur, way = markers["city"], np.array(markers["spur"]["points"]), np.array(markers["way"]["points"])
    origin, cells = np.array(city["origin"]), world["subdivide_city"]["cells"].values
    far = origin[::2] + np.array(city["size"]) * city["tile"]

    assert np.linalg.norm(spur[0] - way[markers["spur"]["from"]]) <= reach
    assert spur[0, 1] == pytest.approx(way[markers["spur"]["from"], 1], abs=1e-5)
    assert spur[-1, 1] == pytest.approx(origin[1], abs=1e-5)
    assert passable(cells, WALK)[city["entry"][1], city["entry"][0]]
    entry = origin[::2] + (np.array(city["entry"]) + 0.5) * city["tile"]
    for point in np.linspace(spur[-1, ::2], entry, 60)[1:]:
        assert floor_under(boxes, point) == pytest.approx(origin[1], abs=0.08)

    x, z = np.linspace(origin[::2], far, 200).T
    assert ground_at(heightfield(world), x, z[:, None]).max() < origin[1]
    for others in (way, np.array([building["at"] for building in markers["buildings"]]).reshape(-1, 3)):
        assert not ((origin[::2] - 6 < others[:, ::2]) & (others[:, ::2] < far + 6)).all(axis=1).any()
    own = boxes["owner"].values == "city"
    assert boxes["center"].values[own] == pytest.approx(world["city_boxes"]["center"].values + origin)


def test_the_default_city_stands_on_the_island_and_a_spur_joins_it(bake):
    assert_joined(bake(CHECKED))


def test_the_spur_leaves_by_the_side_of_the_way_that_leads_to_the_city(bake):
    """Here the city lies behind the volcano, to the right of the way, but only the left side leads round to it."""
    spur = np.array(markers_of(bake("town=D", "grade=0.21", CHECKED))["spur"]["points"])[:, ::2]
    assert runs_and_headings(spur)[0].sum() < 1.3 * np.linalg.norm(spur[-1] - spur[0])


def test_a_city_too_large_for_the_island_stays_a_separate_scene_and_the_build_says_so(bake):
    world = bake("city.size=200", CHECKED)
    assert not {"city", "spur"} & markers_of(world).keys()
    assert "city" not in world["emit_boxes"]["part"].values
    assert any("stays a separate scene" in note for note in world.notes)


def test_a_city_seed_reruns_neither_the_way_nor_the_spur(bake):
    bake(CHECKED)
    ran = {stage["name"] for stage in bake("city.seed=8231", CHECKED).stages if stage["status"] == "ran"}
    assert "subdivide_city" in ran
    assert not ran & {"site", "route", "relax_heights", "spur"}


def test_on_a_file_the_city_joins_only_where_it_is_placed(bake, hillside):
    assert "spur" not in markers_of(bake(*hillside))
    world = bake(*hillside, "city.at=[600,400]")
    assert markers_of(world)["city"]["origin"][::2] == [540, 340]
    assert_joined(world)


def test_a_city_placed_in_the_way_s_path_is_gone_round(bake, hillside):
    assert_joined(bake(*hillside, "city.at=[180,390]"))


def test_a_city_too_large_for_the_place_that_it_is_given_fails_the_build(bake, hillside):
    with pytest.raises(BuildError, match=r"city\.at=\[400,400\]: it would run off the map"):
        bake(*hillside, "city.at=[400,400]", "city.tile=30")


def test_cars_and_people_are_counted_only_where_the_city_is_in_the_world(bake, hillside):
    every = "targets=[report,godot]"
    assert not {"cars", "people", "quads"} & bake(*hillside, every).figures.keys()
    assert bake(*hillside, "city.at=[600,400]").figures["cars"] > 0


def test_with_no_city_the_default_targets_build_and_hold_nothing_of_one(bake, hillside):
    keys = [key for key in hillside if not key.startswith(("city", "targets"))]
    world = bake(*keys, "city=none")
    written = [path.relative_to(world.out).as_posix() for path in world.out.rglob("*")]
    assert {"report.html", "godot/world/world.tscn"} <= set(written)
    assert [path for path in written if "city" in path or "flood" in path] == []
    assert markers_of(world)["way"] == markers_of(bake(*hillside))["way"]
    with pytest.raises(InputError, match=r"city\.at .* city=none"):
        bake(*keys, "city=none", "city.at=[600,400]")


def test_the_seeds_world_is_a_network_of_decks_between_its_nodes(bake, hillside):
    markers = markers_of(bake(*hillside, "city.at=[600,400]"))
    nodes = {each["id"]: each["at"] for each in markers["junctions"]}
    nodes |= {each["name"]: each["at"] for each in markers["places"] if "kind" in each}
    roads = {road["id"]: road for road in markers["roads"]}
    assert {"start", "street", "city"} <= nodes.keys()
    assert {road["class"] for road in roads.values()} == {"deck"}
    for road in roads.values():
        assert road["points"][0] == pytest.approx(nodes[road["from"]], abs=1e-3)
        assert road["points"][-1] == pytest.approx(nodes[road["to"]], abs=1e-3)
    (span,) = roads["spur"]["spans"]
    assert roads["spur"]["points"][span["first"] : span["last"] + 1] == markers["spur"]["points"]
    on_way = {tuple(point) for road in roads.values() if road["serves"] == ["way"] for point in road["points"]}
    assert on_way >= set(map(tuple, markers["way"]["points"]))


def test_the_ground_of_the_seeds_world_needs_no_way(bake, hillside):
    ran = {stage["name"] for stage in bake(*hillside, "targets=[unreal]").stages}
    assert "ground" in ran
    assert "route" not in ran


def test_a_placed_city_that_no_spur_can_reach_is_refused_by_its_key(bake, hillside):
    wall = "route.keep_out=[{center:[480,400],size:[30,900]}]"
    with pytest.raises(BuildError, match=r"No spur joins .* city\.at=\[640,400\]"):
        bake(*hillside, "city.at=[640,400]", wall)


def test_a_spur_from_a_landing_on_the_flank_leans_no_parapet_over_it(bake):
    """The way ends high on the cone, so that its landings are the only level places."""
    world = bake("town.at=[1300,1150]", "town.buildings=[]", CHECKED)
    markers = markers_of(world)
    assert any(first < markers["spur"]["from"] < last for first, last in markers["way"]["landings"])
    heights = np.array(markers["spur"]["points"])[:, 1]
    assert heights[[1, -2]] == pytest.approx(heights[[0, -1]])
    assert_joined(world)


@pytest.mark.parametrize("tilt", [0.0, 0.1])
def test_a_way_that_is_nowhere_level_is_left_by_its_far_end(bake, tmp_path, tilt):
    """A tilt to the side puts a wall across that end, which the spur must open."""
    z, x = np.indices((121, 121)) * 5.0
    np.savetxt(tmp_path / "ramp.csv", 200 - 0.08 * z - tilt * x, "%.3f", ",")
    ramp = "terrain=file", f"terrain.path={tmp_path / 'ramp.csv'}", "terrain.cell=5", "town.buildings=[]"
    world = bake(*ramp, "start=[150,100]", "town.at=[150,300]", "city.size=32", "city.at=[400,450]", CHECKED)
    assert markers_of(world)["spur"]["points"][0] == markers_of(world)["way"]["points"][-1]
    assert_joined(world)


@pytest.mark.parametrize(("before", "beyond", "tilt"), [(0.09, 0.09, 0), (0.2, 0.2, 0), (-0.1, 0.2, 0.15)])
def test_a_way_that_ends_at_rising_ground_is_left_by_a_ramp(bake, tmp_path, before, beyond, tilt):
    z, x = np.indices((121, 121)) * 5.0
    np.savetxt(tmp_path / "ramp.csv", 90 + np.where(z < 300, before, beyond) * (z - 300) + tilt * x, "%.3f", ",")
    ramp = "terrain=file", f"terrain.path={tmp_path / 'ramp.csv'}", "terrain.cell=5", "town.buildings=[]"
    world = bake(*ramp, "start=[150,100]", "town.at=[150,300]", "city.size=32", "city.at=[400,450]", CHECKED)
    assert markers_of(world)["spur"]["points"][0] == markers_of(world)["way"]["points"][-1]
    assert_joined(world)


def test_a_way_that_is_nowhere_level_and_ends_at_the_sea_is_left_by_the_yard(bake, tmp_path):
    z, _ = np.indices((121, 121)) * 5.0
    np.savetxt(tmp_path / "shore.csv", 0.08 * (305 - z), "%.3f", ",")
    shore = "terrain=file", f"terrain.path={tmp_path / 'shore.csv'}", "terrain.cell=5", "terrain.sea_level=0"
    ends = "start=[150,100]", "town.at=[150,300]", "town.buildings=[]"
    world = bake(*shore, *ends, "city.size=32", "city.at=[400,150]", CHECKED)
    assert markers_of(world)["spur"]["from"] == 0
    assert_joined(world, reach=14)


def test_a_plinth_too_high_on_every_side_is_refused_with_its_height(bake, hillside):
    with pytest.raises(BuildError, match=r"the plinth stands up to \d+ m high"):
        bake(*hillside, "start=[400,100]", "city.at=[150,150]")
