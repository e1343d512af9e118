"""A generated island of ridges and valleys, with a plain behind a bay in the south.

Hills are raised in a horseshoe and worn to the balance of the stream power law: ground is the steeper the faster it
rises and the less water runs over it. The valleys form on a coarse grid, and branch on each finer one.
"""

import math
from typing import Annotated

import numpy as np

from pipeline import Range, kernel, stage
from pipeline.stages.geometry.drainage import drain
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.island.noise import doubled, fractal, mix, ramp, white

ROUNDS = {33: 20, 65: 20, 129: 14, 257: 8, 513: 4}  # of erosion, by samples a side
SIDE = max(ROUNDS)
WIDTH = 2048.0  # m; the land is worn at this size, and scaled
HILLSIDE = 2500.0  # m² of catchment from which running water flattens the ground
CONCAVITY = 0.48
RIVER = 120_000.0  # m² of catchment from which a valley has a floor
DROWNED = 42.0  # m by which the coast sinks where the ground rises fastest
BEND = 8.0  # samples
SEA_DEPTH = 14.0  # m


@stage(name="terrain", when={"terrain.kind": "valleys"})
def valleys(
    *,
    seed: Annotated[int, Range(ge=0)],
    size: Annotated[float, Range(ge=256, le=8192)],
    peak: Annotated[float, Range(ge=5, le=3000)],
    steepest: Annotated[float, Range(ge=10, le=60)],
    plain: Annotated[float, Range(ge=0.1, le=0.8)],
) -> Heightfield:
    from scipy import ndimage

    rng = np.random.default_rng(seed)
    inland, uplift, first = _lay_out(rng, plain)
    height = first[:: (SIDE - 1) // (min(ROUNDS) - 1), :: (SIDE - 1) // (min(ROUNDS) - 1)]
    for side, rounds in ROUNDS.items():
        every = np.s_[:: (SIDE - 1) // (side - 1), :: (SIDE - 1) // (side - 1)]
        height = height if len(height) == side else doubled(height)
        height = _eroded(rng, height, inland[every] > 0, uplift[every], math.tan(math.radians(steepest)), rounds)
    # The sea drowns the mouths of the hills' valleys, which leaves coves between headlands.
    height = ndimage.gaussian_filter(height, 1.0)
    height = (
        height - DROWNED * ndimage.gaussian_filter(uplift, 12) * ramp(inland, 320, 40) + 0.09 * inland.clip(-150, 18)
    )
    height = np.where(height > 0, height * peak / height.max(), SEA_DEPTH * np.tanh(height / SEA_DEPTH))
    # Bending the land takes the grid's directions out of its gullies.
    bent = np.mgrid[:SIDE, :SIDE] + BEND * np.array([fractal(rng, SIDE, 16, 0.33) for _ in "zx"])
    height = ndimage.map_coordinates(height, bent, order=2, mode="nearest")
    return Heightfield(height, size / (SIDE - 1), sea_level=0.0)


def _lay_out(rng: np.random.Generator, plain: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Metres from the coast, negative at sea; how fast the ground rises; and the heights that erosion starts from."""
    from scipy import ndimage

    z, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].astype(np.float32)
    u, v = (axis + 0.17 * fractal(rng, SIDE, 4, 0.5) for axis in (x, z))
    bay = rng.uniform(-0.15, 0.15)
    land = 0.96 - (np.abs(x) ** 3 + np.abs(z) ** 3) ** (1 / 3) - 0.07 * (1 + fractal(rng, SIDE, 8, 0.45))
    land -= 0.5 * np.exp(-(((u - bay) / 0.25) ** 2) - ((v - 0.9) / 0.45) ** 2)
    is_land = ndimage.binary_fill_holes(land > 0)
    inland = ndimage.distance_transform_edt(is_land) - ndimage.distance_transform_edt(~is_land)
    inland = ndimage.gaussian_filter(inland * WIDTH / (SIDE - 1), 1.5).astype(np.float32)

    from_plain = np.hypot(u - bay * ramp(v, -0.3, 0.6), 0.9 * np.minimum(v - 0.4, 0))
    hills = ramp(from_plain, 0.3 * plain, 1.2 * plain) * mix(0.4, 1.0, ramp(v, 0.6, -0.4))
    uplift = 0.09 + 0.8 * hills * np.exp(0.85 * fractal(rng, SIDE, 8, 0.45))
    first = np.minimum(40 * (0.7 - v).clip(0) + 120 * from_plain**1.5, 0.8 * inland.clip(0))
    return inland, uplift, first * (1 + 0.45 * fractal(rng, SIDE, 8, 0.6))


def _eroded(
    rng: np.random.Generator, height: np.ndarray, is_land: np.ndarray, uplift: np.ndarray, steepest: float, rounds: int
) -> np.ndarray:
    from scipy import ndimage

    side = len(height)
    cell, own = WIDTH / (side - 1), np.arange(side * side)
    floor = np.ones_like(height)
    for turn in range(rounds):
        # Noise keeps the streams off the grid's eight directions.
        rough = height + 0.2 * cell * np.minimum(uplift, 0.5) * white(rng, side)
        flow = drain(np.where(is_land, rough, np.nan))
        area, step = flow.count * cell**2, np.abs(flow.receiver - own)
        if turn == 0 and side > 2 * min(ROUNDS):
            away = ndimage.distance_transform_edt((area < RIVER).reshape(side, side) | ~is_land) * cell
            floor = mix(0.1, 1.0, ramp(away, 12, 70))
        slope = (np.maximum(uplift * floor, 0.06)).ravel() * (1 + area / HILLSIDE) ** -CONCAVITY
        run = cell * np.where((step == 1) | (step == side), 1.0, math.sqrt(2)) * (step > 0)
        balanced = (run * steepest * np.tanh(1.5 * slope / steepest)).astype(np.float32)
        _sum_upstream(flow.order, flow.receiver, balanced)
        height = ndimage.gaussian_filter(0.6 * height + 0.4 * balanced.reshape(side, side), 0.45)
    return height


@kernel(allocates=False)
def _sum_upstream(order: np.ndarray, receiver: np.ndarray, rise: np.ndarray) -> None:
    """Turn each sample's rise from its receiver into its height."""
    for turn in range(len(order) - 1, -1, -1):
        rise[order[turn]] += rise[receiver[order[turn]]]
