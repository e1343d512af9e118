"""The terrain as Godot collides with it: every sample, in tiles of HeightMapShape3D."""

import math
from typing import Annotated

import numpy as np

from pipeline import Files, Range, stage
from pipeline.stages.export.detail import chunk_cells
from pipeline.stages.export.godot.resource import resource
from pipeline.stages.export.godot.tscn import Scene, transform
from pipeline.stages.model.heightfield import Heightfield

HEIGHT_STEP = 1 / 256  # m; rounding to this makes the files a third smaller.
LARGEST_TILE = 256  # cells
JOLT_ERROR = 0.008  # m; with our own rounding, under 1 cm


def jolt_error(tile: np.ndarray) -> float:
    """How far Jolt may round a square tile: it keeps 8 bits within each block of 2 by 2 cells, and 16 in all."""
    highest, lowest = tile, tile
    for _ in range(2):
        highest = np.fmax(np.fmax(highest[:-2:2], highest[1:-1:2]), highest[2::2]).T
        lowest = np.fmin(np.fmin(lowest[:-2:2], lowest[1:-1:2]), lowest[2::2]).T
    block = np.fmax.reduce(highest - lowest, axis=None, initial=0)
    return float(block / 2**9 + (np.nanmax(tile) - np.nanmin(tile)) / 2**16)


def tiles_of(height: np.ndarray, jolt_triangles: int) -> dict[tuple[int, int], np.ndarray]:
    """Tiles by the row and column of their corner.

    Jolt holds a tile that is not square as exact triangles, so the tiles that it would round most are halved.
    """
    side = min(chunk_cells(height.shape), LARGEST_TILE)
    corners = [(top, left) for top in range(0, len(height) - 1, side) for left in range(0, height.shape[1] - 1, side)]
    tiles = {(top, left): height[top : top + side + 1, left : left + side + 1] for top, left in corners}
    tiles = {corner: tile for corner, tile in tiles.items() if not np.isnan(tile).all()}
    errors = {corner: jolt_error(tile) for corner, tile in tiles.items() if tile.shape[0] == tile.shape[1] > 2}
    for top, left in sorted(errors, key=lambda corner: -errors[corner])[: jolt_triangles // (2 * side**2)]:
        if errors[top, left] > JOLT_ERROR:
            tile = tiles[top, left]
            half = len(tile) // 2
            tiles[top, left], tiles[top + half, left] = tile[: half + 1], tile[half:]
    return {corner: tile for corner, tile in sorted(tiles.items()) if not np.isnan(tile).all()}


@stage(target="godot", config="export")
def terrain_shape_files(ground: Heightfield, *, jolt_triangles: Annotated[int, Range(ge=0)]) -> Files:
    cell = ground.cell
    scene = Scene("godot/world/terrain/solid.tscn", "Solid", "StaticBody3D", **{"metadata/tag": "ground"})
    step = 2.0 ** math.floor(math.log2(HEIGHT_STEP / cell))
    for (top, left), tile in tiles_of(ground.height, jolt_triangles).items():
        name, (rows, cols) = f"Tile_{top}_{left}", tile.shape
        samples = np.rint(tile.astype(np.float64).ravel() / (cell * step)) * step  # The node is scaled by the cell.
        if np.isnan(samples[0]):
            # Godot starts its bounds from this sample, and NaN bounds break every other shape's collision.
            # The corner is in one triangle alone, which stays a hole unless both its other corners are ground.
            samples[0] = samples[np.isfinite(samples).argmax()]
        shape = resource("HeightMapShape3D", {"map_width": cols, "map_depth": rows, "map_data": samples})
        scene.node(
            name,
            "CollisionShape3D",
            metadata={"tag": "ground"},
            transform=transform([(left + (cols - 1) / 2) * cell, 0, (top + (rows - 1) / 2) * cell], scale=cell),
            shape=scene.attach("HeightMapShape3D", f"{name.lower()}.res", shape),
        )
    return scene.files()
