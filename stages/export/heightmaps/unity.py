"""Heights for Unity's terrain."""

from typing import Any

from pipeline import BuildError, Files, stage
from pipeline.stages.export.heightmaps.codes import TOP, encode, tiles
from pipeline.stages.export.heightmaps.splats import PaintingConfig, Splats
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.masks import MaskTile

RESOLUTIONS = [2**power + 1 for power in range(5, 13)]
WIDEST, TALLEST = 100_000, 10_000  # m; Unity clamps a terrain to these


@stage(target="unity")
def unity_files(ground: Heightfield, mask_tile: dict[Any, MaskTile], *, painting: PaintingConfig) -> Files:
    """One square RAW file; or, past Unity's largest, tiles that share their edges."""
    allowed = [side for side in RESOLUTIONS if (side - 1) * ground.cell <= WIDEST]
    if not allowed:
        raise BuildError(
            f"Unity's terrain is at most {WIDEST:,} m wide, and its smallest, of {RESOLUTIONS[0]} samples, would pass "
            f"that with cells of {ground.cell:,.0f} m. Shrink the map with terrain.wide."
        )
    codes, whole = encode(ground)
    low, high = whole.range
    tall = (high - low) * (TOP + 1) / TOP  # Unity divides codes by 65536
    if tall > TALLEST:
        raise BuildError(
            f"Unity's terrain is at most {TALLEST:,} m tall, and this one needs {tall:,.1f} m. "
            "Lower it with terrain.tall, or choose a part with terrain.crop."
        )
    side = next((side for side in allowed if side >= max(codes.shape)), allowed[-1])
    length = (side - 1) * whole.cell
    files = Splats(mask_tile, painting).files("unity", whole, (side, side))
    for name, part, sidecar in tiles(codes, whole, (side, side)):
        x, z = sidecar.origin
        settings = {
            "depth": 16,
            "resolution": side,
            "byte_order": "Windows",
            "flip_vertically": True,  # Unity's z runs north, and its first row is the south edge
            "terrain_size": [length, tall, length],
            "position": [x, low, -z - length],
        }
        files |= {f"unity/{name}.raw": part.tobytes(), f"unity/{name}.raw.json": sidecar.to_json("unity", settings)}
    return files
