"""The values of ESRI's and GRASS's text grids. GDAL reads any word among them as 0, so it gives only the header."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline import InputError
from pipeline.stages.terrain.read.gdal_files import z_units
from pipeline.stages.terrain.read.raster import FEWEST_READ, Placement, Raster, Strips
from pipeline.stages.terrain.read.table.fields import VOIDS

DRIVERS = ("AAIGrid", "GRASSASCIIGrid")
HEADING = re.compile(r"\s*([a-z_]+)(?::\s*|\s+)(\S+)\s*$")
ANGLE = re.compile(r"([\d.]+)(?::([\d.]+))?(?::([\d.]+))?([nsew])")


def take_over(raster: Raster, path: Path, nodata: float | None) -> None:
    """In place: read the values here, and add what GDAL leaves out of the header."""
    header = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            match = HEADING.match(line.lower())
            if match and (match[1] not in VOIDS or ":" in line):
                header[match[1]], start = match[2], number
            elif line.strip():
                break
    if not header:
        raise InputError("its header is damaged: each line should hold one name and one value.")
    mark = header.get("nodata_value", header.get("null"))
    voids = VOIDS | ({mark} if mark else set())
    declared = nodata if mark is None else _float(mark)
    raster.nodata = () if declared is None else (declared,)
    raster.gain *= _float(header.get("multiplier", "1")) or 1.0
    raster.units += [
        unit for each in (".prj", ".PRJ") if (prj := path.with_suffix(each)).is_file() for unit in z_units(prj)
    ]
    edges = [ANGLE.fullmatch(header.get(side, "")) for side in ("west", "east", "south", "north")]
    if all(edges) and raster.placement:
        raster.placement = _in_degrees(raster.placement, raster.shape, *(_degrees(edge) for edge in edges if edge))
    shape = raster.shape
    raster.read = lambda rows, cols: _read(path, start, shape, voids, rows, cols)


def _float(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def _degrees(angle: re.Match[str]) -> float:
    """GRASS writes 45:30N."""
    size = sum((_float(part or "0") or 0) / 60**place for place, part in enumerate(angle.groups()[:3]))
    return -size if angle[4] in "sw" else size


def _in_degrees(
    placement: Placement, shape: tuple[int, int], west: float, east: float, south: float, north: float
) -> Placement:
    step = (east - west) / shape[1], (north - south) / shape[0]
    return replace(placement, step=step, middle=((west + east) / 2, (south + north) / 2), unit="degrees")


def _read(path: Path, start: int, shape: tuple[int, int], voids: set[str], rows: slice, cols: slice) -> Strips:
    """Rows may be wrapped over several lines. Every value is counted, since a miscount shears the ground."""
    width, row, last = shape[1], rows.start, rows.stop * shape[1]
    held, count = [], 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            words = line.rstrip("\x1a").replace(",", ".").split() if number > start else []
            wanted = words[max(0, rows.start * width - count) : max(0, last - count)]
            count += len(words)
            if wanted:
                held.append(_numbers(wanted, voids, number))
            if wanted and count >= min(row * width + max(FEWEST_READ, width), last):
                values = np.concatenate(held)
                whole = len(values) // width
                yield row, values[: whole * width].reshape(1, whole, width)[..., cols]
                held, row = [values[whole * width :]], row + whole
    if count != shape[0] * width:
        raise InputError(f"its header describes {width} x {shape[0]} values, but it holds {count:,}.")


def _numbers(words: list[str], voids: set[str], line: int) -> np.ndarray:
    with np.errstate(over="ignore"):
        try:
            return np.array(words, np.float32)
        except ValueError:
            found = [np.nan if word.lower() in voids else _float(word) for word in words]
            if None in found:
                word = words[found.index(None)][:40]
                raise InputError(f"line {line} holds something other than numbers: {word!r}.") from None
            return np.array(found, np.float32)
