"""Cutting and sewing, on faces made by hand."""

import numpy as np
import pytest
import shapely
from scipy.spatial import Delaunay

from pipeline.stages.export.navigation.drape import Floors, draped
from pipeline.stages.export.navigation.regions import floor_of
from pipeline.stages.export.navigation.road_layer import Surface, cut_along, twice_area
from pipeline.stages.export.navigation.seams import islands_of, sewn
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Path

NONE = np.empty((0, 3))


def square(x, z, side, y=0.0, seed=0, points=0):
    """Faces over a square, with so many points of its own on each side and inside."""
    rng = np.random.default_rng(seed)
    plan = [np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), rng.random((points, 2))]
    for axis, end in np.ndindex(2, 2):
        plan.append(np.insert(rng.choice(np.arange(1, 128), (points, 1), replace=False) / 128, axis, end, axis=1))
    plan = np.concatenate(plan) * side + [x, z]
    corners = np.insert(plan, 1, y + rng.uniform(-0.3, 0.3, len(plan)) * bool(points), axis=1)
    return corners[Delaunay(plan).simplices]


def road(*points, width=6.0):
    return Path("road", np.array(points, float), width)


def area(faces):
    return twice_area(faces).sum() / 2


def open_edges(faces):
    """As Godot finds them: by the very points at their ends."""
    ends = [frozenset((tuple(face[k - 1]), tuple(face[k]))) for face in faces.tolist() for k in range(3)]
    counts = dict.fromkeys(ends, 0)
    for each in ends:
        counts[each] += 1
    assert max(counts.values()) <= 2
    return np.array([list(each) for each, count in counts.items() if count == 1])


@pytest.mark.parametrize("seed", range(12))
def test_four_tiles_baked_apart_and_cut_by_a_road_leave_no_crack(seed):
    bends = np.insert(np.random.default_rng(seed).uniform(20, 490, (5, 2)), 1, 0, axis=1)
    surfaces = {
        (row, col): cut_along(square(256 * col, 256 * row, 256, seed=(seed, row, col), points=9), [road(*bends)])
        for row, col in np.ndindex(2, 2)
    }
    floors = [floor_of(surfaces, key, 1.0, 300) for key in surfaces]
    faces = np.concatenate([floor.points[floor.triangles] for floor in floors])
    assert np.isin(open_edges(faces)[..., ::2].mean(axis=1), [0, 512]).any(axis=1).all()
    assert area(faces) == pytest.approx(512**2)
    on_road = np.concatenate([floor.on_road for floor in floors])
    assert area(faces[on_road]) == pytest.approx(shapely.LineString(bends[:, ::2]).buffer(3).area, rel=0.01)


def test_the_ground_under_a_bridge_is_no_road_and_is_not_sewn_to_it():
    surface = cut_along(np.r_[square(0, 0, 20), square(0, 0, 20, y=4)], [road([-5, 4, 10], [25, 4, 10])])
    assert area(surface.faces[surface.on_road]) == pytest.approx(6 * 20)
    assert (surface.faces[surface.on_road][..., 1] == 4).all()
    assert islands_of(sewn(surface.faces, NONE, 1.0)[1]).max() == 1


def test_a_cut_keeps_to_the_slope():
    faces = square(0, 0, 20)
    faces[..., 1] = 0.2 * faces[..., 0] - 0.1 * faces[..., 2]
    x, y, z = cut_along(faces, [road([-5, -2, 10], [25, 4, 10])]).faces.T
    np.testing.assert_allclose(y, 0.2 * x - 0.1 * z, atol=1e-9)


def test_faces_that_span_a_bank_are_laid_over_it_and_those_on_a_bridge_stay():
    z = np.indices((41, 41))[0]
    ground, bridge = Heightfield(np.clip(6 - np.abs(z - 20) * 0.6, 0, 3), 1.0), square(0, 0, 40, y=9)
    faces = draped(np.r_[square(0, 0, 40), bridge], Floors(ground, bridge[:, ::-1]), 0.4)
    x, y, z = faces[faces[:, 0, 1] < 9].mean(axis=1).T
    assert np.abs(y - ground_at(ground, x, z)).max() < 0.6
    assert (len(faces) - len(x), area(faces)) == (2, 2 * 40**2)
    assert islands_of(sewn(faces, NONE, 1.0)[1]).max() == 1


def test_a_roof_is_left_out_but_not_a_field_or_a_patch_on_the_tiles_edge():
    faces = np.r_[square(100, 100, 10, y=5), square(150, 150, 20), square(0, 50, 4)]
    floor = floor_of({(0, 0): Surface(faces, np.zeros(len(faces), bool))}, (0, 0), 1.0, 300)
    assert area(floor.points[floor.triangles]) == 20**2 + 4**2


def test_no_edge_is_left_with_three_faces():
    fin = np.array([[[0, 0, 0], [9, 0, 0], [4, 0, z]] for z in (5, -5, 7)], float)
    assert len(sewn(fin, NONE, 1.0)[1]) == 2
