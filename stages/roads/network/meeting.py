"""Whether a road that was laid without minding another has to mind it after all."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import cKDTree

from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.roads.alignment.limits import BANK, VERGES
from pipeline.stages.roads.alignment.survey import ALONGSIDE
from pipeline.stages.roads.network.graph import arms_at
from pipeline.stages.roads.network.legs import Job
from pipeline.stages.roads.network.ports import forks
from pipeline.stages.roads.network.ways import Way, point_ids

SIDE_BY_SIDE = 2.5 * ALONGSIDE  # m for which two roads may be that near before they should be one
WORTH_SHARING = 80.0  # m, or a tenth of a short road, that going by way of another must seem to save, to be tried
WINDING = 1.3  # a new road's cost over its straight length, in that guess


def meets(job: Job, new: Sequence[Way], other: Way) -> bool:
    """They touch, fork acutely, crowd their junctions, run side by side, or could share a trunk."""
    tree, their_ends = cKDTree(other.points[:, ::2]), other.points[[0, -1]]
    for way in new:
        line, ends = Polyline(way.points), way.points[[0, -1]]
        shared = np.isin(point_ids(ends), point_ids(their_ends))
        away, nearest = tree.query(line.plan, distance_upper_bound=max(ALONGSIDE, 2 * (way.width + other.width)))
        near = np.isfinite(away)
        rise = np.abs(way.points[:, 1] - other.points[np.where(near, nearest, 0), 1])
        apart = (way.width + other.width) / 2 + np.maximum(VERGES, 1 + BANK * rise)
        touching = away < apart
        for end in ends[shared]:
            if any(forks(arms_at([other], end), arm) for arm in arms_at([way], end)):
                return True
            touching &= np.abs(point_ids(way.points) - point_ids(end)) > 1.25 * apart
        gaps = np.abs(point_ids(ends[~shared])[:, None] - point_ids(their_ends))
        if touching.any() or (gaps < job.routing.junction_spacing).any() or line.runs[near[1:]].sum() > SIDE_BY_SIDE:
            return True
    return False


def could_share(job: Job, at: np.ndarray, far: np.ndarray, other: Way) -> bool:
    """Whether a road between two (x, y, z) looks cheaper by way of another, which also leads to the first."""
    line = Polyline(other.points)
    forward = np.hypot(*(line.plan[0] - at[::2])) < np.hypot(*(line.plan[-1] - at[::2]))
    along = line.stations if forward else line.length - line.stations
    run, rise = np.hypot(*(line.plan - far[::2]).T), np.abs(other.points[:, 1] - far[1])
    anew = WINDING * np.maximum(run, rise / job.kind.max_grade)
    shared = (anew + job.link.sharing * along).min() + job.routing.junction_price
    alone = anew[along.argmin()]
    return bool(alone - shared > min(0.1 * alone, WORTH_SHARING))
