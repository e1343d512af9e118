"""Plants and rocks on the map: dots from near, and a wash of their colour from afar."""

from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageFilter

from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.pictures.canvas import Canvas

OPACITY = 0.7


def draw_plants(canvas: Canvas, scatter: Scatter, species: Mapping[str, Species]) -> None:
    wide, tall = canvas.size
    for name in sorted(scatter.layers, key=lambda name: species[name].tall):
        own, kind = scatter.of(name), species[name]
        cols, rows = np.floor(canvas.pixels(own.at[:, ::2]) - canvas.corner).astype(int).T
        seen = (cols >= 0) & (cols < wide) & (rows >= 0) & (rows < tall)
        radius = kind.spread * canvas.scale[0]
        # Each fills its pixel as far as its crown would, and one that is wider than a pixel is then grown.
        cover = np.bincount(rows[seen] * wide + cols[seen], np.pi * (radius * own.scale[seen]) ** 2, wide * tall)
        mask = Image.fromarray((np.minimum(cover, 1) * 255 * OPACITY).astype(np.uint8).reshape(tall, wide))
        if reach := round(0.7 * radius - 0.2):
            mask = mask.filter(ImageFilter.MaxFilter(2 * min(reach, 6) + 1))
        canvas.image.paste(kind.colour, canvas.corner, mask.filter(ImageFilter.GaussianBlur(max(0.5, reach / 3))))
