"""OpenEXR pictures."""

import mmap
import struct
from pathlib import Path

import numpy as np
import OpenEXR

from pipeline import InputError
from pipeline.stages.terrain.read.raster import Layout, Raster, check_size, choose_layer, of_array

DAMAGED = "it is truncated, damaged or not an OpenEXR picture."
TILED, DEEP_OR_PARTS = 0x200, 0x1800  # flags in the version field


def open_exr(path: Path, layout: Layout) -> Raster:
    try:
        first, last = OpenEXR.File(str(path), header_only=True).header()["dataWindow"]
        check_size(int(last[1]) - int(first[1]) + 1, int(last[0]) - int(first[0]) + 1, "Export a smaller part.")
        _check_whole(path)
        channels = {name: found.pixels for name, found in OpenEXR.File(str(path), True).channels().items()}
    except (RuntimeError, ValueError, IndexError, KeyError, struct.error) as error:
        raise InputError(DAMAGED) from error
    if layout.layer is None and {"R", "G", "B"} <= set(channels):
        # Engines that keep heights in red leave the other two black.
        grey = all(np.array_equal(channels["R"], channels[name], equal_nan=True) for name in "GB")
        if not grey and (channels["G"].any() or channels["B"].any()):
            raise InputError(
                "it is a colour picture, and no terrain.encoding fits it. Name a channel with terrain.layer."
            )
        return of_array("EXR", channels["R"])
    names = [name for name in sorted(channels) if name != "A" or layout.layer == "A"]
    return of_array("EXR", channels[choose_layer(names, layout.layer, "channels")])


def _check_whole(path: Path) -> None:
    """Look for the end of the last chunk. The library would notice too, but prints a page of complaints as it does."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        (flags,) = struct.unpack_from("<i", data, 4)
        if flags & DEEP_OR_PARTS:
            return
        at = 8
        while data[at]:  # an attribute: name, type, size and value
            at = data.find(b"\0", data.find(b"\0", at) + 1) + 1
            at += 4 + struct.unpack_from("<I", data, at)[0]
        offsets: list[int] = []
        first = len(data)
        for entry in range(at + 1, len(data), 8):  # the table of offsets ends where the first chunk starts
            if entry >= first:
                break
            offsets += struct.unpack_from("<Q", data, entry)
            first = min(first, offsets[-1])
        size_at = max(offsets) + (16 if flags & TILED else 4)
        if size_at + 4 > len(data) or size_at + 4 + struct.unpack_from("<I", data, size_at)[0] > len(data):
            raise InputError(DAMAGED)
