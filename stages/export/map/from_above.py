"""Boxes seen from above."""

import numpy as np
import xarray as xr
from PIL import Image, ImageDraw

from pipeline.stages.deck.boxes import corners_of
from pipeline.stages.model.materials import material_of
from pipeline.stages.pictures.canvas import INK, Canvas

TOP = [2, 3, 7, 6]  # a box's upper corners, in turn
FINE = 2
SHADOW = 0.4
DECK, PARAPET = (250, 247, 238), (96, 92, 88)  # in place of concrete, which is lost against rock


class Roofs:
    """The top face of every box, lowest first."""

    def __init__(self, boxes: xr.Dataset) -> None:
        tops = corners_of(boxes)[:, TOP]
        order = np.lexsort((tops[..., 1].mean(axis=1), boxes["tag"].values != "under"))
        tops = tops[order]
        names, chosen = np.unique(boxes["material"].values[order], return_inverse=True)
        colours = np.array([material_of(name).rgb for name in names]).reshape(-1, 3)[chosen]
        normal = np.cross(tops[:, 1] - tops[:, 0], tops[:, 3] - tops[:, 0])
        sunward = -(normal[:, 0] + normal[:, 2]) / np.maximum(np.linalg.norm(normal, axis=1), 1e-9)
        part, tag = boxes["part"].values[order], boxes["tag"].values[order]
        colours[(part == "deck") & (tag == "floor")] = DECK
        colours[(part == "deck") & (tag == "wall")] = PARAPET
        self.faces = tops[..., ::2]
        self.colours = np.clip(colours * (1 + 0.3 * sunward[:, None]), 0, 255).astype(int)
        self.narrowest = boxes["size"].values[order][:, ::2].min(axis=1)
        self.part = part

    def draw(self, canvas: Canvas, parts: list[str]) -> None:
        faces = (canvas.pixels(self.faces) - canvas.corner).reshape(-1, 4, 2)
        seen = np.isin(self.part, parts) & (self.narrowest * canvas.scale[0] > 0.3)
        seen &= (faces.max(axis=1) > 0).all(axis=1) & (faces.min(axis=1) < canvas.size).all(axis=1)
        if not seen.any():
            return
        low = np.maximum(faces[seen].min(axis=(0, 1)) - 3, 0).astype(int)
        high = np.minimum(faces[seen].max(axis=(0, 1)) + 4, canvas.size).astype(int)
        layer = Image.new("RGBA", tuple(((high - low) * FINE).tolist()))
        draw = ImageDraw.Draw(layer)
        outlines = ((faces[seen] - low) * FINE).reshape(-1, 8).tolist()
        for outline, colour in zip(outlines, self.colours[seen].tolist(), strict=True):
            draw.polygon(outline, tuple(colour))
        layer = layer.reduce(FINE)
        corner = tuple((low + canvas.corner).tolist())
        cast = 2 if canvas.scale[0] > 1 else 1
        shadow = layer.getchannel("A").crop((-cast, -cast, layer.width - cast, layer.height - cast))
        canvas.image.paste(INK, corner, shadow.point(lambda cover: cover * SHADOW))
        canvas.image.paste(layer, corner, layer)
