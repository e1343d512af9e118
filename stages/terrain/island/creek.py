"""The creek: a course that meanders over the plain, in a bed that never climbs."""

import numpy as np

from pipeline.stages.model.water import River
from pipeline.stages.terrain.island.noise import mix, ramp

STEP = 0.5  # m between the points of the course
DEPTH = 0.7  # m from the banks down to the bed
FREEBOARD = 0.3  # m from the banks down to the water
HALF_WIDTH = (1.2, 3.2)  # m of water each side of the course, at the spring and at the sea
STEEPEST = 0.04  # rise over run of the bed, which cuts back into a steep coast
VALLEY = 30  # m each side over which the ground is drawn down to the banks


def meander(rng: np.random.Generator, bends: np.ndarray) -> np.ndarray:
    """Points about STEP apart that swing from side to side of a smooth line past the bends."""
    for _ in range(4):  # Chaikin's corner cutting
        cut = np.stack([0.75 * bends[:-1] + 0.25 * bends[1:], 0.25 * bends[:-1] + 0.75 * bends[1:]], axis=1)
        bends = np.vstack([bends[:1], cut.reshape(-1, 2), bends[-1:]])
    known = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(bends, axis=0).T))])
    along = np.arange(0, known[-1], STEP)
    line = np.column_stack([np.interp(along, known, axis) for axis in bends.T])
    waves = ((11, 210), (7, 93), (2.5, 47))  # m of swing, m of wavelength
    swing = sum(size * np.sin(2 * np.pi * (along / length + rng.random())) for size, length in waves)
    forward = np.gradient(line, axis=0) / STEP
    return line + (swing * ramp(along, 0, 200))[:, None] * forward[:, ::-1] * [1, -1]


def carve(height: np.ndarray, course: np.ndarray) -> tuple[np.ndarray, River]:
    """Cut the creek into heights at 1 m cells, in place, as far as the sea. Returns its mask and its water."""
    cols, rows = np.round(course).astype(int).T
    along = np.arange(len(course)) * STEP
    banks = np.maximum(np.minimum.accumulate(height[rows, cols] - 0.9 * ramp(along, 0, 90)), -1.1 * DEPTH)
    banks = np.minimum.accumulate((banks + STEEPEST * along)[::-1])[::-1] - STEEPEST * along
    ashore = banks > -DEPTH
    course, banks = course[ashore], banks[ashore]
    widths = np.linspace(*HALF_WIDTH, len(course))

    low, high = course.min(axis=0).astype(int) - VALLEY, course.max(axis=0).astype(int) + VALLEY + 2
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    distance, nearest = _nearest(course - low, height[window].shape)
    bank, width = banks[nearest], widths[nearest]
    valley = mix(bank, height[window], ramp(distance, 3, VALLEY - 1))
    channel = DEPTH * ramp(distance / width, 1.5, 0.3)
    height[window] = np.minimum(height[window], valley) - channel
    river = np.zeros(height.shape, bool)
    river[window] = (distance <= width) & (height[window] > 0)
    points = np.insert(course, 1, np.maximum(banks - FREEBOARD, 0), axis=1)[::-4][::-1].round(3)
    undug = np.zeros(len(points))
    return river, River("creek", points, 2 * widths[::-4][::-1].round(3), undug, undug, "sea")


def _nearest(course: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """For samples within VALLEY of the course, the distance to its nearest point and that point's index."""
    distance, nearest = np.full(shape, VALLEY, np.float32), np.zeros(shape, np.intp)
    offsets = np.arange(-VALLEY, VALLEY + 1, dtype=np.float32)
    for index in range(0, len(course), 2):
        (col, dx), (row, dz) = (divmod(value, 1) for value in course[index].tolist())
        patch = np.s_[int(row) - VALLEY : int(row) + VALLEY + 1, int(col) - VALLEY : int(col) + VALLEY + 1]
        here = np.sqrt((offsets - dx) ** 2 + (offsets[:, None] - dz) ** 2)
        nearest[patch][here < distance[patch]] = index
        np.minimum(distance[patch], here, out=distance[patch])
    return distance, nearest
