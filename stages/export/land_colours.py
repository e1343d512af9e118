"""Each ground vertex's colour and normal. Both follow from the samples near it, so chunks agree where they meet."""

import numpy as np

from pipeline.stages.geometry.chance import noise_at
from pipeline.stages.model.earthwork import Ground

type Colour = tuple[int, int, int]

BY_HEIGHT = {0.0: (102, 128, 72), 0.25: (110, 129, 72), 0.55: (126, 130, 80), 0.8: (134, 124, 92), 1.0: (146, 138, 118)}
LUSH, DRY = (72, 106, 62), (158, 148, 94)
ROCK, DARK_ROCK, EARTH, FILL = (144, 135, 118), (108, 102, 92), (148, 120, 88), (146, 126, 94)
SAND, SEA_BED, RIVER = (200, 186, 146), (120, 128, 112), (58, 112, 140)
FULL_RELIEF = 250.0  # m; lower land does not reach the summit's colours
ROCK_SLOPES = (0.6, 1.1)  # rise over run at which rock starts to show, and at which it is bare
CUT_ROCK_SLOPES = (1.1, 1.9)  # likewise, in a cutting
BARE = (0.15, 0.7)  # m moved at which earth starts to show, and at which it is bare
BEACH = (0.8, 2.2)  # m over the sea
SHADING_RUN, HOLLOW_RUN = 2.0, 12.0  # m over which slopes and hollows are measured
MEADOW = 160.0  # m across the largest patches of lush and dry grass


def halo_of(cell: float) -> int:
    """The samples round a vertex that its look depends on."""
    return max(round(HOLLOW_RUN / cell), 1)


def _steps(height: np.ndarray, rows: np.ndarray, cols: np.ndarray, stride: np.ndarray | int) -> np.ndarray:
    """The rise to the samples a stride east, west, south and north. NaN where there is no ground."""
    row, col = rows + np.array([[0], [0], [1], [-1]]) * stride, cols + np.array([[1], [-1], [0], [0]]) * stride
    inside = (row >= 0) & (row < height.shape[0]) & (col >= 0) & (col < height.shape[1])
    return np.where(inside, height[row * inside, col * inside] - height[rows, cols], np.nan)


def _rise(ahead: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """From whichever of the two neighbours have ground."""
    known = np.isfinite(ahead).astype(np.float32) + np.isfinite(behind)
    return (np.nan_to_num(ahead) - np.nan_to_num(behind)) / np.maximum(known, 1)


def _blend(colours: np.ndarray, other: Colour | np.ndarray, share: np.ndarray) -> np.ndarray:
    return colours + (np.asarray(other) - colours) * np.clip(share, 0, 1)[:, None]


def _ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)


def shade(
    ground: Ground, rows: np.ndarray, cols: np.ndarray, land: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Normals, and sRGB bytes. `land` is the lowest and highest ground of the whole map."""
    cell, heights, moved = ground.cell, ground.height[rows, cols], ground.moved[rows, cols]
    # Slopes are taken over a few metres, or one bump would light a whole large triangle. Dug ground is drawn finely.
    stride = np.where(moved != 0, 1, max(round(SHADING_RUN / cell), 1))
    steps = _steps(ground.height, rows, cols, stride) / (stride * cell)
    east, south = _rise(*steps[:2]), _rise(*steps[2:])
    slope = np.hypot(east, south)
    normals = np.stack([-east, np.ones_like(east), -south], axis=1) / np.hypot(slope, 1)[:, None]

    far = _steps(ground.height, rows, cols, halo_of(cell)) / (halo_of(cell) * cell)
    hollow = np.nan_to_num(far[:2].sum(axis=0)) + np.nan_to_num(far[2:].sum(axis=0))
    places = np.stack([cols, rows], axis=1) + np.rint(np.divide(ground.origin, cell))
    patches = noise_at(0, places * cell / max(MEADOW, 16 * cell), 3)
    damp = 0.8 * patches + np.clip(2.5 * hollow, -0.5, 0.5)

    share = (heights - land[0]) / max(land[1] - land[0], FULL_RELIEF) - 0.12 * patches
    tones = zip(*BY_HEIGHT.values(), strict=True)
    colours = np.stack([np.interp(share, list(BY_HEIGHT), channel) for channel in tones], axis=1)
    colours = _blend(_blend(colours, LUSH, 0.8 * damp), DRY, -0.7 * damp)
    if ground.sea_level is not None:
        colours = _blend(colours, SAND, 1 - _ramp(heights - ground.sea_level + patches, BEACH))
        colours = _blend(colours, SEA_BED, (ground.sea_level - heights) / 4)
    strata = 0.4 + 0.25 * np.sin(heights / max(1.7, cell) + 6 * patches) + 0.6 * damp
    rock = _blend(np.broadcast_to(ROCK, colours.shape), DARK_ROCK, strata)
    colours = _blend(colours, rock, _ramp(slope - 0.25 * damp, ROCK_SLOPES))

    earth = _blend(_blend(np.broadcast_to(FILL, colours.shape), EARTH, -moved), rock, _ramp(slope, CUT_ROCK_SLOPES))
    # Grass comes back on level ground, and a clearing is only trodden.
    bare = np.maximum(_ramp(np.abs(moved), BARE), ground.paved[rows, cols])
    colours = _blend(colours, earth, bare * (0.6 + 0.35 * _ramp(slope, (0.05, 0.4))))
    if ground.river is not None:
        colours[ground.river[rows, cols]] = RIVER
    return normals, colours.round().astype(np.uint8)
