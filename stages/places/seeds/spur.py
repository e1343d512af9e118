"""The spur: a deck from the way to the city."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from pipeline import BuildError, InputError, stage
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import Road
from pipeline.stages.places.city.fit import CityAt
from pipeline.stages.places.seeds.city_site import CitySite
from pipeline.stages.places.seeds.results import Way, WorldSite
from pipeline.stages.places.seeds.yard import yard_footing
from pipeline.stages.roads.deck.ends import Terminal, deck_ends, far_ends, gate_ends
from pipeline.stages.roads.deck.link import LinkingConfig, NoRunOut, link
from pipeline.stages.roads.deck.pairing import Barred
from pipeline.stages.roads.way.line import Line

UNREACHED = "The city stays a separate scene: no spur reaches its ground. Set city.at, or move the town."


@dataclass(frozen=True)
class Spur:
    """`sections` holds the `spur` and `city` of markers.json. There is no `road` when the city is not joined."""

    road: Road | None = None
    sections: dict[str, Any] = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@stage(joins="extra_markers", when={"places": None})
def spur(
    way_terrain: Heightfield,
    site: WorldSite,
    relax_heights: Way,
    city_site: CitySite,
    *,
    config: LinkingConfig,
    at: CityAt,
) -> Spur:
    if city_site.plinth is None or city_site.frame is None:
        return Spur()
    way, top, rules = relax_heights, city_site.plinth.top, config.search.pieces.rules
    # The ground that the way left for the city is the spur's to cross; only the plinth itself is not.
    plots = [area for area in site.keep_out if area.center != top.center]
    barred = Barred(plots, [Line(way.points[:, ::2], way.landings)])
    along = Polyline(way.points).stations
    prices = config.detour_price * np.abs(along - along[way.street])
    on_way = deck_ends(way.points, way.landings, way.width, rules, prices) + far_ends(way.points, rules, prices[-1])
    yard = Terminal("the yard", gate_ends(yard_footing(site.yard).gates), Area.of(site.yard))
    city = Terminal("the plinth", gate_ends(city_site.gates), Area.of(top))

    troubles = []
    # The yard is the last resort, since a spur from it is a second way down.
    for start, others in ((Terminal("the way", on_way), barred.and_(yard)), (yard, barred)):
        try:
            laid = link(way_terrain, "spur", start, city, others, config)
        except InputError:
            raise
        except BuildError as error:
            tall = f"the plinth stands up to {top.level - city_site.plinth.lowest:.0f} m high. "
            troubles.append(tall * (isinstance(error, NoRunOut) and error.terminal is city) + str(error))
            continue
        built = laid.road.part(laid.road.spans[0].first, laid.road.spans[0].last)
        sections = {
            "spur": {
                "width": built.width,
                "points": built.points.tolist(),
                "landings": built.landings,
                "from": 0 if start is yard else laid.start,
            },
            "city": {**asdict(city_site.frame), "entry": city_site.frame.cell_of(laid.road.points[-1])},
        }
        return Spur(laid.road, sections, {"spur_m": round(Polyline(built.points).length, 1)})
    if at is None:
        return Spur(notes=(UNREACHED,))
    raise BuildError(
        f"No spur joins the way to the city at city.at=[{at[0]:g},{at[1]:g}]: {troubles[0]}\n"
        "Move city.at or town.at, or raise route.max_height or spur.attempts."
    )
