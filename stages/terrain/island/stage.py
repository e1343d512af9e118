"""The built-in terrain: a volcano island, different for each seed."""

from typing import Annotated

import numpy as np

from pipeline import Range, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.water import Lake
from pipeline.stages.terrain.island import layout as plan
from pipeline.stages.terrain.island.creek import carve, meander
from pipeline.stages.terrain.island.noise import doubled, mix, ramp, white
from pipeline.stages.terrain.island.relief import Cone, shape_relief

YARD_FLOOR = 0.2  # m from the ground up to the yard's floor


@stage(name="terrain", when={"terrain.kind": "island"})
def island(
    *,
    seed: Annotated[int, Range(ge=0)],
    cone: Cone,
    plain: Annotated[float, Range(ge=8, le=22)],
    ridge_height: Annotated[float, Range(ge=0, le=150)],
    mouth: Annotated[float, Range(ge=60, le=170)],
    roughness: Annotated[float, Range(ge=0, le=1)],
) -> Heightfield:
    rng = np.random.default_rng(seed)
    layout = plan.lay_out(rng, mouth)
    relief = shape_relief(rng, layout, cone, plain, ridge_height)

    height, bumps = relief.height, roughness * relief.rugged
    for share in (1.5, 1.0):  # each halving of the cell brings bumps of its own size
        height = doubled(height + share * bumps * white(rng, len(height)))
        bumps = doubled(bumps)
    height += 0.6 * bumps * white(rng, len(height))
    _level_yard(height, layout, cone.rim - YARD_FLOOR)
    river, creek = carve(height, meander(rng, layout.creek))

    landmarks = layout.landmarks(cone.rim, relief.city_level, mouth)
    lake = _lake(height, layout, round(cone.rim - plan.LAKE_DEPTH, 3))
    return Heightfield(height, 1.0, sea_level=0.0, lakes=(lake,), river=river, landmarks=landmarks, rivers=(creek,))


def _lake(height: np.ndarray, layout: plan.Layout, level: float) -> Lake:
    """The smallest disc of water whose whole edge is buried in the crater's wall."""
    radii, angles = np.arange(plan.RIM_RADIUS), np.linspace(0, 2 * np.pi, 720)
    x, z = layout.summit[:, None, None] + radii[:, None] * np.array([np.cos(angles), np.sin(angles)])[:, None]
    buried = (height[np.round(z).astype(int), np.round(x).astype(int)] > level + 1).all(axis=1)
    return Lake(tuple(layout.summit.tolist()), float(radii[buried.argmax()]), level)


def _level_yard(height: np.ndarray, layout: plan.Layout, level: float) -> None:
    """Make the ground level under the yard, and let it fall away outside the gate so that any way can leave."""
    reach = 40
    col, row = layout.yard.astype(int)
    window = np.s_[row - reach : row + reach, col - reach : col + reach]
    z, x = np.ogrid[window]
    dx, dz = plan.heading(layout.gate_bearing)
    x, z = x - layout.yard[0], z - layout.yard[1]
    beside, ahead = np.abs(x * dz - z * dx) - plan.YARD_SIZE[0] / 2, x * dx + z * dz
    beyond = np.abs(ahead) - plan.YARD_SIZE[1] / 2
    outside = np.hypot(np.maximum(beside, 0), np.maximum(beyond, 0))
    levelled = mix(level, height[window], ramp(outside, 1.0, 6.0))
    highest = level - 0.6 * np.maximum(ahead - plan.YARD_SIZE[1] / 2 + 1, 0) + 0.5 * np.maximum(beside - 4, 0)
    height[window] = np.minimum(levelled, highest)
