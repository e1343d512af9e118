"""The roads to lay, in order: the named ones from the highest class down, then those that join what is left apart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

import numpy as np
import shapely

from pipeline import InputError, Item, did_you_mean
from pipeline.stages.geometry.chance import seed_for
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at, water_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import RoadPin
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import DECK, RoadClass
from pipeline.stages.roads.alignment.find import WIDE
from pipeline.stages.roads.alignment.request import Request, SearchConfig, Sway
from pipeline.stages.roads.alignment.survey import Scope, Survey, roaming
from pipeline.stages.roads.network.joining import joins, longest_detour
from pipeline.stages.roads.network.keys import Joining, RoadKeys, check_roads
from pipeline.stages.roads.network.pinned_links import check_pinned_roads, holding, pinned_item
from pipeline.stages.roads.network.ports import BESIDE
from pipeline.stages.roads.network.refusal import point_text
from pipeline.stages.roads.network.ways import Link, Via

LONGEST = 100_000.0  # m from one end of a road to the other, by its via points
ROUGH = Scope(room=0.4, nodes=3000)  # for choosing which places to join
ELBOW_ROOM = 60.0  # m round a link's bounds within which a road or a place can matter to it


@dataclass(frozen=True, eq=False)
class Planner:
    terrain: Heightfield
    places: Mapping[str, Footing]
    roads: Mapping[str, RoadKeys]
    classes: Mapping[str, RoadClass]
    joining: Joining
    search: SearchConfig
    keep_out: shapely.Geometry
    seed: int
    pins: Mapping[str, RoadPin] = field(default_factory=dict)

    def items(self) -> list[Item[Link]]:
        check_roads(self.roads, self.places, self.classes, self.joining.joins)
        check_pinned_roads(self.roads, self.pins, self.classes)
        named = self._in_order()
        pairs = [(a, b) for link in named for a, b in product(*map(self._places_of, link.ends)) if a != b]
        added = self._joins(pairs)
        held = {name: (pin.from_, pin.to) for name, pin in self.pins.items() if name not in {link.id for link in named}}
        if not held.items() <= {link.id: link.ends for link in added}.items():
            # Pinned joins that would not be chosen now count as named, and the rest are chosen round them.
            added = [self._link(name, ends, self.joining.joins, named=False) for name, ends in held.items()]
            added += [link for link in self._joins([*pairs, *held.values()]) if link.id not in held]
        self._check_changes([link.id for link in added])
        # A deck passes over roads in the ground, so comes after them.
        links = sorted((*named, *added), key=lambda link: DECK in link.classes)
        for link in links:
            self._check_vias(link)
        return self._with_needs([holding(replace(link, bounds=self._bounds(link)), self.pins) for link in links])

    def _joins(self, joined: list[tuple[str, str]]) -> list[Link]:
        at = {name: np.array(place.at[::2]) for name, place in self.places.items()}
        tree, loops = joins(at, joined, self._cost, self.joining)
        return [self._join(pair, cost, optional=pair in loops) for pair, cost in (tree | loops).items()]

    def _link(self, name: str, ends: tuple[str, str], classes: Sequence[str], named: bool) -> Link:
        keys, joining = self.roads.get(name, RoadKeys()), self.joining
        sway = Sway(seed_for(self.seed, name), joining.variety)
        return Link(
            id=name,
            ends=ends,
            classes=tuple(classes) if keys.class_ is None else (keys.class_,),
            via=tuple((float(x), float(z)) for x, z in keys.via),
            sway=sway if keys.seed is None else Sway(seed_for(keys.seed, name), joining.reroll),
            sharing=joining.named_sharing if named else joining.sharing,
            named=named,
        )

    def _join(self, pair: tuple[str, str], cost: float, optional: bool) -> Link:
        name, taken = "-".join(pair), {*self.places, *(name for name, keys in self.roads.items() if keys.ends)}
        while name.casefold() in map(str.casefold, taken):
            name += "_"
        link = self._link(name, pair, self.joining.joins[:1] if optional else self.joining.joins, named=False)
        if name in self.roads:
            return link
        # Rounded, so that the link is not laid again for a trifle.
        return replace(link, optional=optional, needless_within=round(longest_detour(cost, self.joining), -1))

    def _in_order(self) -> list[Link]:
        """A road comes after those that it ends on. One with via points goes first, as it has the least choice."""
        links = {
            name: self._link(name, (keys.ends[0], keys.ends[1]), self.joining.joins[:1], named=True)
            for name, keys in self.roads.items()
            if keys.ends
        }
        done: dict[str, Link] = {}
        for first in sorted(links.values(), key=lambda link: (self._kind(link).max_grade, not link.via, link.id)):
            chain = [first.id]
            while chain:
                waiting = next((end for end in links[chain[-1]].ends if end in links and end not in done), None)
                if waiting in chain:
                    ring = " to ".join(f"roads.{name}" for name in (*chain[chain.index(waiting) :], waiting))
                    raise InputError(
                        f"roads.{chain[-1]}.to: these roads end on each other: {ring}. End one at a place."
                    )
                if waiting is None:
                    name = chain.pop()
                    done.setdefault(name, links[name])
                else:
                    chain.append(waiting)
        return list(done.values())

    def _kind(self, link: Link) -> RoadClass:
        return self.classes.get(link.classes[0]) or self.classes[self.joining.joins[-1]]

    def _reached_from(self, end: str) -> list[str]:
        """This end and, if it is a road, all that that road ends on in turn."""
        found = [end]
        for name in found:
            found += [each for each in self.roads.get(name, RoadKeys()).ends if each not in found]
        return found

    def _places_of(self, end: str) -> list[str]:
        return [name for name in self._reached_from(end) if name in self.places]

    def _cost(self, a: str, b: str) -> float:
        stops, kind = np.array([self.places[a].at[::2], self.places[b].at[::2]]), self.classes[self.joining.joins[0]]
        bounds = roaming(self.terrain, stops, kind, ROUGH)
        request = Request(self.terrain, kind, stops, bounds, np.zeros((0, 5)), self.search, Sway(0, 0.0))
        return Survey(request, ROUGH).between(*stops)

    def _check_changes(self, added: list[str]) -> None:
        for name, keys in self.roads.items():
            if not keys.ends and name not in added:
                nearest = did_you_mean(name, [*added, *sorted(self.roads.keys() - {name})])
                raise InputError(f"roads.{name} needs from and to, since no road has that id.{nearest}")

    def _check_vias(self, link: Link) -> None:
        terrain, room = self.terrain, self._kind(link).width / 2
        for index, at in enumerate(link.via):
            point = shapely.Point(at)
            inside = [
                name
                for name, place in self.places.items()
                if point.dwithin(shapely.Polygon(place.outline), room + BESIDE + 1)
            ]
            if np.isnan(ground_at(terrain, *at)):
                fault = f"is off the map, which reaches {point_text(terrain.origin + terrain.extent)}, or in a void"
            elif water_at(terrain, *at):
                fault = "is in water. Put one on each bank"
            elif not dry_at(terrain, *at) or self.keep_out.dwithin(point, room):
                fault = "is in a keep-out area"
            elif inside:
                fault = f"is in or against places.{inside[0]}. To pass through it, name a road to it and one on"
            elif index and math.dist(at, link.via[index - 1]) < 4 * room:
                fault = f"is within {4 * room:g} m of the point before it"
            else:
                continue
            raise InputError(f"roads.{link.id}.via.{index}: {point_text(at)} {fault}.")

    def _bounds(self, link: Link) -> tuple[tuple[float, float], tuple[float, float]]:
        def stops_of(end: str) -> list[tuple[float, ...]]:
            names = self._reached_from(end)
            vias = [at for name in names if name in self.roads for at in self.roads[name].via]
            return [*(self.places[name].at[::2] for name in names if name in self.places), *vias]

        stops: list[list[tuple[float, ...]]] = [[at] for at in link.via]
        stops = [stops_of(link.ends[0]), *stops, stops_of(link.ends[1])]
        if (length := sum(min(math.dist(*pair) for pair in product(*leg)) for leg in pairwise(stops))) > LONGEST:
            raise InputError(
                f"roads.{link.id}: from {link.ends[0]} to {link.ends[1]} is {length / 1000:,.0f} km, and a road may "
                f"be {LONGEST / 1000:.0f} km long. Put a place between them, or check terrain.cell."
            )
        legs = [np.array(pair, float) for leg in pairwise(stops) for pair in product(*leg)]
        corners = np.vstack([roaming(self.terrain, leg, self._kind(link), WIDE) for leg in legs])
        (west, north), (east, south) = np.floor(corners.min(0)).tolist(), np.ceil(corners.max(0)).tolist()
        return (west, north), (east, south)

    def _with_needs(self, links: list[Link]) -> list[Item[Link]]:
        """Each link takes the places, and the links before it, that lie where it may go."""
        boxes = np.array([shapely.box(*np.ravel(link.bounds)).buffer(ELBOW_ROOM, join_style="mitre") for link in links])
        names = np.array(list(self.places))
        outlines = np.array([shapely.Polygon(place.outline) for place in self.places.values()])
        items = []
        for number, link in enumerate(links):
            if link.id in self.pins:
                items.append(pinned_item(link, self.pins[link.id]))
                continue
            near = np.flatnonzero(shapely.intersects(boxes, boxes[number]))
            held = tuple(links[later].id for later in near[near > number] if links[later].id in self.pins)
            reserved = tuple(
                Via(at, links[later].classes[0])
                for later in near[near > number]
                for at in links[later].via
                if DECK not in links[later].classes
            )
            needs = {
                "footing": sorted(names[shapely.intersects(outlines, boxes[number])].tolist()),
                "link": [links[before].id for before in near[near < number]] + list(held),
            }
            items.append(Item(link.id, replace(link, reserved=reserved, pinned_later=held), needs))
        return items
