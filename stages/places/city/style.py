"""What the `city` section gives the cities of a level, whichever kind of plan it chooses."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from pipeline import InputError, Key, stage
from pipeline.stages.city.boxes import Dressing
from pipeline.stages.city.plan import Tile
from pipeline.stages.city.results import CityPlan
from pipeline.stages.city.subdivide import Layout, subdivide
from pipeline.stages.model.place import Site


@dataclass(frozen=True, eq=False)
class CityStyle:
    """Each city has a plan of its own by the `layout`, or else all have the one plan `cells`."""

    tile: float = 0.0
    dressing: Dressing | None = None
    layout: Layout | None = None
    cells: np.ndarray | None = None

    def cells_of(self, site: Site) -> np.ndarray:
        if self.layout:
            return subdivide(replace(self.layout, size=site.options["size"]), site.seed)
        if self.cells is None:
            raise InputError(f"places.{site.id} is a city, and city=none has none. Use city=subdivide.")
        if np.hypot(*self.cells.shape) * self.tile / 2 > site.room:
            raise InputError(
                f"places.{site.id}.size keeps too little room for the plan in city.path. Set it to "
                f"{max(self.cells.shape)}, and city.tile to {self.tile:g}."
            )
        return self.cells


DressingConfig = Annotated[Dressing, Key("city")]


@stage(config="city", when={"city.kind": "subdivide"})
def city_style(*, tile: Tile, layout: Annotated[Layout, Key("city")], dressing: DressingConfig) -> CityStyle:
    return CityStyle(tile, dressing, layout)


@stage(name="city_style", when={"city.kind": "file"})
def loaded_city_style(subdivide_city: CityPlan, *, dressing: DressingConfig) -> CityStyle:
    return CityStyle(subdivide_city.tile, dressing, cells=subdivide_city.cells)


@stage(name="city_style", when={"city.kind": "none"})
def no_city_style() -> CityStyle:
    return CityStyle()
