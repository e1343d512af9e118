"""Damage that GDAL would read past without a word."""

from pathlib import Path

import numpy as np
from rasterio.io import DatasetReader

from pipeline import InputError
from pipeline.stages.terrain.read.raw import TYPES

PADDED = 1.25  # at most this many times its samples' bytes are in a file that a .hdr describes


def check_whole(source: DatasetReader, path: Path) -> None:
    if source.driver in ("ENVI", "EHdr") and path.suffix.lower() in (*TYPES, ".dat"):
        _check_own_header(source, path)
    if source.driver in ("ENVI", "netCDF"):
        _check_length(source, path)


def _sample_bytes(source: DatasetReader) -> int:
    return source.count * source.width * source.height * np.dtype(source.dtypes[0]).itemsize


def _check_own_header(source: DatasetReader, path: Path) -> None:
    """A .hdr is found by name alone, so it may have been written for another file."""
    needed, size = _sample_bytes(source), path.stat().st_size
    envi = source.tags(ns="ENVI")
    size -= int(envi.get("header_offset", 0))
    if envi.get("file_compression", "0") == "0" and not needed <= size < needed * PADDED:
        raise InputError(
            f"it holds {size:,} bytes, but {path.stem}.hdr describes {needed:,}. Either it is truncated, "
            "or that header is another file's: if so, rename one of them."
        )


def _check_length(source: DatasetReader, path: Path) -> None:
    """GDAL reads zeros past the end of a short ENVI or classic netCDF file."""
    needed = _sample_bytes(source)
    with path.open("rb") as file:
        compressed = file.read(4).startswith((b"\x1f\x8b", b"\x89HDF"))
    if not compressed and path.stat().st_size < needed:
        raise InputError(f"it is truncated: its header describes {needed:,} bytes.")
