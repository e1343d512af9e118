"""The values of ESRI's and GRASS's text grids. GDAL reads any word among them as 0, so it gives only the header."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline import InputError
from pipeline.stages.terrain.read.gdal_files import z_units
from pipeline.stages.terrain.read.raster import Placement, Raster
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
    raster.read = lambda rows, cols: _read(path, start, shape, voids, rows)[None, :, cols]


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


def _read(path: Path, start: int, shape: tuple[int, int], voids: set[str], rows: slice) -> np.ndarray:
    """Rows may be wrapped over several lines. Every value is counted, since a miscount shears the ground."""
    first, last = rows.start * shape[1], rows.stop * shape[1]
    values, count = np.empty(last - first, np.float32), 0
    with path.open(encoding="utf-8-sig", errors="replace") as file, np.errstate(over="ignore"):
        for number, line in enumerate(file, 1):
            words = line.rstrip("\x1a").replace(",", ".").split() if number > start else []
            wanted = words[max(0, first - count) : max(0, last - count)]
            at = max(0, count - first)
            try:
                values[at : at + len(wanted)] = wanted
            except ValueError:
                found = [np.nan if word.lower() in voids else _float(word) for word in wanted]
                if None in found:
                    word = wanted[found.index(None)][:40]
                    raise InputError(f"line {number} holds something other than numbers: {word!r}.") from None
                values[at : at + len(wanted)] = found
            count += len(words)
    if count != shape[0] * shape[1]:
        raise InputError(f"its header describes {shape[1]} x {shape[0]} values, but it holds {count:,}.")
    return values.reshape(-1, shape[1])
