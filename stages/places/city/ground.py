"""The ground that the way and the town leave to the city. Only the city's size counts, so its seed moves neither."""

from typing import Annotated

import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.fit import CityAt, Plinth, PlinthConfig, fit_plinth

Verge = Annotated[float, Key("street.city_verge"), Range(ge=0)]


@stage(config="city", when={"city.kind": "subdivide"})
def city_ground(
    terrain: Heightfield,
    *,
    at: CityAt,
    plinth: PlinthConfig,
    verge: Verge,
    size: Annotated[int, Range(ge=1)],
    tile: Annotated[float, Range(gt=0)],
) -> xr.Dataset:
    return kept_ground(terrain, at, [size * tile] * 2, plinth, verge)


@stage(name="city_ground", when={"city.kind": "file"})
def loaded_city_ground(
    terrain: Heightfield, subdivide_city: xr.Dataset, *, at: CityAt, plinth: PlinthConfig, verge: Verge
) -> xr.Dataset:
    extent = [cells * subdivide_city.attrs["tile"] for cells in subdivide_city["cells"].shape[::-1]]
    return kept_ground(terrain, at, extent, plinth, verge)


def kept_ground(
    terrain: Heightfield, at: tuple[float, float] | None, extent: list[float], plinth: Plinth, verge: float
) -> xr.Dataset:
    """`attrs["areas"]` holds the ground round `at` if the city fits there, or else the island's own, or nothing."""
    ground = terrain.landmarks.get("city_ground")
    if at is not None and isinstance(fitted := fit_plinth(terrain, at, extent, plinth), dict):
        ground = {"center": fitted["center"], "size": [side + 2 * verge for side in fitted["size"]]}
    areas = [{"center": ground["center"], "size": ground["size"], "yaw": 0.0}] if ground else []
    return xr.Dataset(attrs={"areas": areas})
