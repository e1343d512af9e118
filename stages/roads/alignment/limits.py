"""What a class of road allows, beyond the numbers that it states."""

import numpy as np

from pipeline.stages.model.road import RoadClass

VERTICAL_RADII = 10.0  # a vertical curve's least radius, in the class's tightest radii
HAIRPIN_GRADE = 0.75  # the share of the class's grade that a hairpin may have
OVER_WATER = 1.2  # m from water up to the surface of a bridge
FREEBOARD = 0.25  # m by which a road on dry ground stays over the sea or a lake
VERGES = 3.2  # m between the edges of two roads: a cell's diagonal of level ground beside each, and a little more
REST_REACH = 6.0  # m to either side of a junction's place that a climbing road keeps gentle
REST_SLOPE = 0.55  # the steepest hillside on which a junction has a chance
BANK = 0.8  # m more between them for each metre that one stands over the other, beyond the verges
ALWAYS_IN_REACH = 0.3  # the share of the cut and the fill that the terrain's triangles cannot take away


def earth_range[T: (float, np.ndarray)](base: T, facets: T, cut: float, fill: float) -> tuple[T, T]:
    """The least and most heights that cut and fill reach from the smooth base, which is the ground that is dug.

    They hold against the terrain's own triangles too, unless its cells are so coarse that this would leave no room.
    """
    gap = facets - base
    spare = 1 - ALWAYS_IN_REACH
    return (
        base - cut + np.minimum(np.maximum(gap, 0.0), spare * cut),
        base + fill + np.maximum(np.minimum(gap, 0.0), -spare * fill),
    )


def vertical_radius(kind: RoadClass) -> float:
    return VERTICAL_RADII * kind.radius


def rest_length(kind: RoadClass, grade: float) -> float:
    """Metres at a rest's `grade` that lose as much height as the rest and its vertical curves."""
    return 2 * REST_REACH + 0.5 * kind.radius + max(kind.max_grade - grade, 0.0) * vertical_radius(kind)


def sheerest(kind: RoadClass) -> float:
    """The steepest ground that a road may lie across. A path clings to a face where a road's walls would tower."""
    return min(1.0 + 3.2 / kind.width, 2.5)


def point_spacing(kind: RoadClass) -> float:
    """Metres between a road's points, so that the tightest curve still looks round."""
    return min(2.0, max(kind.radius / 2.5, 0.8))


def serves(kind: RoadClass, wanted: RoadClass) -> bool:
    """Whether all that can use a road of the class `wanted` can use one of `kind`."""
    roomy = kind.width >= wanted.width and kind.radius >= wanted.radius and kind.max_grade <= wanted.max_grade
    return roomy and (kind.carries == "cars" or wanted.carries != "cars")
