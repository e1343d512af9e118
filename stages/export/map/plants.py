"""Plants and rocks on the map: dots from near, and a wash of their colour from afar."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.pictures.canvas import Canvas

OPACITY = 0.55
SMALLEST_DOT = 2.0  # pixels in radius


def draw_plants(canvas: Canvas, scatter: Scatter, species: Mapping[str, Species]) -> None:
    wide, tall = canvas.size
    for name in sorted(scatter.layers, key=lambda name: species[name].tall):
        own, kind = scatter.of(name), species[name]
        cols, rows = np.floor(canvas.pixels(own.at[:, ::2]) - canvas.corner).astype(int).T
        seen = (cols >= 0) & (cols < wide) & (rows >= 0) & (rows < tall)
        cols, rows, radii = cols[seen], rows[seen], kind.spread * canvas.scale[0] * own.scale[seen]
        if kind.spread * canvas.scale[0] < SMALLEST_DOT:
            # A crown's area is shared out over the pixels round it.
            cover = np.bincount(rows * wide + cols, np.pi * radii**2, wide * tall).astype(np.float32)
            cover = ndimage.uniform_filter(cover.reshape(tall, wide), 3)
            mask = Image.fromarray((np.clip(cover, 0, 1) * (255 * OPACITY)).astype(np.uint8))
        else:
            draw = ImageDraw.Draw(mask := Image.new("L", canvas.size))
            for col, row, radius in zip(cols.tolist(), rows.tolist(), radii.tolist(), strict=True):
                draw.circle((col, row), 0.85 * radius, round(255 * OPACITY))
            mask = mask.filter(ImageFilter.GaussianBlur(0.6))
        canvas.image.paste(kind.colour, canvas.corner, mask)
