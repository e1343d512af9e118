"""Godot's binary scenes (.scn), in which thousands of nodes share a few meshes and load quickly."""

from typing import Any

import numpy as np

from pipeline.stages.export.godot.resource import Names, resource

VERSION, NONE, ROOT = 3, -1, 0


class PackedScene:
    """Nodes are addressed by their path from the root, which is "."."""

    def __init__(self, root: str) -> None:
        self._names: dict[str, int] = {}
        self._values: list[Any] = []
        self._paths = {".": ROOT}
        self._nodes = [NONE, NONE, self._name("Node3D"), self._name(root), NONE, 0, 0]

    def node(self, name: str, kind: str, parent: str, group: str | None = None, **properties: Any) -> str:
        self._nodes += [self._paths[parent], ROOT, self._name(kind), self._name(name), NONE, len(properties)]
        for key, value in properties.items():
            self._nodes += [self._name(key), len(self._values)]
            self._values.append(value)
        self._nodes += [1, self._name(group)] if group else [0]
        path = name if parent == "." else f"{parent}/{name}"
        self._paths[path] = len(self._paths)
        return path

    def encode(self) -> bytes:
        bundle = {
            "names": Names(self._names),
            "variants": self._values,
            "node_count": len(self._paths),
            "nodes": np.array(self._nodes, np.int32),
            "conn_count": 0,
            "conns": np.empty(0, np.int32),
            "node_paths": [],
            "editable_instances": [],
            "version": VERSION,
        }
        return resource("PackedScene", {"_bundled": bundle})

    def _name(self, name: str) -> int:
        return self._names.setdefault(name, len(self._names))
