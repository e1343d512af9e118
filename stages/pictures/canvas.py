"""Drawing in metres, with Pillow.

canvas = terrain_canvas(terrain, title="No way found")
canvas.line(plan, ACCENT, 2, casing=WHITE)
canvas.dot(start, 8, INK, text="A")
picture = canvas.png()
"""

import io
import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from pipeline import from_dataset
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures.frame import Frame, round_step, whole
from pipeline.stages.pictures.room import Room
from pipeline.stages.pictures.shade import hillshade, resampled
from pipeline.stages.pictures.text import typeset

Colour = tuple[int, int, int]

PAPER, WHITE, INK, FAINT, ACCENT = (250, 249, 245), (255, 255, 255), (38, 42, 52), (112, 116, 124), (208, 52, 44)
FINE = 3  # shapes are drawn this many times larger, then reduced, since Pillow does not smooth their edges
MARGINS = (72, 52, 36, 48)  # pixels left of, above, right of and below a framed picture


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    return file.getvalue()


def thinned(pixels: np.ndarray) -> np.ndarray:
    """A line without the points that lie within a pixel of the one before."""
    if len(pixels) < 8:
        return pixels
    along = np.r_[0.0, np.cumsum(np.hypot(*np.diff(pixels, axis=0).T))]
    return pixels[np.r_[np.diff(along[:-1] // 1, prepend=-1) != 0, True]]


def write(
    image: Image.Image,
    at: tuple[float, float],
    text: str,
    size: int = 13,
    colour: Colour = INK,
    anchor: str = "lm",
    *,
    halo: Colour | None = None,
    width: float | None = None,
    otherwise: str = "",
) -> float:
    """Text at a pixel, placed by one of Pillow's anchors. Any text is safe: see `typeset`. Returns its width."""
    line, font = typeset(text, size, width=width, otherwise=otherwise)
    place = round(at[0]), round(at[1])
    ImageDraw.Draw(image).text(place, line, colour, font, anchor, stroke_width=2 if halo else 0, stroke_fill=halo)
    return font.getlength(line)


class Canvas:
    """A rectangle of an image that shows a frame. Points are (x, z) in metres; widths and radii are in pixels."""

    def __init__(self, image: Image.Image, frame: Frame, corner: tuple[int, int], size: tuple[int, int]) -> None:
        self.image, self.frame, self.corner, self.size = image, frame, corner, size
        self.scale = np.divide(size, frame.size)
        """Pixels a metre, across and down."""
        self.room = Room(corner, size)

    def pixels(self, points: ArrayLike) -> np.ndarray:
        return (np.reshape(points, (-1, 2)) - self.frame[:2]) * self.scale + self.corner

    def paste(self, picture: np.ndarray | Image.Image) -> None:
        """A picture of the whole frame."""
        self.image.paste(picture if isinstance(picture, Image.Image) else Image.fromarray(picture), self.corner)

    def tint(self, cover: np.ndarray, cell: float, colour: Colour, opacity: float = 0.5) -> None:
        """Colour where a grid of 0 to 1, or of booleans, says so. Its sample [0, 0] is at the world's origin."""
        share = np.clip(np.nan_to_num(resampled(cover, cell, self.frame, self.size)), 0, 1) * 255 * opacity
        self.image.paste(colour, self.corner, Image.fromarray(share.astype(np.uint8)))

    def line(self, points: ArrayLike, colour: Colour, width: float = 2, *, casing: Colour | None = None) -> None:
        self.lines([points], colour, width, casing=casing)

    def lines(
        self, lines: Iterable[ArrayLike], colour: Colour, width: float = 2, *, casing: Colour | None = None
    ) -> None:
        shapes = [thinned(shape) for shape in map(self.pixels, lines) if len(shape) > 1]
        for ink, wide in [(casing, width + 2.4)] * bool(casing) + [(colour, width)]:
            with self._stencil(shapes, wide, ink or colour) as (draw, fine):
                for shape in fine:
                    draw.line(shape, 255, max(1, round(wide * FINE)))
                    if wide > 1.5:  # Pillow leaves a notch at each bend.
                        for point in shape:
                            draw.circle(point, wide * FINE / 2 - 0.5, 255)

    def polygons(self, polygons: Iterable[ArrayLike], colour: Colour, *, outline: Colour | None = None) -> None:
        corners = [np.reshape(polygon, (-1, 2)) for polygon in polygons]
        with self._stencil([self.pixels(polygon) for polygon in corners], 1, colour) as (draw, fine):
            for shape in fine:
                draw.polygon(shape, 255)
        if outline:
            self.lines([np.vstack([polygon, polygon[:1]]) for polygon in corners], outline, 1)

    def dot(self, at: ArrayLike, radius: float, colour: Colour, *, text: str = "", rim: Colour = WHITE) -> None:
        """A disc, with room for a letter or two if its radius is 8 or more."""
        middle = self.pixels(at)
        for ink, reach in ((rim, radius + 1.4), (colour, radius)):
            with self._stencil([middle], 2 * reach, ink) as (draw, fine):
                for shape in fine:
                    draw.circle(shape[0], reach * FINE, 255)
        if text:
            write(self.image, tuple(middle[0]), text, round(radius * 1.35), rim, "mm")

    def label(
        self,
        at: ArrayLike,
        text: str,
        size: int = 14,
        colour: Colour = INK,
        *,
        offset: tuple[float, float] = (12, 0),
        otherwise: str = "",
    ) -> None:
        """Text beside a point, on the side that `offset` (pixels) points to, kept inside the frame."""
        line, font = typeset(text, size, width=self.size[0] / 2, otherwise=otherwise)
        half = np.array([font.getlength(line), size]) / 2 + 2
        middle = self.pixels(at)[0] + offset + half * np.divide(offset, max(*np.abs(offset), 1))
        middle = np.clip(middle, self.corner + half + 2, np.add(self.corner, self.size) - half - 2)
        self.room.take(middle, 2 * half)
        write(self.image, tuple(middle), line, size, colour, "mm", halo=WHITE)

    def name(
        self, at: ArrayLike, text: str, size: int = 14, colour: Colour = INK, *, tries: int = 2, otherwise: str = ""
    ) -> bool:
        """Text near a point, clear of all other text, if there is room within so many `tries` further out."""
        line, font = typeset(text, size, width=self.size[0] / 2, otherwise=otherwise)
        anchor = self.pixels(at)[0]
        if (spot := self.room.find(anchor, (font.getlength(line) + 4, size + 4), tries=tries)) is None:
            return False
        if spot.far:
            self.line((np.array([anchor, spot.edge]) - self.corner) / self.scale + self.frame[:2], colour, 1)
        write(self.image, tuple(spot.middle), line, size, colour, "mm", halo=WHITE)
        return True

    def border(self) -> None:
        left, top = self.corner
        ImageDraw.Draw(self.image).rectangle(
            (left - 1, top - 1, left + self.size[0], top + self.size[1]), outline=FAINT
        )

    def axes(self, across: str = "x (m)", down: str = "z (m)") -> None:
        """A border, with ticks at round numbers below it and to its left, and the axes' names."""
        self.border()
        draw = ImageDraw.Draw(self.image)
        left, bottom = self.corner[0] - 1, self.corner[1] + self.size[1]
        for axis, spacing in enumerate((60, 40)):
            low, high = sorted(self.frame[axis::2])
            step = round_step(high - low, min(self.size[axis] / spacing, 10))
            for count in range(math.ceil(low / step), math.floor(high / step) + 1):
                at = round(self.pixels([count * step] * 2)[0, axis])
                draw.line((left - 4, at, left, at) if axis else (at, bottom, at, bottom + 4), FAINT)
                place, anchor = ((left - 8, at), "rm") if axis else ((at, bottom + 14), "mm")
                write(self.image, place, f"{count * step:.10g}", 12, FAINT, anchor)
        write(self.image, (left + self.size[0] / 2, bottom + 32), across, 12, FAINT, "mm")
        write(self.image, (left - 8, self.corner[1] - 16), down, 12, FAINT, "rm")

    def png(self) -> bytes:
        return png(self.image)

    @contextmanager
    def _stencil(
        self, shapes: list[np.ndarray], width: float, colour: Colour
    ) -> Iterator[tuple[ImageDraw.ImageDraw, list[list[tuple[float, float]]]]]:
        """A fine mask just round the shapes, and their points on it. What is drawn there is then painted."""
        shapes = [shape for shape in shapes if len(shape)]
        points = np.vstack(shapes) if shapes else np.array([self.corner])
        low = np.maximum(np.floor(points.min(axis=0) - width), self.corner).astype(int)
        high = np.minimum(np.ceil(points.max(axis=0) + width), np.add(self.corner, self.size)).astype(int)
        across, down = np.maximum(high - low, 0).tolist()
        mask = Image.new("L", (across * FINE, down * FINE))
        fine = [list(map(tuple, ((shape - low) * FINE).tolist())) for shape in shapes if across and down]
        yield ImageDraw.Draw(mask), fine
        if fine:
            self.image.paste(colour, tuple(low.tolist()), mask.reduce(FINE))


def framed(
    picture: np.ndarray | Image.Image, frame: Frame, title: str = "", *, beside: int = 0, unit: str = "m"
) -> Canvas:
    """Any picture of a frame, on paper, with axes and a title. `beside` leaves so many more pixels on the right."""
    picture = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    left, top, right, bottom = MARGINS
    image = Image.new("RGB", (max(picture.width, 420) + left + right + beside, picture.height + top + bottom), PAPER)
    canvas = Canvas(image, frame, (left, top), picture.size)
    canvas.paste(picture)
    canvas.axes(f"x ({unit})", f"z ({unit})")
    write(image, (left, top - 26), title, 19, width=image.width - left - right)
    return canvas


def terrain_canvas(
    terrain: Heightfield | xr.Dataset,
    frame: Frame | None = None,
    title: str = "",
    *,
    longest: int = 900,
    beside: int = 0,
) -> Canvas:
    """The shaded ground, whole or within a frame, ready to be drawn on."""
    terrain = from_dataset(Heightfield, terrain) if isinstance(terrain, xr.Dataset) else terrain
    frame = frame or whole(terrain)
    return framed(hillshade(terrain, frame, frame.pixels(longest)), frame, title, beside=beside)
