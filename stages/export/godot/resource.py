"""Godot's binary resources (.res): meshes and height maps that load as they are, with no import step.

A glTF would be imported first, which is slow, rounds positions to 16 bits and discards our levels of detail. The layout
is that of Godot 4.2, which later versions read.
"""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numcodecs import Zstd

from pipeline.stages.model.mesh import Mesh, bounds_of

ENGINE_VERSION, FORMAT_VERSION = (4, 2), 5
NAMED_IDS_AND_UIDS, NO_UID = 3, -1
FLOAT, STRING, AABB, DICTIONARY, ARRAY, BYTES, FLOATS, VECTORS, INT = 4, 5, 15, 26, 30, 31, 33, 35, 40
OBJECT, INNER_OBJECT, INTS, STRINGS = 24, 2, 32, 34
ZSTD, BLOCK = 2, 1 << 20
HAS_POSITIONS, HAS_NORMALS, HAS_TANGENTS, HAS_COLOURS, HAS_UVS, HAS_INDICES, LAYOUT_2 = 1, 2, 4, 8, 16, 1 << 12, 1 << 35
TRIANGLES = 3


class Bounds(tuple[float, ...]):
    """An AABB: its least corner, then its size."""


class Names(tuple[str, ...]):
    """A PackedStringArray."""


@dataclass(frozen=True, eq=False)
class Polygons:
    """An Array with a PackedInt32Array for each row."""

    corners: np.ndarray


@dataclass(frozen=True, eq=False)
class Inner:
    """A resource within another's file. A binary file cannot name another by a relative path, which Godot misreads."""

    kind: str
    properties: Mapping[str, Any]


def _string(text: str) -> bytes:
    data = text.encode() + b"\0"
    return struct.pack("<I", len(data)) + data


def _variant(value: Any, index: dict[Inner, int]) -> list[bytes]:
    match value:
        case int():
            return [struct.pack("<Iq", INT, value)]
        case float():
            return [struct.pack("<If", FLOAT, value)]
        case str():
            return [struct.pack("<I", STRING), _string(value)]
        case bytes():
            return [struct.pack("<II", BYTES, len(value)), value, bytes(-len(value) % 4)]
        case np.ndarray() if value.dtype == np.int32:
            return [struct.pack("<II", INTS, len(value)), value.astype("<i4").tobytes()]
        case np.ndarray():
            return [
                struct.pack("<II", FLOATS if value.ndim == 1 else VECTORS, len(value)),
                value.astype("<f4").tobytes(),
            ]
        case Polygons(corners):
            rows = np.insert(corners, [0, 0], [INTS, corners.shape[1]], axis=1)
            return [struct.pack("<II", ARRAY, len(rows)), rows.astype("<i4").tobytes()]
        case Bounds():
            return [struct.pack("<I6f", AABB, *value)]
        case Names():
            return [struct.pack("<II", STRINGS, len(value)), *map(_string, value)]
        case Inner():
            return [struct.pack("<3I", OBJECT, INNER_OBJECT, index[value])]
        case dict():
            kind, items = DICTIONARY, [item for pair in value.items() for item in pair]
        case _:
            kind, items = ARRAY, value
    return [struct.pack("<II", kind, len(value)), *(part for item in items for part in _variant(item, index))]


def _number(value: Any, index: dict[Inner, int]) -> None:
    """Number the resources in a value, each after those that it holds, which is the order that Godot loads them in."""
    if isinstance(value, Inner) and value not in index:
        _number(value.properties, index)
        index[value] = len(index)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _number(item, index)


def resource(kind: str, properties: Mapping[str, Any]) -> bytes:
    """One compressed resource of class `kind`. Godot sets its properties in the order given."""
    index: dict[Inner, int] = {}
    _number(main := Inner(kind, dict(properties)), index)
    resources = {f"local://{'main' if each is main else number}": each for each, number in index.items()}
    names = list(dict.fromkeys(name for each in resources.values() for name in each.properties))
    parts = [
        struct.pack("<5I", 0, 0, *ENGINE_VERSION, FORMAT_VERSION),  # Little-endian, single precision.
        _string(kind),
        struct.pack("<QIq44x", 0, NAMED_IDS_AND_UIDS, NO_UID),
        struct.pack("<I", len(names)),
        *map(_string, names),
        struct.pack("<II", 0, len(resources)),  # No external resources.
    ]
    offset = sum(map(len, parts)) + sum(len(_string(path)) + 8 for path in resources)
    bodies = [_body(each, names, index) for each in resources.values()]
    for path, body in zip(resources, bodies, strict=True):
        parts += [_string(path), struct.pack("<Q", offset)]
        offset += sum(map(len, body))
    parts += [part for body in bodies for part in body]
    data = memoryview(b"".join([*parts, b"RSRC"]))
    blocks = [Zstd(level=1).encode(data[start : start + BLOCK]) for start in range(0, len(data) + 1, BLOCK)]
    sizes = struct.pack(f"<{3 + len(blocks)}I", ZSTD, BLOCK, len(data), *map(len, blocks))
    return b"".join([b"RSCC", sizes, *blocks, b"RSCC"])


def _body(resource: Inner, names: list[str], index: dict[Inner, int]) -> list[bytes]:
    parts = [_string(resource.kind), struct.pack("<I", len(resource.properties))]
    for name, value in resource.properties.items():
        parts += [struct.pack("<I", names.index(name)), *_variant(value, index)]
    return parts


def _octahedral(normals: np.ndarray) -> np.ndarray:
    """Unit vectors as pairs of 16-bit codes."""
    x, y, z = normals.T
    size = np.abs(x) + np.abs(y) + np.abs(z)
    u = np.where(z >= 0, x, np.copysign(size - np.abs(y), x)) / size
    v = np.where(z >= 0, y, np.copysign(size - np.abs(x), y)) / size
    # Ten bits are finer than an eye can tell, and compress far better than sixteen.
    return (np.rint(np.stack([u, v], axis=1) * 511) * (32767 / 511) + 32767.5).astype("<u2")


def mesh_resource(mesh: Mesh) -> bytes:
    return resource("ArrayMesh", array_mesh(mesh).properties)


def array_mesh(mesh: Mesh) -> Inner:
    """An ArrayMesh of one surface, without its material."""
    positions = mesh.positions.astype("<f4")
    least, greatest = bounds_of(positions)

    def indices(triangles: np.ndarray) -> bytes:
        return (
            triangles[:, ::-1].astype("<u2" if len(positions) <= 65536 else "<u4").tobytes()
        )  # Godot's are clockwise.

    surface: dict[str, Any] = {
        "format": HAS_POSITIONS | HAS_NORMALS | HAS_TANGENTS | HAS_INDICES | LAYOUT_2,
        "primitive": TRIANGLES,
        "aabb": Bounds([*least, *(greatest - least)]),
        "vertex_count": len(positions),
        "vertex_data": positions.tobytes() + _frames(mesh.normals).tobytes(),
        "index_count": mesh.triangles.size,
        "index_data": indices(mesh.triangles),
    }
    attributes = {}
    if mesh.colours is not None:
        attributes[HAS_COLOURS] = np.full((len(positions), 4), 255, np.uint8)
        attributes[HAS_COLOURS][:, :3] = mesh.colours
    if mesh.uvs is not None:
        attributes[HAS_UVS] = np.ascontiguousarray(mesh.uvs, "<f4").view(np.uint8)
    if attributes:
        data = np.hstack(list(attributes.values())).tobytes()
        surface |= {"format": surface["format"] | sum(attributes), "attribute_data": data}
    if mesh.levels:
        surface["lods"] = [item for error, triangles in mesh.levels for item in (float(error), indices(triangles))]
    return Inner("ArrayMesh", {"_surfaces": [surface]})


def _frames(normals: np.ndarray) -> np.ndarray:
    """Each vertex's normal and tangent. Godot expects both, though nothing here has a normal map."""
    frames = np.empty((len(normals), 4), "<u2")
    frames[:, :2] = _octahedral(normals)
    frames[:, 2:] = (65535, 49151)  # +x
    return frames
