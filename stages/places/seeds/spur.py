"""The spur: a deck from the way to the city."""

from dataclasses import asdict, dataclass, field
from typing import Any

from pipeline import BuildError, InputError, stage
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.fit import CityAt
from pipeline.stages.places.seeds.city_site import CitySite
from pipeline.stages.places.seeds.results import Way, WorldSite
from pipeline.stages.roads.deck.ends import Terminal, gate_ends, junctions, yard_junctions
from pipeline.stages.roads.deck.link import LinkingConfig, NoRunOut, link
from pipeline.stages.roads.deck.pairing import Barred
from pipeline.stages.roads.way.line import Line


@dataclass(frozen=True)
class Spur:
    """`sections` holds the `spur` and `city` of markers.json, and is empty when the city is not joined."""

    sections: dict[str, Any] = field(default_factory=dict)
    junction: list[float] | None = None
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@stage(joins="extra_markers", when={"places": None})
def spur(
    terrain: Heightfield, site: WorldSite, relax_heights: Way, city_site: CitySite, *, config: LinkingConfig, at: CityAt
) -> Spur:
    if city_site.plinth is None or city_site.frame is None:
        return Spur()
    way, top, pieces = relax_heights, city_site.plinth.top, config.search.pieces
    # The ground that the way left for the city is the spur's to cross; only the plinth itself is not.
    plots = Barred(
        [area for area in site.keep_out if area.center != top.center], [Line(way.points[:, ::2], way.landings)]
    )
    on_way = junctions(way.points, way.landings, way.street, pieces.deck.width, pieces.rules, config.detour_price)
    yard = Terminal("the yard", yard_junctions(site.yard), Area.of(site.yard))
    city = Terminal("the plinth", gate_ends(city_site.gates), Area.of(top))

    troubles = []
    # The yard is the last resort, since a spur from it is a second way down.
    for start, barred in ((Terminal("the way", on_way), plots.and_(yard)), (yard, plots)):
        try:
            laid = link(terrain, start, city, barred, config)
        except InputError:
            raise
        except BuildError as error:
            tall = isinstance(error, NoRunOut) and error.terminal is city
            troubles.append(
                f"the plinth stands up to {top.level - city_site.plinth.lowest:.0f} m high. " * tall + str(error)
            )
            continue
        entry = city_site.frame.cell_of(city_site.gates[laid.goal].lead[-1])
        sections = {
            "spur": {
                "width": way.width,
                "points": laid.points.tolist(),
                "landings": laid.landings.tolist(),
                "from": laid.start,
            },
            "city": {**asdict(city_site.frame), "entry": entry},
        }
        return Spur(sections, laid.points[0].tolist(), {"spur_m": round(Polyline(laid.points).length, 1)})
    if at is None:
        return Spur(
            notes=("The city stays a separate scene: no spur reaches its ground. Set city.at, or move the town.",)
        )
    raise BuildError(
        f"No spur joins the way to the city at city.at=[{at[0]:g},{at[1]:g}]: {troubles[0]}\n"
        "Move city.at or town.at, or raise route.max_height or spur.attempts."
    )
