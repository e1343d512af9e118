"""Headerless files, whose shape and byte order can be judged only by how much the result looks like ground."""

import math
from pathlib import Path

import numpy as np

from pipeline import InputError
from pipeline.stages.terrain.read.raster import Layout, Raster, of_mapped

# The sample types that each ending may hold. A file of no given shape holds the first.
TYPES = {".r16": ("u2",), ".raw": ("u2", "u1", "f4"), ".r8": ("u1",), ".r32": ("f4",), ".f32": ("f4",), ".hgt": ("i2",)}
COMMON_TYPES = ("float32", "uint16", "int16", "uint8", "int32", "float64")

SAMPLE = 2**18  # samples from the middle of the file that are judged
LEAST_JUDGED = 200  # samples
NOISIER, SLIGHTLY = 1.6, 1.15  # times worse than another reading of the same bytes
OVERRULING = 2.0  # the same, where the user has given the shape
SMOOTH = 0.05  # roughness, over the spread of heights, under which nothing is noise
NOISE = 0.7  # the step from sample to sample, over the spread of heights, past which nothing is ground
LONGEST = 16  # the most that one side is of the other, among the shapes tried


def open_raw(path: Path, layout: Layout, judge: bool = True) -> Raster:
    ending, size = path.suffix.lower(), path.stat().st_size
    types = [np.dtype(code) for code in ([layout.sample_type] if layout.sample_type else TYPES[ending])]
    order = layout.byte_order or ("big" if ending == ".hgt" else "little")
    rows, cols = layout.shape or (math.isqrt(size // types[0].itemsize),) * 2
    kind = next((kind for kind in types if rows * cols * kind.itemsize == size), None)
    if kind is None:
        others = _fitting(size, layout.shape)
        other = f" Its length would fit terrain.sample_type={' or '.join(others)}." if others else ""
        if layout.shape:
            needed = rows * cols * types[0].itemsize
            raise InputError(f"terrain.shape=[{rows},{cols}] needs {needed:,} bytes, but the file has {size:,}.{other}")
        raise InputError(
            f"{size:,} bytes are not a square of {types[0].itemsize * 8}-bit samples. "
            f"Give terrain.shape=[rows,cols], unless the file is truncated.{other}"
        )

    def mapped() -> np.ndarray:
        return np.memmap(path, kind.newbyteorder("<" if order == "little" else ">"), "r").reshape(rows, cols)

    if judge:
        _refuse_misreading(mapped(), order, layout)
    note = f"The file has no header, and was read as {rows} rows of {cols} {order}-endian {kind.name} samples."
    return of_mapped("raw", mapped, notes=[note])


def advice(size: int, shape: tuple[int, int] | None) -> str:
    """For a file that no reader knows."""
    kinds = " or ".join(_fitting(size, shape))
    keys = f"terrain.sample_type={kinds}" if kinds else "terrain.sample_type and terrain.shape"
    return f"If it holds bare samples, set {keys}, or give it their ending: .r8, .r16, or .r32 for floats."


def _fitting(size: int, shape: tuple[int, int] | None) -> list[str]:
    """The sample types with which a file of this length has this shape, or is square."""
    counts = {name: size / np.dtype(name).itemsize for name in COMMON_TYPES}
    return [name for name, count in counts.items() if count == math.prod(shape or [math.isqrt(int(count))] * 2)]


def _refuse_misreading(samples: np.ndarray, order: str, layout: Layout) -> None:
    rows, cols = samples.shape
    judged = max(8, SAMPLE // cols)
    first = max(0, rows - judged) // 2
    middle = np.array(samples[first : first + judged])
    doubted = middle.size >= LEAST_JUDGED and not layout.sample_type
    if doubted and middle.dtype.kind == "u" and _is_signed(samples[:: max(1, rows // judged)]):
        bits = 8 * middle.itemsize
        raise InputError(
            f"its samples look signed: read as unsigned, they leap from the lowest code to the highest. "
            f"Set terrain.sample_type=int{bits}, or uint{bits} if they really do."
        )
    if doubted and middle.dtype.kind == "f" and _absurd_share(middle) > 0.5 and np.ptp(_as_signed(middle)) < 2**23:
        raise InputError("its samples are whole numbers, not floats. Set terrain.sample_type=int32.")
    if middle.size >= LEAST_JUDGED and _is_swapped(middle):
        other = "big" if order == "little" else "little"
        raise InputError(f"read as {order}-endian it is noise. Set terrain.byte_order={other}.")
    if doubted and middle.dtype.kind == "u" and _is_interleaved(middle):
        raise InputError(
            f"read as {middle.dtype.name} it is noise. Set terrain.sample_type, and terrain.shape unless it is square."
        )
    widths = [rows] if layout.shape else _widths(samples.size)
    width = _better_width(middle.ravel(), cols, widths, OVERRULING if layout.shape else SLIGHTLY)
    if width:
        raise InputError(
            f"its rows do not line up at {cols} samples each, but do at {width}. "
            f"Set terrain.shape=[{samples.size // width},{width}]"
            + ("." if layout.shape else f", or [{rows},{cols}] if it really is square.")
        )


def _as_signed(samples: np.ndarray) -> np.ndarray:
    return samples.view(np.dtype(f"i{samples.itemsize}").newbyteorder(samples.dtype.byteorder)).astype(np.int64)


def _is_signed(samples: np.ndarray) -> bool:
    """Whether ground that crosses zero wraps round: it leaps by half of all codes, and does not if taken as signed."""
    half, signed = 2 ** (8 * samples.itemsize - 1), _as_signed(samples)
    # 0 may be a void under high ground, so a leap from it counts only if it reaches nearly the highest code.
    unsigned = np.where(samples == 0, 0.98 * half, samples)
    leaps, signed_leaps = (
        sum(int((np.abs(np.diff(values, axis=axis)) > half).sum()) for axis in (0, 1)) for values in (unsigned, signed)
    )
    # Ground at just the lowest and the highest code, as in a mask, is a cliff.
    return leaps > 10 * signed_leaps and len(np.unique(signed)) > 2


def _is_interleaved(samples: np.ndarray) -> bool:
    """Whether it is noise along its rows, as the parts of wider samples are."""
    values = samples.astype(np.float64)
    return bool(np.abs(np.diff(values)).mean() > NOISE * values.std() > 0)


def _is_swapped(samples: np.ndarray) -> bool:
    """Whether rows of samples look much more like ground with their bytes the other way round."""
    if samples.dtype.kind != "u":
        absurd = _absurd_share(samples) > 2 * _absurd_share(samples.byteswap()) + 0.01
        if absurd or samples.dtype.kind == "f":
            return absurd
        samples = np.where(samples == np.iinfo(samples.dtype).min, 0, samples).astype(samples.dtype)  # the usual void
    (rough, spread), (other_rough, other_spread) = _roughness(samples), _roughness(samples.byteswap())
    noise, other_noise = rough / spread, other_rough / other_spread
    # Whole metres use so little of the high byte that swapping leaves their shape, though 256 times as tall.
    enough = SLIGHTLY if rough > 20 * other_rough else NOISIER
    return noise > max(enough * other_noise, SMOOTH)


def _absurd_share(samples: np.ndarray) -> float:
    with np.errstate(invalid="ignore"):
        size = np.abs(samples.astype(np.float64))
    if samples.dtype.kind == "i":
        return float(((size > 10_000) & (size < 32_767)).mean()) if samples.itemsize == 2 else 0.0
    return float((((size > 0) & (size < 1e-20)) | ((size > 1e9) & (size < 3e38))).mean())


def _roughness(samples: np.ndarray) -> tuple[float, float]:
    """How far the slope changes from sample to sample, and how far the samples spread."""
    values = samples.astype(np.float64)
    bends = sum(np.abs(np.diff(values, 2, axis)).sum() for axis in (0, 1))
    return float(bends / values.size), float(values.std()) or 1.0


def _widths(count: int) -> list[int]:
    side, spread = math.isqrt(count), math.isqrt(LONGEST)
    return [width for width in range(max(4, side // spread), side * spread + 1) if count % width == 0]


def _better_width(samples: np.ndarray, width: int, others: list[int], factor: float) -> int | None:
    """Another width at which each row is nearer the last one in height, and also rises and falls more like it."""
    values = samples.astype(np.float64)
    values[~(np.abs(values) < 1e9) | (values <= -9999)] = np.nan
    rises = np.diff(values)
    if np.isfinite(rises).sum() < LEAST_JUDGED:
        return None

    def mismatch(series: np.ndarray, at: int) -> float:
        differences = np.abs(series[at:] - series[:-at])
        # A pattern that merely repeats along a row fits a narrower width, but not from one row on to the next.
        crossing = np.arange(len(differences)) % width + at >= width
        differences = differences[crossing & np.isfinite(differences)]
        return float(differences.mean()) if len(differences) > at else math.inf

    own = mismatch(values, width), mismatch(rises, width)
    # One that repeats from north to south fits a wider one, but then the rows were not far apart to begin with.
    apart = own[0] > NOISIER * float(np.nanmean(np.abs(rises))) and own[1] > np.nanmedian(np.abs(rises)) / NOISIER
    nearer = [at for at in others if (at < width or apart) and factor * mismatch(values, at) < own[0] < math.inf]
    best = min(nearer, key=lambda at: mismatch(rises, at), default=None)
    return best if best and factor * mismatch(rises, best) < own[1] else None
