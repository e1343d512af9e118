"""Small meshes for vehicles, which face +z and stand on the origin."""

import numpy as np

from pipeline.stages.model.mesh import Mesh, flat_mesh, join_meshes

GLASS, TYRE, LAMP, TAIL, CARGO = "#22303c", "#1b1b1d", "#fff4c8", "#d8241c", "#e6e6e0"
PAINTS = ("#f2f2ee", "#e63a2e", "#ffd22e", "#3db4f0", "#ff9a1f", "#c583f0")
SIDES = np.array([[0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]])
WIDTH = 0.92  # of the circle in which it collides
SILL, BELT = 0.25, 0.85  # m over the road


def _block(back: float, front: float, half: float, low: float, high: float, inset: tuple[float, ...]) -> np.ndarray:
    """Four sides and the top, whose edges stand in by `inset`: at the back, the front and the sides."""
    rings = ((low, back, front, half), (high, back + inset[0], front - inset[1], half - inset[2]))
    corners = np.array([[(-x, y, near), (-x, y, far), (x, y, far), (x, y, near)] for y, near, far, x in rings])
    return np.concatenate([corners.reshape(8, 3)[SIDES], corners[1:]])


def vehicle_meshes(radius: float, length: float, paint: str) -> list[Mesh]:
    """A car, a van, a lorry or a bus, by its length."""
    end, half, scale = length / 2, WIDTH * radius, min(radius, length / 4)
    sill, belt, edge = SILL * scale, BELT * scale, 0.12 * scale
    pieces = [(_block(-end, end, half, sill, belt, (edge, 2 * edge, edge)), paint)]

    def cabin(back: float, front: float, tall: float, rake: tuple[float, float]) -> None:
        top, inset = belt + tall * scale, (rake[0] * end, rake[1] * end, 1.5 * edge)
        pieces.append((_block(back * end, front * end, half - edge, belt, top, inset)[:4], GLASS))
        roof = (back + rake[0]) * end, (front - rake[1]) * end, half - 2.5 * edge, top, top + edge / 2
        pieces.append((_block(*roof, (edge,) * 3), paint))

    if length < 5:
        cabin(-0.68, 0.42, 0.5, (0.24, 0.3))
    elif length < 6:
        cabin(-0.94, 0.64, 0.95, (0.03, 0.2))
    elif length < 7.5:
        cabin(0.42, 0.9, 0.9, (0.01, 0.1))
        pieces.append((_block(-end, 0.38 * end, half, belt, belt + 1.5 * scale, (edge / 2,) * 3), CARGO))
    else:
        cabin(-0.96, 0.93, 1.4, (0.03, 0.06))
        roof = belt + 1.4 * scale + edge / 2
        pieces.append((_block(-0.45 * end, 0.1 * end, half / 2, roof, roof + 2 * edge, (edge,) * 3), CARGO))
    for side in (-1, 1):
        for back, front, colour in ((end - 3 * edge, end - edge, LAMP), (edge / 2 - end, 1.6 * edge - end, TAIL)):
            lamp = _block(back, front, half / 5, belt - edge, belt + 0.01, (0, 0, 0))
            pieces.append((lamp + np.array([side * 0.62 * half, 0, 0]), colour))
        for axle in (-0.6 * end, 0.6 * end):
            wheel = _block(axle - 3 * edge, axle + 3 * edge, edge, 0, 5 * edge, (edge, edge, 0))
            pieces.append((wheel + np.array([side * (half - edge / 2), 0, 0]), TYRE))
    colours = dict.fromkeys(colour for _, colour in pieces)
    return [join_meshes([flat_mesh(faces, each) for faces, colour in pieces if colour == each]) for each in colours]
