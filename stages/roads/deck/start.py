"""Where a way begins on a terrain that does not say: a usable summit, and a yard behind the gate."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from pipeline import BuildError, Key, Range
from pipeline.stages.deck.shape import Rectangles, left_of
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at, dry_strips, landmasses_at, nearest_sample
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Plan, Rectangle
from pipeline.stages.roads.way.clearance import outline

SURVEY_SIDE = 512  # the most blocks a side on which a summit is sought
HEADINGS = 36
RUN_OUT = np.arange(2.0, 25.0, 2.0)  # m in front of the gate that a heading is judged on
LEVEL_RUN = 12.0  # m of that on which the way need not climb, since a contour cannot
EASY_GRADE = 0.15  # the run-out is judged at a grade that any route can lay, so that the yard does not follow `grade`


@dataclass(frozen=True)
class Yard:
    size: tuple[Annotated[float, Range(gt=0)], Annotated[float, Range(gt=0)]]
    room: Annotated[float, Range(ge=0)]
    steepest: Annotated[float, Range(gt=0)]
    width: Annotated[float, Key("deck.width"), Range(gt=0)]
    margin: Annotated[float, Key("rules.margin"), Range(ge=0)]
    river: Annotated[float, Key("rules.river"), Range(ge=0)]
    lift: Annotated[float, Key("relax_heights.lift"), Range(ge=0)]
    max_height: Annotated[float, Key("route.max_height"), Range(ge=1)]


YardConfig = Annotated[Yard, Key("yard")]


def default_start(terrain: Heightfield, near: ArrayLike | None, yard: Yard) -> tuple[float, float]:
    """The highest dry, roomy, gentle ground on the landmass of `near`, or on the largest one."""
    from scipy import ndimage

    cell, shape = terrain.cell, terrain.shape
    stride = max(1, math.ceil(max(shape) / SURVEY_SIDE), int(min(yard.size) / 2 / cell))
    stride = min(stride, max(1, min(shape) // 8))
    rows, cols = shape[0] // stride, shape[1] // stride
    middle = np.s_[stride // 2 : rows * stride : stride, stride // 2 : cols * stride : stride]
    runs = []

    def noted_strips() -> Iterator[np.ndarray]:
        for dry in dry_strips(terrain):
            runs.append(dry[:, : cols * stride].reshape(-1, cols, stride).all(axis=2))
            yield dry

    nearest = nearest_sample(terrain, *np.zeros(2) if near is None else np.asarray(near))
    found = landmasses_at(noted_strips(), *map(np.append, np.mgrid[middle], nearest, strict=True))
    labels, wanted = found[:-1].reshape(rows, cols), 0 if near is None else found[-1]
    blocks = np.vstack(runs)[: rows * stride].reshape(rows, stride, cols).all(axis=1)
    if not wanted and blocks.any():
        names, counts = np.unique(labels[blocks], return_counts=True)
        wanted = names[counts.argmax()]
    blocks &= labels == wanted
    if not blocks.any():
        raise BuildError("The terrain has no dry ground for a start. Check terrain.sea_level and terrain.nodata.")

    spacing = stride * cell
    height = np.where(blocks, terrain.tiled("height")[middle], 0.0)
    room = (ndimage.distance_transform_edt(np.pad(blocks, 1))[1:-1, 1:-1] - 1) * spacing
    usable = blocks & (room >= min(max(yard.room, 2 * spacing), room.max() / 2))
    if near is not None:
        z, x = (np.indices(blocks.shape) * stride + stride // 2) * cell
        away = np.hypot(x - np.asarray(near)[0], z - np.asarray(near)[1])
        usable &= away >= min(2 * yard.room, away[usable].max())
    relief = (ndimage.maximum_filter(height, 3) - ndimage.minimum_filter(height, 3)) / (2 * spacing)
    usable &= relief <= max(yard.steepest, relief[usable].min())
    row, col = np.unravel_index(np.where(usable, height + 1e-6 * room, -np.inf).argmax(), height.shape)
    return float((col * stride + stride // 2) * cell), float((row * stride + stride // 2) * cell)


def lay_yard(terrain: Heightfield, start: ArrayLike, toward: ArrayLike, yard: Yard) -> tuple[Plan, Rectangle]:
    """The heading out of the gate at `start`, and the yard behind it.

    It faces `toward` as nearly as it can while the yard stays low and the way has ground in front to run out on.
    """
    gate, aim = np.asarray(start, dtype=np.float64), np.asarray(toward, dtype=np.float64)
    if not dry_at(terrain, *gate):
        raise BuildError(
            f"start=[{gate[0]:g},{gate[1]:g}] is not on dry ground: it is off the map, or in a void, "
            "water or a keep-out area. Move `start`."
        )
    swing = np.linspace(-np.pi, np.pi, HEADINGS, endpoint=False)
    yaw = math.atan2(*(aim - gate)) + swing
    heading = np.stack([np.sin(yaw), np.cos(yaw)], axis=1)

    def under(along: np.ndarray, across: np.ndarray) -> np.ndarray:
        """Points (x or z, heading, along, across)."""
        ahead, left = heading.T[:, :, None, None], left_of(heading).T[:, :, None, None]
        return gate[:, None, None, None] + ahead * along[:, None] + left * across

    half = yard.width / 2 + yard.margin
    x, z = under(RUN_OUT, np.array([-half, 0.0, half]))
    front = ground_at(terrain, x, z)
    blocked = ~dry_at(terrain, x, z).all(2)
    floor = np.nan_to_num(front, nan=-np.inf).max(2)
    here = float(ground_at(terrain, *gate))

    least = yard.width + 2 * yard.margin + 1
    best = None
    for rank, size in enumerate((yard.size, (min(yard.size[0], least), min(yard.size[1], least)))):
        x, z = under(np.linspace(-size[1], 0, 25), np.linspace(-size[0] / 2, size[0] / 2, 25))
        top = np.nan_to_num(ground_at(terrain, x, z), nan=-np.inf).max((1, 2))
        level = np.maximum(top, (floor - EASY_GRADE * np.maximum(RUN_OUT - LEVEL_RUN, 0)).max(1))
        deck = np.maximum(level[:, None] - EASY_GRADE * RUN_OUT, floor)
        piers = np.nan_to_num(deck - front[:, :, 1]).max(1)
        # In metres of pier: wet ground under the yard or the run-out, facing away and the smaller yard all count.
        cost = np.maximum(level - here, piers) + 0.8 * np.abs(swing) + 2.0 * rank
        cost += 30.0 * (~dry_at(terrain, x, z)).mean((1, 2)) + (blocked * 100.0 / RUN_OUT).sum(1)
        cost += 30.0 * np.maximum(level - here - 0.9 * yard.max_height, 0)
        pick = int(cost.argmin())
        if best is None or cost[pick] < best[0]:
            best = cost[pick], pick, size
    assert best is not None
    _, pick, size = best
    center = gate - heading[pick] * size[1] / 2
    level = _level(terrain, gate, heading[pick], size, yard)
    floor_plan = Rectangle(tuple(center.tolist()), size, math.atan2(*heading[pick]), round(level, 3))
    return tuple(heading[pick].tolist()), floor_plan


def _level(terrain: Heightfield, gate: np.ndarray, heading: np.ndarray, size: Plan, yard: Yard) -> float:
    """The lowest floor that clears the ground under the yard, and under a level run out of it."""
    back, ahead = np.array([[-size[1], 0.0], [0.0, LEVEL_RUN]])
    half = np.array([size[0] / 2, yard.width / 2 + yard.margin])
    under = Rectangles(np.arange(2), np.tile(gate, (2, 1)), np.tile(heading, (2, 1)), back, ahead, half)
    return float(outline(terrain, under, river=yard.river).height.max()) + 2 * yard.lift
