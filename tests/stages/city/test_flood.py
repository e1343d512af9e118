import math

import numpy as np
import pytest
from scipy.sparse import csgraph, lil_array

from pipeline import InputError, from_dataset
from pipeline.stages.city.aims import aims, walk_from, way_back
from pipeline.stages.city.cells import DRIVE, WALK
from pipeline.stages.city.flood import distances
from pipeline.stages.city.results import Floods
from pipeline.stages.city.sight import in_sight
from pipeline.stages.geometry.breadth_first import graph_steps
from tests.stages.city.cities import City, drawn

BEND = drawn("""
    ...#.
    #-.#.
    ...##
""")


def test_a_mask_decides_what_is_passable():
    assert distances(BEND, (0, 0), DRIVE).tolist() == [[0, 1, 2, -1, -1], [-1, -1, 3, -1, -1], [6, 5, 4, -1, -1]]
    assert distances(BEND, (0, 0), WALK).tolist() == [[0, 1, 2, -1, -1], [-1, 2, 3, -1, -1], [4, 3, 4, -1, -1]]


def test_a_diagonal_needs_both_side_cells_open():
    lengths = distances(BEND, (0, 0), WALK, diagonal=True)
    assert lengths[1].tolist() == pytest.approx([-1, 2, 1 + math.sqrt(2), -1, -1])


@pytest.mark.parametrize("diagonal", [False, True])
def test_nothing_reaches_a_blocked_goal(diagonal):
    assert (distances(BEND, (3, 0), WALK, diagonal=diagonal) == -1).all()


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64])
def test_any_integers_in_any_layout_will_do(dtype):
    cells = np.array([[0, 0], [70, 64], [0, 0]]).astype(dtype).T
    assert distances(cells, (0, 0), 1).tolist() == [[0, -1, -1], [1, -1, -1]]
    assert distances(cells, (0, 0), 1 | 1 << 70).tolist() == [[0, 1, 2], [1, -1, 3]]


@pytest.mark.parametrize(("cells", "goal"), [(BEND, (5, 0)), (BEND, (0, -1)), (BEND * 1.0, (0, 0)), (BEND[0], (0, 0))])
def test_a_goal_outside_or_the_wrong_array_is_refused(cells, goal):
    with pytest.raises(ValueError, match="expected a"):
        distances(cells, goal, WALK)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("shape", [(1, 9), (9, 1), (12, 15), (14, 16), (7, 47)])
def test_floods_agree_with_scipy_on_random_walls(shape, diagonal):
    free = np.random.default_rng(shape).random(shape) < 0.75
    free[0, 0] = True
    graph = lil_array((free.size, free.size))
    for a in np.argwhere(free):
        for b in a + np.array([(0, 1), (1, 0), (1, 1), (1, -1)][: 4 if diagonal else 2]):
            if 0 <= b[1] < shape[1] and b[0] < shape[0] and free[np.ix_([a[0], b[0]], [a[1], b[1]])].all():
                graph[a @ (shape[1], 1), b @ (shape[1], 1)] = math.dist(a, b)
    expected = np.nan_to_num(csgraph.dijkstra(graph.tocsr(), directed=False, indices=0), posinf=-1).reshape(shape)
    assert np.allclose(distances((~free).astype(int), (0, 0), 1, diagonal=diagonal), expected)


@pytest.mark.slow
def test_all_930_lengths_on_the_berlin_map(shared):
    rows = (shared / "grids/Berlin_0_256.map").read_text().splitlines()[4:]
    cells = np.array([[mark not in ".G" for mark in row] for row in rows], np.uint8)
    cases = np.loadtxt(shared / "grids/Berlin_0_256.map.scen", skiprows=1, usecols=range(4, 9))
    found = [distances(cells, goal, 1, diagonal=True)[z, x] for x, z, *goal in cases[:, :4].astype(int)]
    assert len(found) == 930
    assert found == pytest.approx(cases[:, 4], abs=1e-5)


def test_a_wide_mover_goes_round_a_gap_that_a_narrow_one_takes():
    cells = drawn("...... ...... .###.. ...... ......")
    assert distances(cells, (0, 0), DRIVE)[3, 0] == 3
    assert distances(cells, (0, 0), DRIVE, width=2)[3, 0] == 4 + 3 + 4
    assert (distances(cells, (0, 0), DRIVE, width=3) == -1).all()


def test_the_same_flood_crosses_a_graph():
    ring = np.array([[(node + 1) % 6, (node - 1) % 6, -1, -1] for node in range(6)])
    assert graph_steps(ring, [0], np.arange(6) != 1).tolist() == [0, -1, 4, 3, 2, 1]


def test_an_aim_stops_at_a_corner_that_it_would_cut():
    found = aims(distances(drawn("....... ######. ######."), (6, 2), DRIVE), 5)
    assert found[0].tolist() == [[5, 0], [5, 0], [4, 0], [3, 0], [2, 0], [1, 0], [0, 2]]
    assert found[2, 6].tolist() == [0, 0]


def test_the_way_back_goes_round_a_building_and_out_of_one():
    cells = drawn(".... -### ----")
    back = way_back(cells == 0, cells < 3, 5)
    assert [back[2, 3].tolist(), back[2, 0].tolist()] == [[-3, 0], [0, -2]]
    assert back[1, 1:].any(axis=-1).all() and not back[0].any()


def test_sight_is_blocked_by_whatever_the_line_touches_and_is_the_same_both_ways():
    cells = (np.random.default_rng(0).random((9, 11)) < 0.15) * 3
    places = np.argwhere(np.ones_like(cells))[:, ::-1]
    a, b, walls = places[:, None, None], places[None, :, None], np.argwhere(cells)[:, ::-1]
    # A line touches a square if their bounds overlap and the square's corners are not all on one side of it.
    within = ((walls >= np.minimum(a, b)) & (walls <= np.maximum(a, b))).all(axis=-1)
    line, wall = b - a, walls - a
    astride = 2 * abs(line[..., 0] * wall[..., 1] - line[..., 1] * wall[..., 0]) <= abs(line).sum(axis=-1)
    assert np.array_equal(in_sight(cells, a[:, 0], b[:, :, 0]), ~(within & astride).any(axis=-1))


def test_there_is_one_flood_for_each_destination_and_mover():
    city = City("city.size=64", "+city.destinations.depot=[20,-10]", "+city.movers.float={mask:1,width:3}")
    assert city.floods["distance"].shape == (6, 3, 64, 64)
    for mover, own in city.floods.attrs["movers"].items():
        field = city.floods.sel(destination="depot", mover=mover)
        goal = field["goal"].values
        assert math.dist(goal, (20, 54)) < 9
        assert np.array_equal(field["distance"], distances(city.cells, goal, own["mask"], width=own["width"]))


def test_a_destination_outside_the_city_is_refused_by_name():
    with pytest.raises(InputError, match=r"city\.destinations\.depot"):
        _ = City("city.size=32", "+city.destinations.depot=[32,0]").floods


def test_a_mover_too_wide_for_any_street_is_noted():
    floods = City("city.size=32", "city.movers.drive.width=9").floods
    assert (floods["distance"].sel(mover="drive") == -1).all()
    assert "city.movers.drive" in floods.attrs["notes"][0]


def test_distances_in_a_maze_do_not_overflow():
    cells = np.zeros((259, 260), np.uint8)
    cells[1::4, :-1] = cells[3::4, 1:] = 3
    assert City(cells=cells).floods["distance"].max() == (cells == 0).sum() - 1 > 2**15


def test_the_walk_leads_to_the_far_corner():
    assert walk_from(from_dataset(Floods, City("city.size=32").floods), (0, 30))[[0, -1]].tolist() == [[0, 30], [31, 0]]
