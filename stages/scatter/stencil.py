"""A layer's mask: a picture that is stretched over the whole map, and is white where the layer grows."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from pipeline import Dims, InputError, TiledRecord, depends_on, expand_user, stage
from pipeline.stages.scatter.keys import Layer

ASPECT_TOLERANCE = 0.02  # by which its proportions may differ from the map's


@dataclass(frozen=True, eq=False)
class Stencil(TiledRecord):
    """`light` runs from 0 to 255. Its first pixel is column and row `first` of the whole. A `pixel` is in metres."""

    light: Annotated[np.ndarray | None, Dims("row", "col")] = None
    pixel: tuple[float, float] = (1.0, 1.0)
    first: tuple[int, int] = (0, 0)

    def over(self, extent: np.ndarray, key: str) -> Self:
        rows, cols = self.tiled("light").shape
        if abs(extent[0] / extent[1] * rows / cols - 1) > ASPECT_TOLERANCE + 1 / min(rows, cols):
            raise InputError(
                f"{key}: its {cols} x {rows} pixels are not in the proportions of the map, which is "
                f"{extent[0]:,.0f} by {extent[1]:,.0f} m. A mask covers the whole map, after any crop."
            )
        return self.replaced(pixel=(float(extent[0] / cols), float(extent[1] / rows)))

    def around(self, box: np.ndarray) -> Self:
        (left, top), (right, bottom) = self._pixels(box.reshape(2, 2)).tolist()
        window = self.tiled("light").window(slice(top, bottom + 1), slice(left, right + 1))
        return self.replaced(light=window, first=(left, top))

    def at(self, points: np.ndarray) -> np.ndarray:
        """From 0 to 1."""
        cols, rows = self._pixels(points).T
        return self.tiled("light").whole[rows, cols] / 255

    def _pixels(self, points: np.ndarray) -> np.ndarray:
        last = np.subtract(self.tiled("light").shape[::-1], 1)
        return np.clip(np.floor(points / self.pixel).astype(int) - self.first, 0, last)


@stage(over="scatter_layers")
def stencil(*, key: str, item: Layer) -> Stencil:
    if item.mask is None:
        return Stencil()
    from PIL import Image

    depends_on(path := expand_user(item.mask))
    try:
        with Image.open(path) as image:
            if image.mode == "F" or image.mode.startswith("I"):
                light = np.nan_to_num(np.asarray(image, np.float32))
            else:
                bands = np.asarray(image.convert("RGBA"))
                light = bands[..., :3].max(axis=2) * (bands[..., 3] / np.float32(255))
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"scatter.{key}.mask: expected a picture, such as a PNG or a TIFF, got {item.mask} ({error})."
        ) from None
    white = next((each for each in (1, 255) if light.max() <= each), 65535)
    return Stencil(np.rint(np.clip(light / white, 0, 1) * 255).astype(np.uint8))
