"""The ground that each place may fill, among its neighbours, the pinned places and the keep-out areas."""

import math
from dataclasses import replace

import numpy as np
import shapely

from pipeline import InputError
from pipeline.stages.model.pins import PlacePin, release
from pipeline.stages.model.place import Kind, Site

VERGE = 6.0  # m, at least, between two places
ROUNDING = 0.2  # m by which two rooms, each rounded, may overlap their verge
FRINGE = 60.0  # m past its room that a village surveys
STREET_REACH = 250.0  # m from its node, and 10 m a building more, within which a street minds other places
LEAST_SHARE = {"spot": 0.4, "village": 0.3, "street": 0.3, "city": 1.0}  # of its room, which a place cannot do without


def with_keep_out(site: Site, keep_out: shapely.Geometry) -> Site:
    reach = STREET_REACH + 10.0 * site.buildings if site.kind == "street" else math.sqrt(2) * (site.room + FRINGE)
    areas = shapely.get_parts(keep_out)
    near = areas[shapely.dwithin(areas, shapely.Point(site.at), reach)]
    if site.kind == "spot" or not len(near):
        return site
    return replace(site, keep_out=shapely.to_wkt(shapely.multipolygons(near), rounding_precision=-1))


def core_of(kind: Kind, room: float) -> float:
    return room * (0.42 if kind == "village" else 1.0)


def beside_pins(site: Site, pins: dict[str, PlacePin]) -> Site:
    """A pinned place gives up none of its room."""
    if pin := pins.get(site.id):
        return replace(site, room=pin.room, pinned=pin.plan)
    rooms = ((math.dist(site.at, pin.at) - pin.room - VERGE + ROUNDING, name) for name, pin in pins.items())
    room, other = min(rooms, default=(math.inf, ""))
    if room < _least_room(site):
        raise InputError(
            f"places.{site.id} is on the ground of places.{other}, which is pinned. Move places.{site.id}.at "
            f"{math.ceil(_least_room(site) - room)} m further from it, or {release(f'places.{other}')}."
        )
    return replace(site, room=min(site.room, round(room, 1)))


def _least_room(site: Site) -> float:
    return site.room * (1.0 if "radius" in site.options else LEAST_SHARE[site.kind])


def require_apart(site: Site, others: list[Site]) -> None:
    for other in others:
        needed, apart = _least_room(site) + _least_room(other) + VERGE, math.dist(site.at, other.at)
        if apart < needed:
            raise InputError(
                f"places.{site.id} is on top of places.{other.id}: they are {apart:.0f} m apart, and need "
                f"{math.ceil(needed)} m. Move places.{site.id}.at or places.{other.id}.at."
            )


def bounds_of(street: Site, sites: list[Site]) -> tuple[tuple[tuple[float, float], ...], ...]:
    """The rooms of the places that a street could reach. Another street has all the ground that is nearer to it."""
    reach, outlines = STREET_REACH + 10.0 * street.buildings, []
    for other in sites:
        apart = math.dist(street.at, other.at)
        if other.kind == "street" and 0 < apart < 2 * reach:
            toward = np.subtract(other.at, street.at) / apart
            line = shapely.LineString(street.at + np.outer([(apart - VERGE) / 2, 2 * reach], toward))
            outlines.append(line.buffer(reach, cap_style="flat"))
        elif 0 < apart < reach + other.room:
            outlines.append(shapely.Point(other.at).buffer(other.room + VERGE, quad_segs=6))
    return tuple(tuple(map(tuple, shapely.get_coordinates(each).round(2).tolist())) for each in outlines)


def share_room(sites: list[Site]) -> list[Site]:
    """Neighbours whose rooms overlap share what lies between them, each by how much more it would like."""
    at, wish = np.array([site.at for site in sites]), np.array([site.room for site in sites])
    least = np.array([_least_room(site) for site in sites])
    spare = np.linalg.norm(at[:, None] - at, axis=2) - VERGE - least[:, None] - least
    more = wish - least
    share = np.clip(spare / np.maximum(more[:, None] + more, 1e-9), 0, 1)
    np.fill_diagonal(share, 1)
    rooms = least + more * share.min(axis=1)
    return [replace(site, room=round(float(room), 1)) for site, room in zip(sites, rooms, strict=True)]
