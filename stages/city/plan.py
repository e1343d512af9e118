"""The city's plan: generated, or read from an edited file."""

from pathlib import Path
from typing import Annotated

from pipeline import InputError, Key, Range, stage
from pipeline.stages.city import jsonl, tiled
from pipeline.stages.city.cells import Cells
from pipeline.stages.city.reach import check_reach
from pipeline.stages.city.results import CityPlan
from pipeline.stages.city.subdivide import Layout, subdivide

Tile = Annotated[float, Range(ge=jsonl.TILE_RANGE[0], le=jsonl.TILE_RANGE[1])]


@stage(config="city", when={"city.kind": "subdivide"})
def subdivide_city(*, seed: int, tile: Tile, layout: Annotated[Layout, Key("city")]) -> CityPlan:
    return checked_plan(subdivide(layout, seed), tile, "city.seed")


@stage(name="subdivide_city", config="city", when={"city.kind": "file"})
def read_city(*, path: Path, tile: Tile | None) -> CityPlan:
    if path.is_dir():
        raise InputError(f"city.path: expected a city.jsonl or a Tiled .tmj, got the folder {path.name}.")
    cells, own_tile = (tiled if path.suffix.lower() == ".tmj" else jsonl).read(path)
    return checked_plan(cells, tile or own_tile, f"city.path ({path.name})")


def checked_plan(cells: Cells, tile: float, key: str) -> CityPlan:
    check_reach(cells, tile, key)
    return CityPlan(cells, float(tile))
