"""The ground as the live view draws it: in chunks, so that an edit sends only those that it digs in."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Range, stage
from pipeline.stages.export.detail import threshold_for
from pipeline.stages.export.gltf import Gltf, glb
from pipeline.stages.export.landscape import Detail, Landscape
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.model.earthwork import Ground


@dataclass(frozen=True, eq=False)
class DrawnGround:
    """The bytes of .glb files: the chunks' one after another, each up to its place in `ends`, and the water's."""

    chunks: np.ndarray
    ends: dict[str, int]
    water: np.ndarray

    @property
    def files(self) -> dict[str, bytes]:
        pieces = np.split(self.chunks, list(self.ends.values()))
        return {name: piece.tobytes() for name, piece in zip(self.ends, pieces, strict=False)}


@stage(config="view")
def view_ground(ground: Ground, terrain_detail: Detail, *, triangles: Annotated[int, Range(ge=10_000)]) -> DrawnGround:
    landscape = Landscape(ground, terrain_detail)
    threshold = max(terrain_detail.threshold, threshold_for(landscape.ranks, triangles))
    chunks, ends = bytearray(), {}
    for row, col in landscape.chunks():
        if mesh := landscape.mesh(row, col, threshold):
            document = Gltf()
            document.node("Chunk", mesh, at=landscape.corner(row, col))
            chunks += document.encode()
            ends[f"chunk_{row}_{col}"] = len(chunks)
    return DrawnGround(np.frombuffer(chunks, np.uint8), ends, np.frombuffer(glb(water_meshes(ground)), np.uint8))
