"""Lakes and rivers. They are vectors, since a terrain's samples may be further apart than a river is wide."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Lake:
    """Water at `level` over the lower ground of a disc, or of an `outline` of (x, z) that lies in the disc."""

    center: tuple[float, float]
    radius: float
    level: float
    outline: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True, eq=False)
class River:
    """`points` are the (x, y, z) of the middle of the water's surface, downstream. The rest are metres at each.

    `depths` are those of the bed that it needs, and are 0 where the terrain has one. `banks` is the ground on each side
    that is yet to be cut down to the water. `mouth` is "sea", "lake", "edge", "land" or the id of the river it joins.
    """

    id: str
    points: np.ndarray
    widths: np.ndarray
    depths: np.ndarray
    banks: np.ndarray
    mouth: str

    def within(self, low: np.ndarray, high: np.ndarray) -> River | None:
        """The stretch whose water or banks may lie in the box between two corners of (x, z)."""
        first, second = self.points[:-1, ::2], self.points[1:, ::2]
        reach = (self.widths / 2 + self.banks).max()
        near = (np.maximum(first, second) + reach >= low) & (np.minimum(first, second) - reach <= high)
        if not len(pieces := np.flatnonzero(near.all(axis=1))):
            return None
        arrays = (self.points, self.widths, self.depths, self.banks)
        points, widths, depths, banks = (values[pieces[0] : pieces[-1] + 2] for values in arrays)
        return River(self.id, points, widths, depths, banks, self.mouth)
