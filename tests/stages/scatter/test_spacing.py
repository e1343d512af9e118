import numpy as np
import pytest
from scipy.spatial import KDTree

from pipeline.stages.scatter.spacing import reach_of, spaced_points, within

BOX = np.array([-130.0, -40.0, 170.0, 260.0])


def anywhere(points):
    return np.ones(len(points), bool)


def ragged(points):
    x, z = points.T
    return np.sin(x / 5 + 2 * np.sin(z / 11)) + np.sin(z / 7) > 0.3


def as_set(points):
    return set(map(tuple, points.tolist()))


@pytest.mark.parametrize("suits", [anywhere, ragged])
@pytest.mark.parametrize(("seed", "spacing"), [(0, 1.7), (1, 3.0)])
def test_points_keep_their_spacing_and_leave_no_room_for_more(seed, spacing, suits):
    points = spaced_points(seed, spacing, BOX, 12, suits)
    tree = KDTree(points)
    assert suits(points).all()
    assert tree.query(points, 2)[0][:, 1].min() >= spacing
    probes = np.random.default_rng(seed).uniform(BOX[:2] + 2 * spacing, BOX[2:] - 2 * spacing, (20_000, 2))
    gaps = tree.query(probes[suits(probes)])[0] / spacing
    assert (gaps > 1).mean() < (0.001 if suits is anywhere else 0.02)
    assert gaps.max() < (1.2 if suits is anywhere else 2)


def test_any_window_holds_exactly_what_the_whole_has_there():
    whole = spaced_points(3, 2.5, BOX, 12, ragged)
    random = np.random.default_rng(0)
    for _ in range(8):
        box = np.sort(random.uniform(BOX[:2], BOX[2:], (2, 2)), axis=0).ravel()
        assert as_set(spaced_points(3, 2.5, box, 12, ragged)) == as_set(whole[within(box, whole)])


def test_a_change_of_the_ground_moves_only_points_near_it():
    before = spaced_points(3, 2.5, BOX, 12, anywhere)
    after = spaced_points(3, 2.5, BOX, 12, lambda points: np.hypot(*points.T) > 20)
    changed = np.array(list(as_set(before) ^ as_set(after)))
    assert 15 < np.hypot(*changed.T).max() < 20 + reach_of(2.5, 4)


def test_another_seed_gives_other_points():
    assert not as_set(spaced_points(0, 5, BOX, 2, anywhere)) & as_set(spaced_points(1, 5, BOX, 2, anywhere))
