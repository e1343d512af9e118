"""Which chunks a build asks for."""

from typing import Annotated

from pipeline import InputError, Item, Key, Range, stage
from pipeline.stages.grid.keys import MOST_RINGS, Rings

Chunk = tuple[int, int]

# Doubles still place a vertex to a ten-thousandth of a face this far out, in the largest chunks.
FARTHEST = 1_000_000


@stage(config="grid")
def chunks_wanted(
    *,
    rings: Rings,
    around: Annotated[tuple[int, int], Key("grid.chunks.around")],
    radius: Annotated[int, Key("grid.chunks.radius"), Range(ge=0, le=50)],
    also: Annotated[list[tuple[int, int]], Key("grid.chunks.also")],
) -> list[Item[None]]:
    """Axial coordinates, sorted, each once."""
    if any(abs(along) > FARTHEST for chunk in [around, *also] for along in chunk):
        raise InputError(f"grid.chunks.around and grid.chunks.also must lie within {FARTHEST:,} chunks of [0, 0].")
    span = range(-radius, radius + 1)
    near = {(around[0] + q, around[1] + r) for q in span for r in span if abs(q + r) <= radius}
    chunks = sorted(near | {(q, r) for q, r in also})
    if len(chunks) > (most := MOST_RINGS**2 // rings**2):
        raise InputError(
            f"One build takes at most {most:,} chunks of {rings} rings, got {len(chunks):,}."
            " Lower grid.chunks.radius or grid.rings, or build the map in parts with grid.chunks.around."
        )
    return [Item(chunk) for chunk in chunks]
