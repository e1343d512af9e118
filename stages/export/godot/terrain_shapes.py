"""The ground as Godot collides with it: every sample, in tiles of HeightMapShape3D."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from pipeline import Files, Item, Range, stage
from pipeline.stages.export.detail import BLOCK, blocks_of, chunk_cells
from pipeline.stages.export.godot.resource import resource
from pipeline.stages.export.godot.streaming import Index
from pipeline.stages.export.godot.tscn import Scene, transform
from pipeline.stages.model.heightfield import Heightfield

HEIGHT_STEP = 1 / 256  # m; rounding to this makes the files a third smaller.
LARGEST_TILE = 256  # cells
JOLT_ERROR = 0.008  # m; with our own rounding, under 1 cm
FOLDER = "godot/world/terrain"


@dataclass(frozen=True)
class Tiles:
    """An item a block, whose value is its tiles by name."""

    items: tuple[Item[dict[str, Heightfield]], ...]


def jolt_error(tile: np.ndarray) -> float:
    """How far Jolt may round a square tile: it keeps 8 bits within each block of 2 by 2 cells, and 16 in all."""
    highest, lowest = tile, tile
    for _ in range(2):
        highest = np.fmax(np.fmax(highest[:-2:2], highest[1:-1:2]), highest[2::2]).T
        lowest = np.fmin(np.fmin(lowest[:-2:2], lowest[1:-1:2]), lowest[2::2]).T
    block = np.fmax.reduce(highest - lowest, axis=None, initial=0)
    return float(block / 2**9 + (np.nanmax(tile) - np.nanmin(tile)) / 2**16)


@stage(config="export")
def solid_tiles(ground: Heightfield, *, jolt_triangles: Annotated[int, Range(ge=0)]) -> Tiles:
    """Jolt holds a tile that is not square as exact triangles, so the tiles that it would round most are halved."""
    side, heights = min(chunk_cells(ground.shape), LARGEST_TILE), ground.tiled("height")
    sizes, errors = {}, {}
    for top, left in (corner for corners in blocks_of(ground.shape, side).values() for corner in corners):
        if not np.isnan(tile := heights[top : top + side + 1, left : left + side + 1]).all():
            sizes[top, left] = tile.shape
            errors[top, left] = jolt_error(tile) if tile.shape[0] == tile.shape[1] > 2 else 0.0
    for top, left in sorted(errors, key=lambda corner: -errors[corner])[: jolt_triangles // (2 * side**2)]:
        if errors[top, left] > JOLT_ERROR:
            rows, cols = sizes.pop((top, left))
            for first, count in ((top, rows // 2 + 1), (top + rows // 2, rows - rows // 2)):
                if not np.isnan(heights[first : first + count, left : left + cols]).all():
                    sizes[first, left] = count, cols
    bare, blocks = Heightfield(heights, ground.cell), defaultdict[Any, dict[str, Heightfield]](dict)  # type: ignore[arg-type]
    for (top, left), (rows, cols) in sorted(sizes.items()):
        window = bare.window(slice(top, top + rows), slice(left, left + cols))
        blocks[top // BLOCK, left // BLOCK][f"Tile_{top}_{left}"] = window
    return Tiles(tuple(Item(key, tiles) for key, tiles in blocks.items()))


def _file(name: str) -> str:
    return f"solid/{name.lower()}.res"


@stage(target="godot", over="solid_tiles")
def terrain_shape_files(*, item: dict[str, Heightfield]) -> Files:
    return {f"{FOLDER}/{_file(name)}": _shape(tile) for name, tile in item.items()}


def _shape(tile: Heightfield) -> bytes:
    step = 2.0 ** math.floor(math.log2(HEIGHT_STEP / tile.cell))
    samples = np.rint(tile.height.astype(np.float64).ravel() / (tile.cell * step)) * step  # The node is scaled.
    if np.isnan(samples[0]):
        # Godot starts its bounds from this sample, and NaN bounds break every other shape's collision.
        # The corner is in one triangle alone, which stays a hole unless both its other corners are ground.
        samples[0] = samples[np.isfinite(samples).argmax()]
    return resource("HeightMapShape3D", {"map_width": tile.shape[1], "map_depth": tile.shape[0], "map_data": samples})


@stage(target="godot")
def terrain_solid_file(solid_tiles: Tiles) -> Files:
    scene = Scene(f"{FOLDER}/solid.tscn", "Solid", "StaticBody3D", metadata={"tag": "ground"})
    files: Files = {}
    index = Index("collision")
    for name, tile in (pair for item in solid_tiles.items for pair in (item.value or {}).items()):
        x, z = tile.origin + tile.extent / 2
        own = Scene(path := f"{FOLDER}/solid/{name.lower()}.tscn", name, "CollisionShape3D", metadata={"tag": "ground"})
        shape = own.external("HeightMapShape3D", own.path_to(f"{FOLDER}/{_file(name)}"))
        own.set_on_root({"transform": transform([x, 0, z], scale=tile.cell), "shape": shape})
        files |= own.files()
        scene.node(name, instance=scene.path_to(path))
        index.add(path, tile.origin, tile.origin + tile.extent)
    return files | scene.files() | index.files()
