import numpy as np
import pytest

from pipeline import BuildError

CHECKED = "targets=[check_rules]"


def volcano(folder, crater):
    """The overrides for a cone 150 m high on a plain at 900 m, with a start that is 40 m from its middle."""
    z, x = np.indices((201, 201)) * 4.0
    radius = np.hypot(x - 400, z - 400)
    height = 900 + np.maximum(150 - 0.7 * np.abs(radius - crater), 0)
    np.savetxt(folder / "cone.csv", height, "%.3f", ",")
    ends = "start=[400,360]", "town.at=[720,80]", "town.buildings=[]"
    return "terrain=file", f"terrain.path={folder / 'cone.csv'}", "terrain.cell=4", "route=contour", *ends, CHECKED


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_town_a_at_a_quarter_is_the_world_that_the_defaults_describe(bake, seed):
    world = bake(f"seed={seed}", "town=A", "grade=0.25", CHECKED)
    assert world.figures["hairpins"] == 4
    assert 280 <= world.figures["drop_m"] <= 320
    assert 1700 <= world.figures["length_m"] <= 2300
    assert world.figures["max_height_m"] <= 17.7
    assert world.figures["buildings"] == 9
    points = world["relax_heights"]["points"].values
    assert (np.diff(points[: world["route"].attrs["foot"] + 1, 1]) <= 1e-6).all()
    mouth = world["terrain"].attrs["landmarks"]["mouth"]["center"]
    assert np.hypot(*(points[:, ::2] - mouth).T).min() < 20


@pytest.mark.slow
@pytest.mark.parametrize(("town", "grade"), [("A", 0.15), ("B", 0.3), ("C", 0.19), ("D", 0.27)])
def test_the_foot_is_joined_to_each_town_wherever_it_falls(bake, town, grade):
    world = bake(f"town={town}", f"grade={grade}", "route=contour", CHECKED)
    route = world["route"]
    site = world["terrain"].attrs["landmarks"]["sites"][town]
    assert route["plan"].values[route.attrs["street"]] == pytest.approx(site["at"])
    assert route["plan"].values[route.attrs["street"] :] == pytest.approx(world["site"]["street"].values)
    assert world["relax_heights"]["ground"].values[route.attrs["foot"]] < 32


@pytest.mark.slow
def test_the_flank_stops_short_of_ground_that_is_kept_out(bake):
    route = bake(CHECKED)["route"]
    x, z = route["plan"].values[route.attrs["foot"] - 15].round().tolist()
    world = bake(f"route.keep_out=[{{center:[{x},{z}],radius:25}}]", "route=contour", CHECKED)
    assert np.hypot(*(world["route"]["plan"].values - (x, z)).T).min() > 27


@pytest.mark.slow
def test_a_cone_in_a_file_takes_a_contour_down_to_the_level_of_its_town(bake, tmp_path):
    world = bake(*volcano(tmp_path, crater=0))
    assert world.figures["hairpins"] >= 1
    assert world["relax_heights"]["ground"].values[world["route"].attrs["foot"]] < 905


def test_a_start_inside_a_crater_is_refused_with_the_router_that_can_leave_it(bake, tmp_path):
    with pytest.raises(BuildError, match=r"stops falling .* Use route=search"):
        bake(*volcano(tmp_path, crater=70))


@pytest.mark.slow
def test_a_flank_that_runs_down_to_the_shore_stops_with_room_to_turn(bake):
    world = bake("seed=76", "grade=0.223", "route=contour", CHECKED)
    x, z = world["route"]["plan"].values[world["route"].attrs["foot"]]
    assert world["terrain"]["height"].sel(x=slice(x - 15, x + 15), z=slice(z - 15, z + 15)).min() > 0
