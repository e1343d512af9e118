"""The ground as the routers see it, without its small bumps. It is blurred a block of tiles at a time."""

from dataclasses import dataclass
from typing import Annotated

from pipeline import Item, Key, Range, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.terrain.gaussian import Blur

LEAST_BLOCK = 2048  # samples a side: a smaller block would spend more on being a task than on blurring
HALOS_A_BLOCK = 4  # at least, so that a wide blur does not read the whole map for each block


@dataclass(frozen=True)
class Block:
    """The `rows` and `cols` to blur, first and past the last, of a map of `shape`; and the ground that this reads."""

    shape: tuple[int, int]
    rows: tuple[int, int]
    cols: tuple[int, int]
    sigma: float  # cells
    origin: tuple[float, float]
    ground: Heightfield


@stage
def smooth_blocks(
    terrain: Heightfield, *, sigma: Annotated[float, Key("smooth.sigma"), Range(ge=0, le=200)]
) -> list[Item[Block]]:
    heights = _heights_of(terrain)
    cells = sigma / terrain.cell
    items = []
    for key, (rows, cols) in heights.tiles(max(LEAST_BLOCK, HALOS_A_BLOCK * Blur.halo(cells))).items():
        ground = heights.window(*Blur(heights.shape, cells, rows, cols).reads)
        origin = heights.window(rows, cols).origin
        items.append(
            Item(key, Block(heights.shape, (rows.start, rows.stop), (cols.start, cols.stop), cells, origin, ground))
        )
    return items


@stage(over="smooth_blocks")
def smooth_block(*, item: Block) -> Heightfield:
    blur = Blur(item.shape, item.sigma, slice(*item.rows), slice(*item.cols))
    return Heightfield(blur(item.ground.height), item.ground.cell, origin=item.origin)


@stage
def smooth(terrain: Heightfield, smooth_block: dict[tuple[int, int], Heightfield]) -> Heightfield:
    return _heights_of(terrain).patched(smooth_block.values())


def _heights_of(terrain: Heightfield) -> Heightfield:
    return Heightfield(vars(terrain)["height"], terrain.cell, origin=terrain.origin)
