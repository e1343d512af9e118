"""The beds and banks of rivers, cut into the base ground."""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.geometry.river_distance import beside
from pipeline.stages.geometry.water import still_level_at
from pipeline.stages.model.heightfield import Heightfield

LEVEE = 0.3  # m that a bank stands over the water, at least
LEVEE_RUN = 1.0  # m from the water in which it rises so far
CREST, LEVEE_SLOPE = 2.0, 0.5  # m from the water at which it may fall away, and its rise over run then


@dataclass(frozen=True, eq=False)
class Riverbed:
    """`height` has the rivers in it. Earthworks may not raise what is `wet`, nor cut the banks under their `brim`."""

    height: np.ndarray
    wet: np.ndarray
    brim: np.ndarray


def carve(terrain: Heightfield, base: np.ndarray, xs: np.ndarray, zs: np.ndarray, cell: float) -> Riverbed:
    """`base` is the ground at columns `xs` and rows `zs`, which are `cell` apart."""
    if not terrain.rivers:
        return Riverbed(base, np.zeros(base.shape, bool), np.full(base.shape, -np.inf, np.float32))
    x, z = (axis.ravel() for axis in np.meshgrid(xs, zs))
    old = base.ravel()
    lowest, brim, wet = old.astype(np.float64), np.full(old.size, -np.inf), np.zeros(old.size, bool)
    for river in terrain.rivers:
        near = beside(river, x, z, cell)
        at, level, bank = near.index, near.read(river.points[:, 1]), near.read(river.banks)
        half = np.maximum(near.read(river.widths) / 2, 0.75 * cell)  # or it could slip between the samples
        ashore = near.distance - half
        wet[at] |= ashore <= 0
        if not river.depths.any():
            continue
        bed = level - near.read(river.depths) * (1 - (near.distance / half) ** 2)
        up = np.clip(ashore / np.maximum(bank, 1e-9), 0, 1)
        slope = np.where(up < 1, level + (old[at] - level) * np.sin(up * np.pi / 2), np.inf)
        lowest[at] = np.minimum(lowest[at], np.where(ashore <= 0, bed, np.where(old[at] > level, slope, np.inf)))
        # Where a river must stand over the ground beside it, to reach a higher mouth, its bank is made up.
        levee = level + LEVEE * np.minimum(ashore / LEVEE_RUN, 1) - LEVEE_SLOPE * np.maximum(ashore - CREST, 0)
        levee -= np.maximum(levee - old[at], 0) * np.clip(2 * up - 1, 0, 1) ** 2
        is_bank = (up < 1) & (level > still_level_at(terrain, x[at], z[at]) + 0.01)
        brim[at] = np.maximum(brim[at], np.where(is_bank, levee, -np.inf))
    brim[wet | (lowest < old) & (lowest < brim - LEVEE)] = -np.inf
    height = np.maximum(lowest, brim).astype(np.float32)
    return Riverbed(*(values.reshape(base.shape) for values in (height, wet, np.minimum(brim, height))))
