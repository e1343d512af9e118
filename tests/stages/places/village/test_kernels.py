import numpy as np
import pytest
from scipy.sparse.csgraph import floyd_warshall

from pipeline.stages.places.village.grades import lower
from pipeline.stages.places.village.nearby import Nearby


@pytest.mark.parametrize("count", [1, 7, 400])
def test_the_nearest_point_is_found_from_among_the_points_and_from_far_outside(count):
    luck = np.random.default_rng(count)
    points, asked = luck.uniform(0, 90, (count, 2)) @ [1, 1j], luck.uniform(-200, 300, (20, 30, 2)) @ [1, 1j]
    apart = abs(asked[..., None] - points)
    gaps, found = Nearby(points).nearest(asked)
    assert gaps == pytest.approx(apart.min(axis=2)) and (found == apart.argmin(axis=2)).all()
    assert (np.isfinite(Nearby(points).nearest(asked, 30)[0]) == (gaps <= 30)).all()


def test_lowered_heights_are_the_shortest_paths_from_the_ceiling():
    luck = np.random.default_rng(0)
    ceiling, rises = luck.uniform(0, 30, 60), luck.uniform(0.01, 0.2, 59)
    rises[[19, 39]], links = np.inf, np.array([[40, 30], [20, 8], [59, 15]])
    graph = np.diag(rises, 1)
    graph[*links.T] = 1e-7
    y = ceiling.copy()
    lower(y, rises, links)
    assert y == pytest.approx((floyd_warshall(graph, directed=False) + ceiling).min(axis=1), abs=1e-5)
