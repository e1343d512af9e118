"""Where points lie beside a river."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline import kernel
from pipeline.stages.model.water import River

FEW, MANY = 8, 128  # pieces of a line that share a small box, and a large one


@dataclass(frozen=True, eq=False)
class Beside:
    """The points that are near a river, by `index`: each one's `distance` from the middle, and the point `along` it."""

    river: River
    index: np.ndarray
    distance: np.ndarray
    along: np.ndarray

    def read(self, values: np.ndarray) -> np.ndarray:
        """One of the river's arrays, abreast of each point."""
        return np.interp(self.along, np.arange(len(values)), values)

    @property
    def ashore(self) -> np.ndarray:
        """Metres from the water's edge; negative in the water."""
        return self.distance - self.read(self.river.widths) / 2


def beside(river: River, x: np.ndarray, z: np.ndarray, beyond: float = 0.0) -> Beside:
    """Those of the points, in flat arrays, that are in the water, on its banks, or at most `beyond` them."""
    plan, reach = np.array(river.points[:, ::2], np.float64), river.widths / 2 + river.banks + beyond
    around = np.c_[plan - reach[:, None], -plan - reach[:, None]]
    pieces = np.minimum(around[:-1], around[1:])
    small, large = (np.minimum.reduceat(pieces, np.arange(0, len(pieces), count)) for count in (FEW, MANY))
    distance, along = np.full(len(x), np.inf), np.zeros(len(x))
    _nearest(plan, small, large, np.array(x, np.float64), np.array(z, np.float64), distance, along)
    found = np.flatnonzero(distance < np.inf)
    found = found[distance[found] <= np.interp(along[found], np.arange(len(reach)), reach)]
    return Beside(river, found, distance[found], along[found])


@kernel(error_model="numpy", allocates=False)
def _nearest(
    plan: np.ndarray,
    small: np.ndarray,
    large: np.ndarray,
    xs: np.ndarray,
    zs: np.ndarray,
    distance: np.ndarray,
    along: np.ndarray,
) -> None:
    """A box is its least x, z, -x and -z. Only the pieces whose boxes hold a point are measured."""
    for point in range(len(xs)):
        x, z, least, i = xs[point], zs[point], math.inf, 0
        while i < len(plan) - 1:
            a, b = i // MANY, i // FEW
            if x < large[a, 0] or z < large[a, 1] or -x < large[a, 2] or -z < large[a, 3]:
                i += MANY
            elif x < small[b, 0] or z < small[b, 1] or -x < small[b, 2] or -z < small[b, 3]:
                i += FEW
            else:
                u, v = x - plan[i, 0], z - plan[i, 1]
                du, dv = plan[i + 1, 0] - plan[i, 0], plan[i + 1, 1] - plan[i, 1]
                t = min(max((u * du + v * dv) / (du * du + dv * dv), 0.0), 1.0)
                squared = (u - t * du) * (u - t * du) + (v - t * dv) * (v - t * dv)
                if squared < least:
                    least, along[point] = squared, i + t
                i += 1
        distance[point] = math.sqrt(least)
