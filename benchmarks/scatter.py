"""Poisson-disc points, beside scipy's sampler."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import qmc

from benchmarks.measure import Bench, Row, medians, require
from pipeline import arguments
from pipeline.stages.model.scatter import DENSITY
from pipeline.stages.scatter.spacing import spaced_points
from pipeline.stages.scatter.stage import scatter_rule

POINTS = 100_000
ROUNDING = 0.999  # scipy keeps its points in single precision


def rows(bench: Bench, count: int = POINTS) -> Iterator[Row]:
    """scipy takes most of a minute, so it runs once."""
    spacing, rounds, seeds = math.sqrt(DENSITY / count), arguments(scatter_rule)["rounds"], itertools.count()
    found = {}

    def ours() -> None:
        """Under a new seed each time, so that its pattern is made too."""
        box = np.array([0.0, 0.0, 1.0, 1.0])
        found["ours"] = spaced_points(next(seeds), spacing, box, rounds, lambda points: np.ones(len(points), bool))

    def theirs() -> None:
        found["theirs"] = qmc.PoissonDisk(2, radius=spacing, rng=0).fill_space()

    ours()
    [our_time], [their_time] = medians(ours, rounds=7), medians(theirs, rounds=1)
    for points in found.values():
        require(KDTree(points).query(points, 2)[0][:, 1].min() >= ROUNDING * spacing, "two points are too near")
    require(len(found["ours"]) >= 0.98 * len(found["theirs"]), "ours leaves more room")
    yield Row(f"Scatter {len(found['ours']):,} points", our_time, "scipy's PoissonDisk", their_time, 300)
