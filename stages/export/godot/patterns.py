"""Grey textures of laid stone and tiles, which repeat without a seam. They cost no triangles."""

import functools

import numpy as np

from pipeline.stages.export.godot.resource import Inner, resource
from pipeline.stages.geometry.chance import draw_at
from pipeline.stages.model.materials import Pattern

PIXELS = 256
METRES: dict[Pattern, float] = {"stones": 4.0, "setts": 2.4, "tiles": 3.2}  # between repeats
DOWN, ACROSS = (np.indices((PIXELS, PIXELS)) + 0.5) / PIXELS


def _courses(rows: int, columns: int, mortar: float) -> np.ndarray:
    """Stones of uneven length, with joints of the shade `mortar`."""
    row = (DOWN * rows).astype(int)
    along = ACROSS * columns + draw_at(0, "bond", row, row)
    along += 0.22 * np.sin(2 * np.pi * (3 * ACROSS + draw_at(0, "sway", row, row)))
    shade = 0.84 + 0.16 * draw_at(0, "stone", np.floor(along).astype(int) % columns, row)
    joint = np.minimum((0.5 - abs(along % 1 - 0.5)) / columns, (0.5 - abs(DOWN * rows % 1 - 0.5)) / rows) * PIXELS
    return mortar + (shade - mortar) * np.clip(joint / 1.5, 0, 1)


def _tiles(rows: int, columns: int) -> np.ndarray:
    """Round-backed, each in the shadow of the one over it."""
    shade = 0.9 + 0.1 * draw_at(0, "tile", (ACROSS * columns).astype(int), (DOWN * rows).astype(int))
    back = 0.7 + 0.3 * np.sqrt(np.sin(np.pi * (ACROSS * columns % 1)))
    return shade * back * np.clip(0.76 + 1.5 * (DOWN * rows % 1), 0, 1)


@functools.cache
def texture_of(pattern: Pattern) -> bytes:
    """An ImageTexture's file, with its mipmaps."""
    match pattern:
        case "stones":
            levels = [_courses(11, 6, 0.68)]
        case "setts":
            levels = [_courses(15, 10, 0.72)]
        case "tiles":
            levels = [_tiles(8, 12)]
    while half := len(levels[-1]) // 2:
        levels.append(levels[-1].reshape(half, 2, half, 2).mean(axis=(1, 3)))
    data = b"".join(np.rint(255 * level).astype(np.uint8).tobytes() for level in levels)
    image = {"width": PIXELS, "height": PIXELS, "format": "Lum8", "mipmaps": 1, "data": data}
    return resource("ImageTexture", {"image": Inner("Image", {"data": image})})
