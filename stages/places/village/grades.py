"""The kernels of a network's heights."""

import math

import numpy as np

from pipeline import kernel


@kernel(error_model="numpy", allocates=False)
def beyond_discs(points: np.ndarray, centres: np.ndarray, radii: np.ndarray, beyond: np.ndarray) -> None:
    """Lowers `beyond` to how far each point is outside the nearest disc."""
    for i in range(len(points)):
        for disc in range(len(centres)):
            away, reach = points[i] - centres[disc], beyond[i] + radii[disc]
            squared = away.real * away.real + away.imag * away.imag
            if squared < reach * reach and reach > 0:
                beyond[i] = math.sqrt(squared) - radii[disc]


@kernel(error_model="numpy", allocates=False)
def lower(y: np.ndarray, rises: np.ndarray, links: np.ndarray) -> None:
    """Lowers heights until each is within its rise of the next, and those that are linked are equal."""
    settled = False
    while not settled:
        for i in range(len(rises)):
            y[i + 1] = min(y[i + 1], y[i] + rises[i])
        for i in range(len(rises) - 1, -1, -1):
            y[i] = min(y[i], y[i + 1] + rises[i])
        settled = True
        for link in range(len(links)):
            a, b = links[link, 0], links[link, 1]
            settled &= not (y[a] < y[b] or y[b] < y[a])
            y[a] = y[b] = min(y[a], y[b])
