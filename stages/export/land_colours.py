"""Each ground vertex's colour and normal. Both follow from the samples near it, so chunks agree where they meet."""

from dataclasses import replace

import numpy as np

from pipeline.stages.geometry.water import river_level_at
from pipeline.stages.model.earthwork import Ground

type Colour = tuple[int, int, int]

BY_HEIGHT = {0.0: (102, 128, 72), 0.25: (110, 129, 72), 0.55: (126, 130, 80), 0.8: (134, 124, 92), 1.0: (146, 138, 118)}
LUSH, DRY = (72, 106, 62), (158, 148, 94)
ROCK, DARK_ROCK, EARTH, FILL = (144, 135, 118), (108, 102, 92), (146, 122, 92), (140, 126, 96)
SAND, SEA_BED, GRAVEL, RIVER = (200, 186, 146), (120, 128, 112), (112, 106, 90), (58, 112, 140)
LITTER, MOSS, MARSH = (88, 82, 52), (62, 84, 50), (62, 100, 62)
WET = (0.4, 0.9)  # the wetness at which grass starts to darken, and at which it is darkest
FULL_RELIEF = 250.0  # m; lower land does not reach the summit's colours
ROCK_SLOPES = (0.6, 1.1)  # rise over run at which rock starts to show, and at which it is bare
CUT_ROCK_SLOPES = (1.1, 1.9)  # likewise, in a cutting
BARE = (0.15, 0.7)  # m moved at which earth starts to show, and at which it is bare
BANK = 6.0  # m from a river within which ground that was cut is green
SUBMERGED = (-0.1, 0.5)  # m of river over gravel that starts to show, and over that which is bare
BEACH = (0.8, 2.2)  # m over the sea
SHADING_RUN, HOLLOW_RUN = 2.0, 12.0  # m over which slopes and hollows are measured
MEADOW = 40.0  # m for each radian of the broadest patches of lush and dry grass

_BY_HEIGHT = np.array(
    [np.interp(np.linspace(0, 1, 256), list(BY_HEIGHT), tones) for tones in zip(*BY_HEIGHT.values(), strict=True)],
    np.float32,
)


def halo_of(cell: float) -> int:
    """The samples round a vertex that its look depends on."""
    return max(round(HOLLOW_RUN / cell), 1)


def _steps(height: np.ndarray, rows: np.ndarray, cols: np.ndarray, stride: np.ndarray | int, halo: int) -> np.ndarray:
    """The rise to the samples a stride east, west, south and north, in heights that are padded by `halo`."""
    width = height.shape[1]
    own = (rows + halo) * width + cols + halo
    return height.take(own + np.array([[1], [-1], [width], [-width]]) * stride) - height.take(own)


def _rise(ahead: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """From whichever of the two neighbours have ground."""
    rise = (ahead - behind) / 2
    lacking = np.flatnonzero(np.isnan(rise))
    rise[lacking] = np.nan_to_num(np.fmax(ahead[lacking], -behind[lacking]))
    return rise


def _patches(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Blotches of three sizes, from about -1 to 1. Waves that bend one another cost a tenth of gradient noise."""
    total = np.zeros_like(x)
    for weight in (0.6, 0.35, 0.2):
        total += weight * np.sin(x + 1.4 * np.sin(0.77 * z)) * np.sin(z + 1.4 * np.sin(0.83 * x))
        x, z = 1.9 * x + 1.3 * z + 1, 1.9 * z - 1.3 * x + 2
    return total


def _river_level(ground: Ground, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """That of any river within `BANK`; -inf for none."""
    rivers = tuple(replace(river, banks=np.full_like(river.banks, BANK)) for river in ground.rivers)
    return river_level_at(ground.replaced(rivers=rivers), x, z)


def _blend(colours: Colour | np.ndarray, other: Colour | np.ndarray, share: np.ndarray) -> np.ndarray:
    """Colours are (channel, vertex)."""
    first, second = (np.asarray(each, np.float32).reshape(3, -1) for each in (colours, other))
    return first + (second - first) * np.clip(share, 0, 1)


def _ramp(values: np.ndarray, ends: tuple[float, float]) -> np.ndarray:
    return np.clip((values - ends[0]) / (ends[1] - ends[0]), 0, 1)


def shade(
    ground: Ground, rows: np.ndarray, cols: np.ndarray, land: tuple[float, float], wooded: np.ndarray, wet: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Normals, and sRGB bytes. `land` is the lowest and highest ground of the whole map.

    `wooded` and `wet` are those masks at the same samples.
    """
    cell, halo, own = ground.cell, halo_of(ground.cell), rows * ground.shape[1] + cols
    heights, moved, padded = (
        ground.height.take(own),
        ground.moved.take(own),
        np.pad(ground.height, halo, constant_values=np.nan),
    )
    # Slopes are taken over a few metres, or one bump would light a whole large triangle. Dug ground is drawn finely.
    stride = np.where(moved != 0, 1, max(round(SHADING_RUN / cell), 1))
    steps = _steps(padded, rows, cols, stride, halo) / (stride.astype(np.float32) * cell)
    east, south = _rise(*steps[:2]), _rise(*steps[2:])
    slope = np.sqrt(east**2 + south**2)
    normals = np.stack([-east, np.ones_like(east), -south]) / np.sqrt(slope**2 + 1)

    hollow = np.nan_to_num(_steps(padded, rows, cols, halo, halo).sum(axis=0)) / (halo * cell)
    x, z = ((index + round(start / cell)) * cell for index, start in zip((cols, rows), ground.origin, strict=True))
    patches = _patches(*(np.stack([x, z]) / max(MEADOW, 4 * cell)).astype(np.float32))
    damp = 0.8 * patches + np.clip(2.5 * hollow, -0.5, 0.5)

    share = (heights - land[0]) / max(land[1] - land[0], FULL_RELIEF) - 0.12 * patches
    colours = _BY_HEIGHT.take((np.clip(share, 0, 1) * (_BY_HEIGHT.shape[1] - 1)).astype(np.intp), axis=1)
    colours = _blend(_blend(colours, LUSH, 0.8 * damp), DRY, -0.7 * damp)
    if wet.any():
        colours = _blend(colours, MARSH, 0.65 * _ramp(wet / np.float32(255), WET))
    if ground.sea_level is not None:
        colours = _blend(colours, SAND, 1 - _ramp(heights - ground.sea_level + patches, BEACH))
        colours = _blend(colours, SEA_BED, (ground.sea_level - heights) / 4)
    strata = np.sin(heights / max(1.3, cell) + 6 * patches)
    rock = _blend(ROCK, DARK_ROCK, 0.4 + 0.25 * strata + 0.6 * damp)
    colours = _blend(colours, rock, _ramp(slope - 0.25 * damp, ROCK_SLOPES))
    if wooded.any():
        colours = _blend(colours, _blend(LITTER, MOSS, 0.5 + damp), wooded * np.float32(0.8 / 255))

    by_river = np.isfinite(level := _river_level(ground, x, z))
    if (bare := np.maximum(_ramp(np.abs(moved), BARE) * ~(by_river & (moved < 0)), ground.paved.take(own))).any():
        earth = _blend(_blend(FILL, EARTH, -moved), rock, _ramp(slope, CUT_ROCK_SLOPES) + 0.3 * strata * (moved < 0))
        # Grass comes back on level ground, and a clearing is only trodden.
        colours = _blend(colours, earth, bare * (0.7 + 0.25 * _ramp(slope, (0.05, 0.4))))
    if ground.river is not None:  # A mask alone has no surface of water drawn over it.
        colours = _blend(colours, RIVER, ground.river.take(own) & ~by_river)
    if ground.rivers:
        colours = _blend(colours, GRAVEL, _ramp(level - heights, SUBMERGED))
    return normals.T, np.rint(colours.T).astype(np.uint8, order="C")
