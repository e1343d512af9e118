"""The plan as a Tiled map with its tileset."""

from PIL import Image

from pipeline import Files, stage
from pipeline.stages.city import tiled
from pipeline.stages.city.picture import PALETTE
from pipeline.stages.city.results import CityPlan
from pipeline.stages.pictures.canvas import png


@stage(target="tiled", writes=["city.tmj", tiled.TILESET])
def tiled_files(subdivide_city: CityPlan) -> Files:
    tiles = PALETTE[None].repeat(tiled.TILE_PIXELS, 0).repeat(tiled.TILE_PIXELS, 1)
    return {
        "city.tmj": tiled.encode(subdivide_city.cells, subdivide_city.tile),
        tiled.TILESET: png(Image.fromarray(tiles)),
    }
