"""The stage that settles where each place stands."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import shapely

from pipeline import BuildError, InputError, Item, Key, Range, stage
from pipeline.stages.geometry.areas import KeepOut, shape_of
from pipeline.stages.geometry.chance import seed_for
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at, river_level_at, still_level_at, water_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import Pins, PlacePin
from pipeline.stages.model.place import Kind, Site
from pipeline.stages.places.keys import PlaceKeys, PlacesConfig, check_places
from pipeline.stages.places.pinned import as_pinned, check_pinned_places
from pipeline.stages.places.prospect import Prospect, Setting, Siting, SitingConfig
from pipeline.stages.places.rooms import (
    LEAST_SHARE,
    VERGE,
    beside_pins,
    bounds_of,
    core_of,
    require_apart,
    share_room,
    with_keep_out,
)
from pipeline.stages.places.village.edits import Edits, with_edits
from pipeline.stages.roads.deck.start import Yard, YardConfig, default_start

# Metres round its point that a place needs clear of rivers, and gets if it must move. Others need their room.
CLEAR = {"village": (14.0, 20.0), "street": (6.0, 10.0)}
FURTHEST_BANK = 400.0  # m

# For `places=auto`: each place, its setting, and the width of land in metres from which a level has it.
WISHED: dict[str, tuple[PlaceKeys, Setting, float]] = {
    "harbour": (PlaceKeys("village", buildings=35), "shore", 700),
    "village": (PlaceKeys("village", buildings=20), "plain", 250),
    "lookout": (PlaceKeys("spot", "summit"), "any", 0),
    "hamlet": (PlaceKeys("village", buildings=12), "hillside", 900),
    "camp": (PlaceKeys("spot"), "plain", 0),
    "shrine": (PlaceKeys("spot"), "knoll", 1200),
}


@dataclass(frozen=True)
class Sizes:
    spot: Annotated[float, Key("spot.radius")]
    street: Annotated[float, Key("street.length")]
    tile: Annotated[float | None, Key("city.tile")] = None


@dataclass(frozen=True)
class Sites:
    items: tuple[Item[Site], ...] = ()
    notes: tuple[str, ...] = ()


@stage
def places(
    watered: Heightfield,
    pinned: Pins,
    ground_limit: object = None,  # so that a map too large to dig is refused before any planning
    *,
    given: PlacesConfig,
    seed: Annotated[int, Key("seed"), Range(ge=0)],
    keep_out: KeepOut,
    siting: SitingConfig,
    sizes: Sizes,
    yard: YardConfig,
    edits: Edits,
) -> Sites:
    """An item a place, whose value is its `Site`."""
    if given is None:
        check_pinned_places({}, pinned.places)
        with_edits([], edits)
        return Sites()
    barred = shape_of(keep_out)
    siter = Siter(watered, barred, seed, siting, sizes, yard, pinned.places)
    sites = siter.choose_all() if given == "auto" else siter.settle(given)
    notes = [
        f"places.{site.id}, a {site.kind}, stands at [{site.at[0]:g},{site.at[1]:g}]."
        for site in sites
        if given == "auto" or isinstance(given[site.id].at, str)
    ]
    notes += [
        f"places.{site.id} stands at [{site.at[0]:g},{site.at[1]:g}], beside the water that is at its point."
        for site in sites
        if given != "auto" and not isinstance(at := given[site.id].at, str) and tuple(at) != tuple(site.at)
    ]
    shared = with_edits([beside_pins(site, pinned.places) for site in share_room(sites)], edits)
    bounded = (
        replace(site, bounds=bounds_of(site, shared)) if site.kind == "street" and not site.pinned.row else site
        for site in shared
    )
    return Sites(tuple(Item(site.id, with_keep_out(site, barred)) for site in bounded), tuple(notes))


class Siter:
    def __init__(
        self,
        terrain: Heightfield,
        keep_out: shapely.Geometry,
        seed: int,
        siting: Siting,
        sizes: Sizes,
        yard: Yard,
        pins: dict[str, PlacePin] | None = None,
    ) -> None:
        self._terrain, self._keep_out, self._seed = terrain, keep_out, seed
        self._siting, self._sizes, self._yard = siting, sizes, yard
        self._pins = pins or {}

    @cached_property
    def _prospect(self) -> Prospect:
        return Prospect(self._terrain, self._keep_out, self._siting)

    @cached_property
    def _open_prospect(self) -> Prospect:
        return self._prospect if self._keep_out.is_empty else Prospect(self._terrain, shapely.Polygon(), self._siting)

    def _best(
        self, room: float, built_on: bool, setting: Setting, seed: int, others: list[Site]
    ) -> tuple[float, float] | None:
        """Keep-out areas count only if they rule out the best site, so that one drawn elsewhere moves no place."""
        at = self._open_prospect.best(room, built_on, setting, seed, others)
        if at is None or self._keep_out.is_empty or self._prospect.admits(at, room, setting, others):
            return at
        return self._prospect.best(room, built_on, setting, seed, others)

    def settle(self, given: dict[str, PlaceKeys]) -> list[Site]:
        """In the config's order. Those at a point are settled first, and the rest keep clear of them."""
        check_places(given)
        check_pinned_places(given, self._pins)
        sites: dict[str, Site] = {}
        for name in sorted(given, key=lambda name: (isinstance(given[name].at, str), given[name].at == "auto", name)):
            if (site := self._site(name, given[name], "any", list(sites.values()))) is None:
                raise BuildError(
                    f"places.{name}: no free ground is dry, gentle and roomy enough for this {given[name].kind}. "
                    f"Give places.{name}.at, or make it smaller."
                )
            require_apart(site, list(sites.values()))
            sites[name] = site
        return [sites[name] for name in given]

    def choose_all(self) -> list[Site]:
        check_pinned_places({name: keys for name, (keys, *_) in WISHED.items()}, self._pins, chosen=True)
        sites: list[Site] = []
        for name, (keys, setting, width) in WISHED.items():
            if name not in self._pins and self._prospect.width < width:
                continue
            site = self._site(name, keys, setting, sites)
            if site and sites and not self._near_enough(site, sites):
                site = self._site(name, replace(keys, at="auto"), "knoll", sites)
            # Nobody asked for these counts, so a village makes do with what fits.
            sites += [replace(site, options=site.options | {"or_fewer": True})] if site else []
        if not sites:
            raise BuildError("places=auto found no dry, free ground. Check terrain.sea_level and route.keep_out.")
        return sites

    def _near_enough(self, site: Site, others: list[Site]) -> bool:
        gap = min(math.dist(site.at, other.at) - other.room - site.room for other in others)
        return VERGE <= gap <= 1.5 * self._siting.reach and not shapely.intersects_xy(self._keep_out, *site.at)

    def _site(self, name: str, keys: PlaceKeys, setting: Setting, others: list[Site]) -> Site | None:
        pin = self._pins.get(name)
        keys = as_pinned(keys, pin) if pin else keys
        buildings = self._siting.buildings.get(keys.kind, 0) if keys.buildings is None else keys.buildings
        options = {"size": self._siting.city_size} | keys.options if keys.kind == "city" else keys.options
        room = {
            "spot": keys.radius or self._sizes.spot,
            "village": 60 + 22 * math.sqrt(buildings),
            "street": self._sizes.street,
            "city": options.get("size", 0) * (self._sizes.tile or 3.0) / math.sqrt(2) + VERGE,
        }[keys.kind]
        at: tuple[float, float] | None
        if pin:
            at = pin.at
        elif keys.at == "auto":
            at = self._chosen(name, keys.kind, room, setting, others)
        elif keys.at == "summit":
            at = default_start(self._terrain, np.array(others[0].at) if others else None, self._yard)
        else:
            at = self._ashore(name, self._checked(name, keys.at), keys, room)
        if at is None:
            return None
        seed = seed_for(self._seed, name) if keys.seed is None else keys.seed
        title = name.replace("_", " ").title() if keys.title is None else keys.title
        return Site(name, keys.kind, at, title, seed, round(room, 1), buildings, options)

    def _chosen(
        self, name: str, kind: Kind, room: float, setting: Setting, others: list[Site]
    ) -> tuple[float, float] | None:
        """The level's seed chooses, so that a place's own seed gives another layout on the same site.

        Pinned places whose turn is still to come count only if they are in the way, so that pinning moves nothing.
        """
        wish = core_of(kind, room), kind != "spot", setting, seed_for(self._seed, name)
        at = self._best(*wish, others)
        pinned = [Site(each, pin.kind, pin.at, "", pin.seed, pin.room) for each, pin in self._pins.items()]
        if at and any(
            math.dist(at, each.at)
            < VERGE + max(room + core_of(each.kind, each.room), each.room + room * LEAST_SHARE[kind])
            for each in pinned
            if each.id not in {other.id for other in others}
        ):
            return self._best(*wish, [*others, *pinned])
        return at

    def _ashore(self, name: str, at: tuple[float, float], keys: PlaceKeys, room: float) -> tuple[float, float]:
        """The point itself, unless a river or its lake is too near: then the nearest with room, and the most level."""
        terrain, turns = self._terrain, np.exp(2j * np.pi * np.arange(48) / 48)
        least, core = CLEAR.get(keys.kind, (keys.radius or room * LEAST_SHARE[keys.kind], room))
        disc = (np.linspace(0, core + 1, math.ceil(core / 1.5) + 2)[:, None] * turns).ravel()
        near = complex(*at) + disc * (least + 1) / (core + 1)
        if np.isinf(river_level_at(terrain, near.real, near.imag)).all() and dry_at(terrain, *at):
            return at
        for distance in np.arange(2.0, core + FURTHEST_BANK, 2.0):
            tried = np.round(complex(*at) + distance * turns)
            tried = tried[~water_at(terrain, tried.real, tried.imag)]
            x, z = (tried[:, None] + disc).real, (tried[:, None] + disc).imag
            free = (
                dry_at(terrain, x, z) & ~water_at(terrain, x, z) & ~shapely.intersects_xy(self._keep_out, x, z)
            ).all(1)
            if free.any():
                best = tried[free][np.ptp(ground_at(terrain, x[free], z[free]), axis=1).argmin()]
                return float(best.real), float(best.imag)
        raise BuildError(
            f"places.{name} is in a river or a lake, whose banks have no room for it. Move places.{name}.at."
        )

    def _checked(self, name: str, at: tuple[float, float]) -> tuple[float, float]:
        terrain = self._terrain.replaced(lakes=tuple(lake for lake in self._terrain.lakes if not lake.outline))
        lead = f"places.{name}.at=[{at[0]:g},{at[1]:g}]"
        height = float(ground_at(terrain, *at))
        if not (np.all(np.array(at) >= 0) and np.all(at <= terrain.extent)):
            raise InputError(f"{lead} is off the map, which ends at [{terrain.extent[0]:g},{terrain.extent[1]:g}].")
        if math.isnan(height):
            raise InputError(f"{lead} is in a void, where the terrain has no ground.")
        if height <= (level := float(still_level_at(terrain, *at))):
            raise InputError(f"{lead} is in {'the sea' if level == terrain.sea_level else 'a lake'}.")
        if shapely.intersects_xy(self._keep_out, *at):
            raise InputError(f"{lead} is inside route.keep_out.")
        if not dry_at(terrain, *at):
            raise InputError(f"{lead} is on a lake's bank or inside terrain.keep_out_mask.")
        return at
