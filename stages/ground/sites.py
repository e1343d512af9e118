"""The earthworks of places and plug-ins, from the collection `earthworks`."""

import numpy as np
import shapely

from pipeline import BuildError, stage
from pipeline.stages.ground.config import SamplingConfig, SlopesConfig
from pipeline.stages.ground.grid import dug_cell
from pipeline.stages.ground.ribbon import distinct
from pipeline.stages.ground.works import Designer, Works, joined, shapes_of
from pipeline.stages.model.earthwork import Earthworks
from pipeline.stages.model.heightfield import Heightfield

FARTHEST = 1e6  # m from the origin


@stage(gathers=["earthworks"])
def site_works(
    terrain: Heightfield, earthworks: dict[str, Earthworks], *, sampling: SamplingConfig, slopes: SlopesConfig
) -> Works:
    for name, each in earthworks.items():
        _check(name, each)
    return works_of(list(earthworks.values()), Designer(terrain, dug_cell(terrain, sampling), slopes))


def works_of(earthworks: list[Earthworks], designer: Designer) -> Works:
    pads = designer.pads([pad for each in earthworks for pad in each.pads])
    return joined([pads, *(designer.bed(bed) for each in earthworks for bed in each.beds)])


def _are_points(values: np.ndarray, axes: int, least: int) -> bool:
    return values.shape[1:] == (axes,) and len(values) >= least and bool(np.abs(values).max() < FARTHEST)


def _check(name: str, earthworks: Earthworks) -> None:
    lead = f"Stage {name} joins earthworks, but"
    for bed in earthworks.beds:
        if not (_are_points(bed.points, 3, 2) and distinct(bed.points).sum() > 1):
            raise BuildError(f"{lead} its bed {bed.id!r} does not have two or more different points of (x, y, z).")
        if not 0 < bed.width < FARTHEST:
            raise BuildError(f"{lead} its bed {bed.id!r} has the width {bed.width}; expected metres over 0.")
    for pad in earthworks.pads:
        if not (_are_points(pad.outline, 2, 3) and abs(pad.level) < FARTHEST):
            raise BuildError(f"{lead} its pad {pad.id!r} does not have a level and three or more points of (x, z).")
    shapes = shapes_of(earthworks.pads)
    for index in np.flatnonzero(~shapely.is_valid(shapes)):
        reason = shapely.is_valid_reason(shapes[index])
        raise BuildError(f"{lead} the outline of its pad {earthworks.pads[index].id!r} is no polygon: {reason}.")
