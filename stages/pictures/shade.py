"""The ground seen from above: tinted by height and steepness, lit from the north-west, with contours and water."""

import math

import numpy as np
from PIL import Image, ImageDraw

from pipeline import Tiled
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import in_lake
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.pictures.frame import Frame, round_step, whole

LAND = ((148, 182, 130), (176, 197, 140), (212, 210, 158), (218, 194, 152), (200, 175, 152), (238, 232, 224))
SEA = ((176, 214, 222), (134, 186, 210), (112, 164, 200))
ROCK, CONTOUR, RIVER, KEEP_OUT = (176, 162, 148), (112, 88, 62), (104, 164, 204), (200, 70, 70)
CUT, FILL = (176, 122, 78), (226, 196, 140)
SHADOW, SUNLIGHT, NO_GROUND = (46, 56, 88), (255, 250, 228), (228, 226, 221)

SUN = (-0.5, -0.5, math.sqrt(0.5))  # east, south, up
DEEP = 25.0  # m of water at which the sea is darkest
BARE = 1.0  # m of cut or fill that would hide all the grass
CONTOURS = 24  # at most, over the heights in view


def height_span(terrain: Heightfield) -> tuple[float, float]:
    """About the lowest and the highest ground."""
    sparse = terrain.overview(256).height
    return float(np.nanmin(sparse, initial=np.inf)), float(np.nanmax(sparse, initial=-np.inf))


def hillshade(
    terrain: Heightfield, frame: Frame, size: tuple[int, int], span: tuple[float, float] | None = None
) -> np.ndarray:
    """(row, col, rgb) bytes, `size` being width and height. Dug ground shows as bare earth.

    A caller that knows the `height_span` spares a reading of the whole map.
    """
    cell, sea_level = terrain.cell, terrain.sea_level
    from_first = Frame(*np.subtract(frame, np.tile(terrain.origin, 2)).tolist())

    def pixels_of(name: str) -> np.ndarray:
        return resampled(terrain.tiled(name), cell, from_first, size)

    height = pixels_of("height")
    void = np.isnan(height)
    if void.all():
        return np.full((size[1], size[0], 3), NO_GROUND, np.uint8)
    pixel = frame.size[0] / size[0]
    south, east = (np.nan_to_num(rise, copy=False) for rise in np.gradient(height, np.float32(pixel)))
    slope = np.hypot(east, south)
    seen = float(np.nanmin(height)), float(np.nanmax(height))
    span = span or (seen if frame == whole(terrain) else height_span(terrain))
    low, high = min(span[0], seen[0]), max(span[1], seen[1])
    low = low if sea_level is None else max(low, sea_level)
    height[void] = seen[0]

    picture = _ramp(LAND, (height - low) / max(high - low, 1e-6))
    _paint(picture, ROCK, np.clip(slope - 0.6, 0, 0.7))
    if isinstance(terrain, Ground) and terrain.figures:  # It has none if no earth was moved.
        moved = np.nan_to_num(pixels_of("moved"))
        _paint(picture, CUT, np.clip(-moved / BARE, 0, 0.7))
        _paint(picture, FILL, np.clip(moved / BARE, 0, 0.7))
    # Gentle country is steepened, or it would show no relief at all.
    steepen = float(np.clip(0.3 / (np.percentile(slope[::8, ::8], 90) + 1e-6), 1, 5))
    light = (SUN[2] - steepen * (SUN[0] * east + SUN[1] * south)) / np.sqrt(1 + (steepen * slope) ** 2) - SUN[2]
    _paint(picture, SHADOW, np.clip(-0.62 * light, 0, 0.62))
    _paint(picture, SUNLIGHT, 1.2 * light)
    rise = slope * pixel + 1e-9  # m from one pixel to the next
    interval = max(round_step(seen[1] - max(seen[0], low), CONTOURS), 1.0)
    # Contours lie just off round heights, on which the terraces of a file of whole metres would lie flat.
    off_level = np.abs(height + 0.3 - interval * np.round((height + 0.3) / interval))
    _paint(picture, CONTOUR, 0.26 * (1 - off_level / rise) * (slope > 0.004) * np.clip(interval / rise / 4 - 0.5, 0, 1))

    if vars(terrain)["river"] is not None:
        _paint(picture, RIVER, np.nan_to_num(pixels_of("river")) * 1.5)
    xs = np.linspace(frame.x0, frame.x1, size[0], dtype=np.float32)
    zs = np.linspace(frame.z0, frame.z1, size[1], dtype=np.float32)[:, None]

    def flood(level: float, inside: np.ndarray | bool) -> None:
        depth = level - height
        cover = np.where(depth == 0, 1, np.clip(0.5 + depth / rise, 0, 1)) * inside
        picture.paste(_ramp(SEA, depth / DEEP), mask=_grey(cover))

    # A river shows to its mouth in the sea, and not across a lake that it runs through.
    if sea_level is not None:
        flood(sea_level, True)
    if terrain.rivers:
        picture.paste(RIVER, mask=_river_cover(terrain, frame, size))
    for lake in terrain.lakes:
        flood(lake.level, in_lake(lake, xs, zs))
    if vars(terrain)["keep_out"] is not None:
        stripes = np.add.outer(np.arange(size[1]), np.arange(size[0])) % 8 < 2
        marked = np.nan_to_num(pixels_of("keep_out"))
        _paint(picture, KEEP_OUT, marked * (0.12 + 0.4 * stripes))
    _paint(picture, NO_GROUND, void)
    return np.asarray(picture)


def _river_cover(terrain: Heightfield, frame: Frame, size: tuple[int, int]) -> Image.Image:
    """Drawn at twice the size for smooth edges, and never so thin as to vanish."""
    cover, scale = Image.new("L", (2 * size[0], 2 * size[1])), 2 * size[0] / frame.size[0]
    for river in terrain.rivers:
        line = Polyline((river.points[:, ::2] - (frame.x0, frame.z0)) * scale)
        aside = line.tangents[:, ::-1] * [-1, 1] * np.maximum(river.widths * scale / 2, 1.0)[:, None]
        ImageDraw.Draw(cover).polygon(np.r_[line.plan + aside, (line.plan - aside)[::-1]].ravel().tolist(), 255)
    return cover.reduce(2)


def resampled(samples: np.ndarray | Tiled, cell: float, frame: Frame, size: tuple[int, int]) -> np.ndarray:
    """A grid of samples at the pixels of a frame, as float32. NaN off the map and over voids."""
    found = np.full(size[::-1], np.nan, np.float32)
    pixels, parts, box = [], [], []
    for low, span, count, length in zip(frame[:2], frame.size, size, samples.shape[::-1], strict=True):
        pixel = span / count / cell
        first = max(0, math.ceil(-low / cell / pixel - 1e-6))
        last = min(count, math.floor((length - 1 - low / cell) / pixel + 1e-6))
        if first >= last:
            return found
        start, stop = low / cell + first * pixel, low / cell + last * pixel
        stride = max(1, int(pixel / 2))
        part = slice(max(0, int(start) - 2), min(length, int(stop) + 2 * stride + 2), stride)
        pixels.append(slice(first, last))
        parts.append(part)
        taken = len(range(length)[part])
        box.append([min((edge - part.start) / stride + 0.5, taken) for edge in (start, stop)])
    window = np.ascontiguousarray(samples[parts[1], parts[0]], np.float32)
    target = found[pixels[1], pixels[0]]

    def resized(values: np.ndarray, method: Image.Resampling) -> np.ndarray:
        corners = box[0][0], box[1][0], box[0][1], box[1][1]
        return np.asarray(Image.fromarray(values).resize(target.shape[::-1], method, corners))

    if np.isnan(window).any():
        # The smooth filter would widen every void by its own reach.
        nearest, smooth = resized(window, Image.Resampling.NEAREST), resized(_grown(window), Image.Resampling.BICUBIC)
        target[:] = np.where(np.isnan(nearest + smooth), nearest, smooth)
    else:
        target[:] = resized(window, Image.Resampling.BICUBIC)
    return found


def _grown(values: np.ndarray) -> np.ndarray:
    """The ground carried two samples into each void."""
    grown = values.copy()
    for view in (grown, grown[::-1], grown.T, grown.T[::-1]) * 2:
        np.copyto(view[1:], view[:-1], where=np.isnan(view[1:]))
    return grown


def _grey(share: np.ndarray) -> Image.Image:
    return Image.fromarray((np.clip(share, 0, 1) * np.float32(255)).astype(np.uint8))


def _paint(picture: Image.Image, colour: tuple[int, int, int], share: np.ndarray) -> None:
    picture.paste(colour, mask=_grey(share))


def _ramp(colours: tuple[tuple[int, int, int], ...], share: np.ndarray) -> Image.Image:
    stops = np.linspace(0, 255, len(colours))
    palette = np.transpose([np.interp(np.arange(256), stops, channel) for channel in zip(*colours, strict=True)])
    indexed = _grey(share)
    indexed.putpalette(palette.astype(np.uint8).tobytes())
    return indexed.convert("RGB")
