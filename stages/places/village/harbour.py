"""The quay beside a waterfront's streets, the basin dredged before it, and the jetty."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plane import dot, polygon, unit, xz

WIDEST = 13.0  # m from a street's centre line to the quay's edge
SHORTEST = 10  # m
JETTY_WIDTH = 3.0  # m


@dataclass(frozen=True, eq=False)
class Quay:
    """Level across from each point of a street's centre `line` to the matching one of its `edge`."""

    line: np.ndarray
    edge: np.ndarray
    y: np.ndarray

    @property
    def shape(self) -> shapely.Geometry:
        return polygon(np.r_[self.line, self.edge[::-1]]).buffer(0)

    @property
    def seaward(self) -> np.ndarray:
        return unit(self.edge - self.line)


@dataclass(frozen=True, eq=False)
class Harbour:
    water: float
    quays: tuple[Quay, ...]
    root: complex
    head: complex
    deck: float

    @property
    def shape(self) -> shapely.Geometry:
        jetty = shapely.linestrings(xz([self.root, self.head])).buffer(JETTY_WIDTH / 2, cap_style="square")
        return shapely.union_all([jetty, *(quay.shape for quay in self.quays)])


def lay_harbour(network: Network, jetty: float) -> Harbour | None:
    land, quays = network.land, []
    if land.water is None:
        return None
    widths = np.arange(4.0, WIDEST + 0.1, 0.5)
    for street in (street for street in network.streets if street.quay):
        for side in (1j, -1j):
            across = side * unit(gaussian_filter1d(street.tangents, 4, mode="nearest"))
            rays = street.points[:, None] + across[:, None] * widths
            wet = land.read(land.afloat, rays)
            # Another street's bed is no place for a quay.
            clear = (network.nearest(rays)[0] >= 0.8 * widths).all(axis=1)
            fit = wet.any(axis=1) & clear & (street.y <= land.water + network.quay + 2.0)
            for run in np.split(np.arange(len(fit)), np.flatnonzero(np.diff(fit)) + 1):
                if fit[run[0]] and len(run) >= SHORTEST:
                    width = gaussian_filter1d(
                        maximum_filter1d(widths[wet[run].argmax(axis=1)] + 0.5, 9), 5, mode="nearest"
                    )
                    quays.append(
                        Quay(
                            street.points[run], street.points[run] + across[run] * np.maximum(width, 6.5), street.y[run]
                        )
                    )
    if not quays:
        return None

    roots, ways, decks = (
        np.concatenate([getattr(quay, name)[3:-3] for quay in quays]) for name in ("edge", "seaward", "y")
    )
    lengths = np.linspace(3, jetty + 10, 12)
    afloat = np.logical_and.accumulate(land.read(land.afloat, roots[:, None] + ways[:, None] * lengths), axis=1).sum(
        axis=1
    )
    slopes = np.concatenate([abs(np.gradient(quay.y))[3:-3] for quay in quays])
    square = np.concatenate([abs(dot(unit(np.gradient(quay.edge)), quay.seaward))[3:-3] for quay in quays])
    best = int((afloat - 0.05 * abs(roots - roots.mean()) - 60 * slopes - 10 * square).argmax())
    if not afloat[best]:
        return None
    length = min(jetty, max(0.7 * lengths[afloat[best] - 1], 4.0))
    return Harbour(land.water, tuple(quays), roots[best], roots[best] + ways[best] * length, float(decks[best]))
