"""The `site` stage: everything about the two ends that the route must know, and nothing about any building."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline import BuildError, InputError, stage
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.landmarks import Plan
from pipeline.stages.places.seeds.ends import EndsConfig, checked_point, open_land
from pipeline.stages.places.seeds.reach import has_way
from pipeline.stages.places.seeds.results import CityGround, HasStreet, Start, WorldSite
from pipeline.stages.places.street.candidates import Candidate, SearchConfig, rank_sites
from pipeline.stages.places.street.heading import choose_heading, street_heights
from pipeline.stages.places.street.street import Street, StreetConfig, beside
from pipeline.stages.roads.deck.start import lay_yard
from pipeline.stages.roads.way import request
from pipeline.stages.roads.way.heights import NoDeck
from pipeline.stages.roads.way.land import Land, place_text
from pipeline.stages.roads.way.request import Waypoints

SMALLER = "shorten street.length, or set town.buildings=[] for a way with no street"


@stage(config="town", when={"places": None})
def site(
    way_terrain: Heightfield,
    has_street: HasStreet,
    city_ground: CityGround,
    way_start: Start,
    *,
    ends: EndsConfig,
    waypoints: Waypoints,
    street: StreetConfig,
    search: SearchConfig,
    routing: request.SearchConfig,
) -> WorldSite:
    name, landmarks = ends.site, way_terrain.landmarks
    if name != "auto" and landmarks is None:
        raise InputError(f"town={name} is a site on the built-in island. On a file, use town=auto or town.at=[x,z].")
    with_street = has_street.value
    land = open_land(way_terrain, city_ground, ends)
    start = np.array(way_start.at)

    passes: Sequence[Plan] = ()
    if ends.at is not None:
        at, heading = checked_point(land, "town.at", ends.at), None
    elif name == "auto" or landmarks is None:
        reached = partial(has_way, land, ends.yard, routing, start)
        at, heading = best_site(rank_sites(land, street, search, start, with_street, reached), start), None
    else:
        given = landmarks.sites[name]
        at, heading, passes = np.array(given.at), np.array(given.heading), given.waypoints
    if np.linalg.norm(at - start) < 2 * street.width:
        raise InputError(f"The start and the town are both at {place_text(at)}. Move start or town.at.")

    if landmarks and np.array_equal(start, landmarks.start):
        start_heading, yard = landmarks.start_heading, landmarks.yard
    else:
        start_heading, yard = lay_yard(way_terrain, start, waypoints[0] if waypoints else at, ends.yard)

    joints, keep_out = at[None], list(city_ground.areas)
    if with_street:
        land = land.closing({"the yard": Area.of(yard).grown(street.width / 2)})
        if heading is None:
            heading = heading_from(land, street, at, np.array([start, *waypoints]))
        joints = beside(at, heading, street.stations, 0.0)
        keep_out += street.plot_strips(at, heading)
    for joint in joints:
        if fault := land.fault(joint):
            raise BuildError(f"The street at {place_text(joint)} {fault}. Move that, or choose another town.")

    notes = []
    if ends.start is None and landmarks is None:
        notes.append(f"The way starts on the summit at start={place_text(start)}.")
    if ends.at is None and name == "auto":
        notes.append(f"The best site found is town.at={place_text(at)}; `survey` shows the others.")
    return WorldSite(
        name=name if ends.at is None else "auto",
        start=tuple(start.tolist()),
        start_heading=start_heading,
        yard=yard,
        street=joints,
        waypoints=np.array(passes, dtype=np.float64).reshape(-1, 2),
        street_heading=tuple(heading.tolist()) if with_street and heading is not None else None,
        street_level=street_level(land, street, at, heading) if with_street and heading is not None else None,
        keep_out=tuple(keep_out),
        no_plots=(*land.closed, *land.unbuilt),
        mouth=landmarks.mouth if landmarks else None,
        summit=landmarks.summit if landmarks else None,
        notes=tuple(notes),
    )


def best_site(sites: list[Candidate], start: np.ndarray) -> np.ndarray:
    """Its heading is left to be chosen, so that typing the site as `town.at` gives the same world."""
    if not sites:
        raise BuildError(
            f"town=auto found no site that is dry, gentle and roomy enough for the town within reach of the start at "
            f"{place_text(start)}. Move start, give town.at, raise grade, {SMALLER}."
        )
    return sites[0].at


def heading_from(land: Land, street: Street, at: np.ndarray, passes: np.ndarray) -> np.ndarray:
    best = choose_heading(land, street, at, passes)
    if best is None:
        raise BuildError(
            f"No {street.length:g} m street from town.at={place_text(at)} stays on free, dry ground. "
            f"Move town.at, {SMALLER}."
        )
    return best.heading


def street_level(land: Land, street: Street, at: np.ndarray, heading: np.ndarray) -> float:
    """The height at which the street would begin. One that climbs a bank begins well over the ground."""
    try:
        return round(float(street_heights(land, street, at, heading, 0.0)[0]), 2)
    except NoDeck:
        raise BuildError(
            f"The ground at town.at={place_text(at)} is too steep for a street: it would stand over "
            f"route.max_height={street.max_height:g}. Move town.at (`survey` ranks the sites), raise grade or "
            f"rules.max_ramp (a ramp may be {street.rules.ramp_limit:.3g}), {SMALLER}."
        ) from None
