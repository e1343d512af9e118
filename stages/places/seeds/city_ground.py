"""The ground that the way and the town leave to the city. Only the city's size counts, so its seed moves neither."""

from typing import Annotated

from pipeline import InputError, Key, Range, stage
from pipeline.stages.city.results import CityPlan
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.fit import CityAt, Plinth, PlinthConfig, fit_plinth
from pipeline.stages.places.seeds.results import CityGround

Verge = Annotated[float, Key("street.city_verge"), Range(ge=0)]


@stage(config="city", when={"places": None, "city.kind": "subdivide"})
def city_ground(
    way_terrain: Heightfield,
    *,
    at: CityAt,
    plinth: PlinthConfig,
    verge: Verge,
    size: Annotated[int, Range(ge=1)],
    tile: Annotated[float, Range(gt=0)],
) -> CityGround:
    return kept_ground(way_terrain, at, [size * tile] * 2, plinth, verge)


@stage(name="city_ground", when={"places": None, "city.kind": "file"})
def loaded_city_ground(
    way_terrain: Heightfield, subdivide_city: CityPlan, *, at: CityAt, plinth: PlinthConfig, verge: Verge
) -> CityGround:
    extent = subdivide_city.extent.tolist()
    return kept_ground(way_terrain, at, extent, plinth, verge)


@stage(name="city_ground", when={"places": None, "city.kind": "none"})
def no_city_ground(way_terrain: Heightfield, *, at: CityAt) -> CityGround:
    """The island's stays free, so that the way is the same with a city and without."""
    if at is not None:
        raise InputError("city.at places a city, and city=none has none. Leave out one of them.")
    return island_ground(way_terrain)


def kept_ground(
    terrain: Heightfield, at: tuple[float, float] | None, extent: list[float], plinth: Plinth, verge: float
) -> CityGround:
    if at is None:
        return island_ground(terrain)
    across, deep = fit_plinth(terrain, at, extent, plinth).top.size
    return CityGround((Area(at, size=(across + 2 * verge, deep + 2 * verge)),))


def island_ground(terrain: Heightfield) -> CityGround:
    return CityGround((Area.of(terrain.landmarks.city_ground),) if terrain.landmarks else ())
