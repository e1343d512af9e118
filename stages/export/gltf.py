"""A writer of binary glTF 2.0."""

import json
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pipeline.stages.export.rows import rows_as_text
from pipeline.stages.model.materials import Material, material_of
from pipeline.stages.model.mesh import Mesh, bounds_of, linear

COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}
VERTEX_BUFFER, INDEX_BUFFER = 34962, 34963
LINE_STRIP = 3
LINEAR_CODES = np.rint(linear(np.arange(256) / 255) * 65535).astype(np.uint16)


class Gltf:
    """One scene. Importers give meaning to the endings of node names, so users' text belongs in `extras`."""

    def __init__(self) -> None:
        self._lists: dict[str, list[Any]] = {
            name: [] for name in ("nodes", "meshes", "materials", "accessors", "bufferViews")
        }
        self._roots: list[int] = []
        self._copies: list[tuple[int, int, bytes]] = []  # a parent, a count, and those nodes as JSON
        self._materials: dict[tuple[str, Material], int] = {}
        self._indices: dict[tuple[str, bytes], int] = {}
        self._buffer: list[bytes] = []
        self._length = 0

    def node(
        self,
        name: str,
        mesh: Mesh | int | None = None,
        *,
        parent: int | None = None,
        at: Sequence[float] | None = None,
        yaw: float = 0.0,
        scale: float = 1.0,
        extras: Mapping[str, Any] | None = None,
    ) -> int:
        """Add a node, and return its index for use as a `parent`. `mesh` may be one that `mesh` or `line` added."""
        node: dict[str, Any] = {"name": name}
        if (shown := self.mesh(name, [mesh]) if isinstance(mesh, Mesh) else mesh) is not None:
            node["mesh"] = shown
        if at is not None:
            node["translation"] = [float(value) for value in at]
        if yaw:
            node["rotation"] = [0.0, float(np.sin(yaw / 2)), 0.0, float(np.cos(yaw / 2))]
        if scale != 1:
            node["scale"] = [float(scale)] * 3
        if extras:
            node["extras"] = dict(extras)
        index = self._add("nodes", node)
        (self._roots if parent is None else self._lists["nodes"][parent].setdefault("children", [])).append(index)
        return index

    def copies(
        self, name: str, mesh: int | None, parent: int, at: np.ndarray, yaw: np.ndarray, scale: np.ndarray
    ) -> None:
        """A node each, which share one mesh: Godot reads EXT_mesh_gpu_instancing as a single copy, and says nothing.

        There may be a great many, so they are written as text at once. `name` is a `node_name`.
        """
        if not len(at):
            return
        shown = "" if mesh is None else f'"mesh":{mesh},'
        size = f"%.{int(np.clip(3 - np.log10(scale.min()), 0, 9))}f"
        node = f',{{"name":"{name}_%.0f_copy",{shown}"translation":[%.3f,%.3f,%.3f],"rotation":[0,%.6f,0,%.6f],'
        node += f'"scale":[{size},{size},{size}]}}'
        rows = np.column_stack([np.arange(len(at)), at, np.sin(yaw / 2), np.cos(yaw / 2), scale, scale, scale])
        self._copies.append((parent, len(at), rows_as_text(node, rows)))

    def mesh(self, name: str, meshes: Iterable[Mesh], material: Callable[[str], Material] = material_of) -> int | None:
        """One mesh that any number of nodes may show, or None if it has no triangles."""
        primitives = [self._primitive(mesh, material(mesh.material)) for mesh in meshes if len(mesh.triangles)]
        return self._add("meshes", {"name": name, "primitives": primitives}) if primitives else None

    def line(self, name: str, points: np.ndarray) -> int:
        primitive = {"attributes": {"POSITION": self._positions(points)}, "mode": LINE_STRIP}
        return self._add("meshes", {"name": name, "primitives": [primitive]})

    def encode(self) -> bytes:
        nodes = list(self._lists["nodes"])
        first = len(nodes)
        for parent, count, _ in self._copies:
            nodes[parent] = nodes[parent] | {"children": list(range(first, first := first + count))}
        document = {
            "asset": {"version": "2.0", "generator": "worldbake"},
            "scene": 0,
            "scenes": [{"nodes": self._roots} if self._roots else {}],
            **{name: items for name, items in self._lists.items() if items and name != "nodes"},
            **({"buffers": [{"byteLength": self._length}]} if self._length else {}),
        }
        rest, listed = (json.dumps(each, separators=(",", ":"), allow_nan=False) for each in (document, nodes))
        copies = [text for _, _, text in self._copies]
        text = [f'{rest[:-1]},"nodes":{listed[:-1]}'.encode(), *copies, b"]}"] if nodes else [rest.encode()]
        text.append(b" " * (-sum(map(len, text)) % 4))
        chunks = [struct.pack("<I4s", sum(map(len, text)), b"JSON"), *text]
        if self._length:
            chunks += [struct.pack("<I4s", self._length, b"BIN"), *self._buffer]
        return b"".join([struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, chunks))), *chunks])

    def _add(self, kind: str, item: dict[str, Any]) -> int:
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def _accessor(self, values: np.ndarray, target: int, **fields: Any) -> int:
        data = values.tobytes()
        view = {"buffer": 0, "byteOffset": self._length, "byteLength": len(data), "target": target}
        padding = bytes(-len(data) % 4)
        self._buffer += [data, padding]
        self._length += len(data) + len(padding)
        accessor = {
            "bufferView": self._add("bufferViews", view),
            "componentType": COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}",
        }
        return self._add("accessors", accessor | fields)

    def _positions(self, points: np.ndarray) -> int:
        values = points.astype(np.float32)
        least, greatest = bounds_of(values)
        return self._accessor(values, VERTEX_BUFFER, min=least.tolist(), max=greatest.tolist())

    def _primitive(self, mesh: Mesh, material: Material) -> dict[str, Any]:
        positions, normals = mesh.positions, mesh.normals / np.linalg.norm(mesh.normals, axis=1, keepdims=True)
        attributes = {
            "POSITION": self._positions(positions),
            "NORMAL": self._accessor(normals.astype(np.float32), VERTEX_BUFFER),
        }
        if mesh.uvs is not None:
            attributes["TEXCOORD_0"] = self._accessor(mesh.uvs.astype(np.float32), VERTEX_BUFFER)
        if mesh.colours is not None:
            colours = np.full((len(positions), 4), 65535, np.uint16)
            colours[:, :3] = LINEAR_CODES[mesh.colours]
            attributes["COLOR_0"] = self._accessor(colours, VERTEX_BUFFER, normalized=True)
        indices = mesh.triangles.astype(np.uint16 if len(positions) < 65535 else np.uint32).ravel()
        key = (indices.dtype.name, indices.tobytes())  # Terrain chunks of one shape share their triangles.
        if key not in self._indices:
            self._indices[key] = self._accessor(indices, INDEX_BUFFER)
        look = self._material(mesh.material, material)
        return {"attributes": attributes, "indices": self._indices[key], "material": look}

    def _material(self, name: str, material: Material) -> int:
        if (name, material) not in self._materials:
            colour = linear(np.array(material.rgb) / 255).round(5).tolist()
            entry: dict[str, Any] = {
                "name": name,
                "pbrMetallicRoughness": {
                    "baseColorFactor": [*colour, 1.0],
                    "metallicFactor": material.metallic,
                    "roughnessFactor": material.roughness,
                },
            }
            if material.glows:
                entry["emissiveFactor"] = colour
            self._materials[name, material] = self._add("materials", entry)
        return self._materials[name, material]


def glb(meshes: Mapping[str, Mesh]) -> bytes:
    """A .glb with one node a mesh."""
    document = Gltf()
    for name, mesh in meshes.items():
        document.node(name, mesh)
    return document.encode()
