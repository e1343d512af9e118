"""Heights for Unity's terrain."""

from dataclasses import replace
from itertools import product

from pipeline import Files, stage
from pipeline.stages.export.heightmaps.codes import TOP, encode, padded
from pipeline.stages.model.heightfield import Heightfield

RESOLUTIONS = [2**power + 1 for power in range(5, 13)]


@stage(target="unity")
def unity_files(terrain: Heightfield) -> Files:
    """One square RAW file; or, past Unity's largest, tiles that share their edges."""
    codes, whole = encode(terrain)
    side = next((side for side in RESOLUTIONS if side >= max(codes.shape)), RESOLUTIONS[-1])
    length, (low, high) = (side - 1) * whole.cell, whole.range
    tiles = list(product(*(range(0, count - 1, side - 1) for count in codes.shape)))
    files: Files = {}
    for row, col in tiles:
        part = codes[row : row + side, col : col + side]
        x, z = col * whole.cell, row * whole.cell
        sidecar = replace(whole, shape=(side, side), ground=(part.shape[0], part.shape[1]), origin=(x, z))
        settings = {
            "depth": 16,
            "resolution": side,
            "byte_order": "Windows",
            "flip_vertically": True,  # Unity's z runs north, and its first row is the south edge
            "terrain_size": [length, (high - low) * (TOP + 1) / TOP, length],  # Unity divides codes by 65536
            "position": [x, low, -z - length],
        }
        name = (
            "unity/heights.raw" if len(tiles) == 1 else f"unity/heights_x{col // (side - 1)}_z{row // (side - 1)}.raw"
        )
        files |= {name: padded(part, sidecar.shape).tobytes(), f"{name}.json": sidecar.to_json("unity", settings)}
    return files
