"""Random numbers that belong to a place, so that any window on the grid sees the same ones."""

import numpy as np
from numpy.typing import ArrayLike


def draw_at(seed: int, purpose: str, a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """A number in [0, 1) for each pair of integer coordinates, mixed with SplitMix64's finaliser."""
    state = np.random.SeedSequence([seed % 2**64, *purpose.encode()]).generate_state(1, np.uint64)
    for coordinate in (a, b):
        state = state + np.asarray(coordinate, dtype=np.int64).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state ^= state >> np.uint64(shift)
            state *= np.uint64(factor)
        state ^= state >> np.uint64(31)
    return (state >> np.uint64(11)) / 2.0**53


def noise_at(seed: int, points: np.ndarray, octaves: int) -> np.ndarray:
    """Gradient noise with a standard deviation near 1/3. Its largest features are one unit across."""
    weights = 0.5 ** np.arange(octaves)
    total = np.zeros(len(points))
    for octave, weight in enumerate(weights):
        # Gradient noise is zero on its own lattice; the shift keeps the origin from being alike under every seed.
        total += weight * _gradient_noise(seed, f"noise {octave}", points / weight + 0.37 * (octave + 1))
    return total * 1.9 / np.sqrt((weights**2).sum())


def _gradient_noise(seed: int, purpose: str, points: np.ndarray) -> np.ndarray:
    x, z = points.T
    col, row = np.floor(x).astype(np.int64), np.floor(z).astype(np.int64)
    cols, rows = np.arange(col.min(), col.max() + 2), np.arange(row.min(), row.max() + 2)
    slope_x, slope_z = (2 * draw_at(seed, purpose + axis, cols, rows[:, None]).ravel() - 1 for axis in "xz")
    u, v = x - col, z - row
    first = (row - rows[0]) * len(cols) + col - cols[0]

    def ramp(right: int, down: int) -> np.ndarray:
        corner = first + (down * len(cols) + right)
        return slope_x[corner] * (u - right) + slope_z[corner] * (v - down)

    ease_u, ease_v = (t * t * t * (t * (6 * t - 15) + 10) for t in (u, v))
    north, south = ((1 - ease_u) * ramp(0, down) + ease_u * ramp(1, down) for down in (0, 1))
    return (1 - ease_v) * north + ease_v * south


def seed_for(seed: int, name: str) -> int:
    """The own seed of a named thing, which no other thing's coming or going changes."""
    return int(np.random.SeedSequence([seed % 2**64, *name.encode()]).generate_state(1, np.uint32)[0])
