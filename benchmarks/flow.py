"""Resolving sinks and accumulating flow, beside pyflwdir."""

from collections.abc import Iterator

import numpy as np
import pyflwdir

from benchmarks.measure import Bench, Row, medians, require
from pipeline.stages.geometry.drainage import drain
from pipeline.stages.terrain.island.noise import fractal

COMPARED = 20  # of the largest catchments
AGREEMENT = 0.95  # the least share of their samples that both must give to the same one


def rows(bench: Bench) -> Iterator[Row]:
    for side in (1024, 2048, 4096):
        yield flow_row(np.ascontiguousarray(200 * fractal(np.random.default_rng(side), side, 8, 0.55)[:side, :side]))


def flow_row(height: np.ndarray) -> Row:
    def theirs() -> pyflwdir.FlwdirRaster:
        flow = pyflwdir.from_dem(height, outlets="edge")
        flow.upstream_area("cell")
        return flow

    shared = agreement(drain(height).receiver, theirs().basins().ravel())
    require(shared >= AGREEMENT, f"the catchments agree on only {shared:.1%} of their samples")
    times = medians(lambda: drain(height), theirs, rounds=3 if height.size < 3000**2 else 1)
    return Row(f"Flow, {len(height)}² (catchments {shared:.1%} alike)", times[0], "pyflwdir", times[1], 4)


def agreement(receiver: np.ndarray, basins: np.ndarray) -> float:
    """Of our largest catchments, the samples that they share with their match, over those that either holds."""
    outlet = receiver
    while not np.array_equal(further := outlet[outlet], outlet):
        outlet = further
    both = either = 0
    for each in np.argsort(-np.bincount(outlet))[:COMPARED]:
        ours = outlet == each
        match = basins == np.bincount(basins[ours]).argmax()
        both, either = both + (ours & match).sum(), either + (ours | match).sum()
    return both / either
