import numpy as np
import pytest

from pipeline import InputError
from pipeline.stages.grid.chunk_keys import chunks_wanted
from pipeline.stages.grid.cubes import skin_of
from pipeline.stages.grid.kinds import LAND
from pipeline.stages.grid.shape import quality
from tests.stages.grid.grids import assert_sound_disc, chunk_of, typed, welded


def seven(*overrides, around=(0, 0)):
    return {
        item.key: chunk_of(item.key, *overrides) for item in chunks_wanted(rings=8, around=around, radius=1, also=[])
    }


@pytest.fixture(scope="module")
def chunks():
    return seven()


def faces_of(grid):
    corners = grid["points"].values[grid["quads"].values]
    return {(face.tobytes(), kind) for face, kind in zip(corners, grid["kind"].values.tolist(), strict=True)}


@pytest.mark.parametrize(
    ("overrides", "around"),
    [
        (["grid.rings=4"], (0, 0)),
        (["grid.rings=1", "seed=5", "grid.balanced.iterations=3"], (-3, 2)),
        (["grid.rings=3", "grid.relax=best_of_four", "grid.best_of_four.iterations=10"], (999_999, -999_999)),
    ],
)
def test_chunks_meet_to_the_bit_and_weld_into_one_sheet(overrides, around):
    parts = seven(*overrides, around=around)
    whole = welded(parts)
    assert_sound_disc(whole)
    assert whole.sizes["vertex"] < sum(part.sizes["vertex"] for part in parts.values())
    assert faces_of(whole) == set().union(*map(faces_of, parts.values()))


def test_there_is_no_seam_because_small_chunks_are_cuts_from_a_large_one(chunks):
    assert faces_of(welded(chunks)) < faces_of(chunk_of((0, 0), "grid.rings=25"))


def test_the_map_is_as_square_as_the_hexagon_must_be(chunks):
    whole = welded(chunks)
    found = quality(whole["points"].values, whole["quads"].values)
    assert found["angle_error_deg"] <= 13.5
    assert found["area_spread"] <= 0.18
    assert 48 <= found["min_angle_deg"] < found["max_angle_deg"] <= 137


def test_chunks_differ_and_each_has_its_inhabitants_on_land(chunks):
    whole = welded(chunks)
    assert len({chunk["quads"].values.tobytes() for chunk in chunks.values()}) == 7
    assert whole["kind"].values[whole["spawns"].values].tolist() == [LAND] * 35


def test_a_chunk_draws_just_the_sides_that_it_shows_among_its_neighbours(chunks):
    whole, middle = skin_of(typed(welded(chunks))), chunks[0, 0]
    first = sum(chunk.sizes["face"] for key, chunk in chunks.items() if key < (0, 0))
    own = (whole.face >= first) & (whole.face < first + middle.sizes["face"])
    assert np.array_equal(skin_of(typed(middle)).polygons, whole.polygons[own])


def test_chunks_are_asked_for_by_radius_and_by_name():
    assert len(chunks_wanted(rings=8, around=(4, 4), radius=2, also=[])) == 19
    assert [item.key for item in chunks_wanted(rings=8, around=(4, 4), radius=0, also=[(9, -1), (4, 4)])] == [
        (4, 4),
        (9, -1),
    ]
    with pytest.raises(InputError, match=r"grid\.chunks\.also"):
        chunks_wanted(rings=8, around=(0, 0), radius=0, also=[(10**9, 0)])


def test_a_map_too_large_for_one_build_is_refused():
    with pytest.raises(InputError, match="at most 4 chunks of 300 rings, got 7"):
        chunks_wanted(rings=300, around=(0, 0), radius=1, also=[])


def test_too_many_iterations_for_a_chunk_are_refused():
    with pytest.raises(InputError, match=r"grid\.balanced\.iterations"):
        chunk_of((0, 0), "grid.balanced.iterations=201")
