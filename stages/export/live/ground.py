"""The ground as the live view draws it: in chunks, so that an edit sends only those that it digs in."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from pipeline import Item, Range, stage
from pipeline.stages.export.detail import threshold_for
from pipeline.stages.export.gltf import Gltf, glb
from pipeline.stages.export.landscape import Block, Detail, corner_of, landscape_blocks
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.model.earthwork import Ground


@dataclass(frozen=True, eq=False)
class DrawnGround:
    """The bytes of .glb files: each chunk's, and the water's."""

    chunks: dict[str, np.ndarray]
    water: np.ndarray

    @property
    def files(self) -> dict[str, bytes]:
        return {name: file.tobytes() for name, file in self.chunks.items()}


@stage(config="view")
def view_blocks(
    ground: Ground, terrain_detail: Detail, *, triangles: Annotated[int, Range(ge=10_000)]
) -> list[Item[Block]]:
    threshold = max(terrain_detail.threshold, threshold_for(terrain_detail.tiled("rank"), triangles))
    return landscape_blocks(ground, terrain_detail.replaced(threshold=threshold))


@dataclass(frozen=True, eq=False)
class DrawnBlock:
    files: dict[str, np.ndarray]


@stage(over="view_blocks")
def view_block(*, item: Block) -> DrawnBlock:
    files = {}
    for (row, col), mesh in item.meshes().items():
        if mesh:
            document = Gltf()
            document.node("Chunk", mesh, at=corner_of(row, col, item.side * item.area.ground.cell))
            files[f"chunk_{row}_{col}"] = np.frombuffer(document.encode(), np.uint8)
    return DrawnBlock(files)


@stage
def view_ground(ground: Ground, view_block: dict[Any, DrawnBlock]) -> DrawnGround:
    chunks = {name: file for block in view_block.values() for name, file in block.files.items()}
    return DrawnGround(chunks, np.frombuffer(glb(water_meshes(ground)), np.uint8))
