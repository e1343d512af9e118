"""A grid seen from above."""

import numpy as np
from PIL import Image, ImageDraw

from pipeline import Files, stage
from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.kinds import TOPS, VOID
from pipeline.stages.grid.shape import centroids
from pipeline.stages.pictures.canvas import png

PAPER, SPAWN = (250, 248, 242), (200, 60, 50)
OVERSAMPLE = 2
# Faces narrower than this many pixels would be all outline.
OUTLINED_FROM = 4


@stage(target="grid")
def grid_picture_file(quad_grid: Grid) -> Files:
    return {"grid.png": _png(quad_grid)}


@stage(target="chunks")
def grid_map_picture_file(grid_map: Grid) -> Files:
    return {"chunks.png": _png(grid_map)}


def _png(grid: Grid) -> bytes:
    """About 20 pixels a face, within bounds."""
    across = np.ptp(grid.points, axis=0).max() / grid.cell
    return png(grid_picture(grid, int(np.clip(20 * across, 900, 2400))))


def grid_picture(grid: Grid, width: int = 900) -> Image.Image:
    """`quad_grid`, a chunk or `grid_map`, north up, `width` pixels on its longer side. Dots are spawn markers."""
    points, quads, kind = grid.points, grid.quads, grid.kind
    least, span = points.min(axis=0), np.ptp(points, axis=0)
    scale = 0.96 * width * OVERSAMPLE / span.max()
    margin = 0.02 * width * OVERSAMPLE
    pixels = (points - least) * scale + margin
    across, down = np.rint((span * scale + 2 * margin) / OVERSAMPLE).astype(int).clip(1).tolist()
    image = Image.new("RGB", (across * OVERSAMPLE, down * OVERSAMPLE), PAPER)
    draw = ImageDraw.Draw(image)

    shown = kind != VOID
    face = grid.cell * scale
    colours = (TOPS[kind[shown]] * _shade(grid.height[shown])[:, None]).clip(0, 255).astype(np.uint8)
    for corners, colour in zip(pixels[quads[shown]].reshape(-1, 8), colours, strict=True):
        draw.polygon(corners.tolist(), fill=tuple(colour.tolist()))
    if face >= OUTLINED_FROM * OVERSAMPLE:
        ink = ImageDraw.Draw(image, "RGBA")
        for ends in pixels[grid.edges].reshape(-1, 4).tolist():
            ink.line(ends, fill=(30, 40, 40, 130), width=1 if face < 24 else 2)
    radius = max(face / 4, OVERSAMPLE)
    for x, y in centroids(pixels, quads[grid.spawns]):
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), fill=SPAWN, outline=PAPER)
    return image.reduce(OVERSAMPLE)


def _shade(height: np.ndarray) -> np.ndarray:
    """Higher faces are lighter."""
    if not len(height) or np.ptp(height) == 0:
        return np.ones(len(height))
    return 0.95 + 0.2 * (height - height.min()) / np.ptp(height)
