"""The plan as a map for the Tiled editor, and back. Tile n is cell value n - 1."""

import json
from pathlib import Path

import numpy as np

from pipeline import InputError
from pipeline.stages.city.cells import BUILDING, LARGEST, TONES, Cells
from pipeline.stages.city.jsonl import checked_header

TILE_PIXELS = 8
TILESET = "city_tiles.png"
VALUES = BUILDING + TONES
TILE_BITS = 0x0FFFFFFF  # the rest of an id says how the tile is flipped
LARGEST_FILE = 16 * LARGEST**2


def encode(cells: Cells, tile: float) -> bytes:
    height, width = cells.shape
    size = {"width": width, "height": height}
    pixels = {"tilewidth": TILE_PIXELS, "tileheight": TILE_PIXELS}
    tileset = {"firstgid": 1, "name": "city", "image": TILESET, "columns": VALUES, "tilecount": VALUES}
    tileset |= {"imagewidth": VALUES * TILE_PIXELS, "imageheight": TILE_PIXELS, "margin": 0, "spacing": 0}
    layer = {"id": 1, "type": "tilelayer", "name": "plan", "x": 0, "y": 0, "opacity": 1, "visible": True}
    document = {
        "type": "map",
        "version": "1.8",
        "orientation": "orthogonal",
        "renderorder": "right-down",
        "infinite": False,
        **size,
        **pixels,
        "nextlayerid": 2,
        "nextobjectid": 1,
        "properties": [{"name": "tile", "type": "float", "value": tile}],
        "tilesets": [tileset | pixels],
        "layers": [layer | size | {"data": (cells + 1).ravel().tolist()}],
    }
    return json.dumps(document, separators=(",", ":")).encode()


def read(path: Path) -> tuple[Cells, float]:
    """The cells and the metres a cell, from a map that `encode` wrote and Tiled may have saved since."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"too large for a plan of at most {LARGEST} cells a side")
        return _plan(json.loads(path.read_bytes()))
    except KeyError, TypeError, AttributeError, OverflowError, RecursionError:
        fault = "expected a Tiled map like the one that targets=[tiled] writes, with its map property `tile`"
    except ValueError as error:
        fault = str(error)
    raise InputError(f"city.path: {path.name}: {fault}.")


def _plan(document: dict) -> tuple[Cells, float]:
    properties = {item["name"]: item["value"] for item in document["properties"]}
    width, height, tile = checked_header(document | {"format": 1, "tile": properties["tile"]})
    layers = [layer for layer in document["layers"] if layer["type"] in ("tilelayer", "group")]
    if len(layers) != 1 or not isinstance(layers[0].get("data"), list):
        raise ValueError("expected a finite map with one tile layer and no groups, whose Tile Layer Format is CSV")
    if len(layers[0]["data"]) != width * height:
        raise ValueError(f"expected {width} x {height} tiles, got {len(layers[0]['data'])}")
    values = (np.array(layers[0]["data"], np.int64).reshape(height, width) & TILE_BITS) - 1
    for row, col in np.argwhere((values < 0) | (values >= VALUES))[:1]:
        raise ValueError(f"the tile at col {col}, row {row} is empty, or not from the city's tileset")
    return values.astype(np.uint8), tile
