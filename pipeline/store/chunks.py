"""Arrays as zarr 3 lays them out: a metadata document and compressed chunks.

The zarr library reads what is written here. It does not do the writing, since it spends milliseconds on each array and
a level has thousands of small ones.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numcodecs import blosc

type Shape = tuple[int, ...]
type Window = tuple[slice, ...]

CHUNK_VALUES = 1 << 20
TIME_TYPES = {"M": "numpy.datetime64", "m": "numpy.timedelta64"}
TEXT_TYPES = {"U": "fixed_length_utf32", "S": "null_terminated_bytes"}
FILL_VALUES = {"b": False, "i": 0, "u": 0, "f": 0.0, "c": [0.0, 0.0], "U": "", "S": "", "M": -(2**63), "m": -(2**63)}

blosc.use_threads = False  # its threads write blocks in the order in which they finish


def chunk_shape(shape: Shape) -> Shape:
    chunks = [max(side, 1) for side in shape]
    while math.prod(chunks) > 1.5 * CHUNK_VALUES:
        longest = chunks.index(max(chunks))
        chunks[longest] = -(-chunks[longest] // 2)
    return tuple(chunks)


def windows(shape: Shape, chunks: Shape) -> dict[Shape, Window]:
    """The part of the array that each chunk holds, by the chunk's index."""
    cuts = [
        [slice(start, min(start + step, side)) for start in range(0, side, step)]
        for side, step in zip(shape, chunks, strict=True)
    ]
    return dict(zip(itertools.product(*(range(len(each)) for each in cuts)), itertools.product(*cuts), strict=True))


def extent_of(window: Window) -> Shape:
    return tuple(each.stop - each.start for each in window)


def chunk_path(name: str, index: Shape) -> str:
    return "/".join([name, "c", *map(str, index)])


def encode_chunk(values: np.ndarray, chunks: Shape) -> bytes:
    """A chunk at the array's edge is filled out with zeros."""
    if values.shape != chunks:
        padded = np.zeros(chunks, values.dtype)
        padded[tuple(map(slice, values.shape))] = values
        values = padded
    raw = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    return blosc.compress(raw, b"lz4", 5, blosc.SHUFFLE, blosc.AUTOBLOCKS, values.itemsize)


def decode_chunk(data: bytes, dtype: np.dtype, chunks: Shape) -> np.ndarray:
    return np.frombuffer(blosc.decompress(data), dtype).reshape(chunks)


def describe(dtype: np.dtype, shape: Shape, chunks: Shape, dims: Sequence[str], attributes: Any) -> dict[str, Any]:
    compressor = {"typesize": dtype.itemsize, "cname": "lz4", "clevel": 5, "shuffle": "shuffle", "blocksize": 0}
    byte_order = {} if dtype.byteorder == "|" else {"configuration": {"endian": "little"}}
    return {
        "shape": list(shape),
        "data_type": _data_type(dtype),
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(chunks)}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "fill_value": FILL_VALUES[dtype.kind],
        "codecs": [{"name": "bytes", **byte_order}, {"name": "blosc", "configuration": compressor}],
        "attributes": attributes,
        **({"dimension_names": list(dims)} if dims else {}),
        "zarr_format": 3,
        "node_type": "array",
        "storage_transformers": [],
    }


def read_description(document: dict[str, Any]) -> tuple[np.dtype, Shape, Shape, tuple[str, ...]]:
    """The type, shape, chunk shape and dimensions. Raises ValueError for what `describe` could not have written."""
    dtype, dims = _dtype(document["data_type"]), tuple(document.get("dimension_names", ()))
    shape, chunks = tuple(document["shape"]), tuple(document["chunk_grid"]["configuration"]["chunk_shape"])
    if document["codecs"] != describe(dtype, shape, chunks, dims, None)["codecs"]:
        raise ValueError("not stored as worldbake stores arrays")
    return dtype, shape, chunks, dims


def _data_type(dtype: np.dtype) -> Any:
    if dtype.kind in TEXT_TYPES:
        return {"name": TEXT_TYPES[dtype.kind], "configuration": {"length_bytes": dtype.itemsize}}
    if dtype.kind in TIME_TYPES:
        unit, scale = np.datetime_data(dtype)
        return {"name": TIME_TYPES[dtype.kind], "configuration": {"unit": unit, "scale_factor": scale}}
    return dtype.name


def _dtype(data_type: Any) -> np.dtype:
    if isinstance(data_type, str):
        return np.dtype(data_type)
    kind = {name: kind for kind, name in (TEXT_TYPES | TIME_TYPES).items()}[data_type["name"]]
    details = data_type["configuration"]
    if kind in TIME_TYPES:
        return np.dtype(f"{kind}8[{details['scale_factor']}{details['unit']}]")
    return np.dtype(f"{kind}{details['length_bytes'] // np.dtype(f'{kind}1').itemsize}")
