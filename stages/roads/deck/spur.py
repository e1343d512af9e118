"""The spur: a second deck, from the way to the city's plinth."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import BuildError, Range, stage
from pipeline.stages.deck.shape import runs_and_headings
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.city.fit import CityAt
from pipeline.stages.roads.deck.junctions import THRESHOLD, Ends, junctions, leads_of, yard_junctions
from pipeline.stages.roads.deck.pairing import best_pairs, with_run_out
from pipeline.stages.roads.search.find import find_way
from pipeline.stages.roads.way.heights import lowest_deck
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Area, Pose, SearchConfig


@stage(joins="extra_markers")
def spur(
    terrain: Heightfield,
    site: xr.Dataset,
    relax_heights: xr.Dataset,
    city_site: xr.Dataset,
    *,
    detour_price: Annotated[float, Range(ge=0)],
    attempts: Annotated[int, Range(ge=1, le=100)],
    search: SearchConfig,
    at: CityAt,
) -> xr.Dataset:
    """`attrs["sections"]` holds the `spur` and `city` of markers.json, and is empty when the city is not joined."""
    plinth = city_site.attrs["plinth"]
    if plinth is None:
        return xr.Dataset(attrs={"sections": {}})
    deck, rules = search.pieces.deck, search.pieces.rules
    points, landings = relax_heights["points"].values, relax_heights["landings"].values
    way = Line(points[:, ::2], landings)
    # The ground that the way left for the city is the spur's to cross; only the plinth itself is not.
    plots = [Area(**area) for area in site.attrs["keep_out"] if not np.allclose(area["center"], plinth["center"])]
    yard = Area(**{key: site.attrs["yard"][key] for key in ("center", "size", "yaw")})
    block = Area(plinth["center"], size=plinth["size"])

    on_way = junctions(points, landings, relax_heights.attrs["street"], deck.width, rules, detour_price)
    gates = np.insert(city_site["at"].values, 1, plinth["level"], axis=1)
    goals = Ends(np.arange(len(gates)), gates, city_site["outward"].values, np.zeros(len(gates)), leads_of(len(gates)))
    areas = [*plots, yard]
    goals = with_run_out(terrain, goals, areas, search)

    def pairs_from(starts: Ends, barred: list[Area]) -> Iterator[tuple[Ends, Ends]]:
        starts = with_run_out(terrain, starts, barred, search)
        yield from islice(best_pairs(terrain, starts, goals, way, areas, block, search), attempts)

    # The yard is the last resort, since a spur from it is a second way down.
    pairs = chain(pairs_from(on_way, areas), pairs_from(yard_junctions(site.attrs["yard"]), plots))

    trouble = "no level place on the way has open ground that leads to the plinth."
    if not len(goals.index):
        trouble = (
            f"the plinth stands up to {plinth['level'] - plinth['lowest']:.0f} m high, "
            "and on no side is there free ground within route.max_height under it."
        )
    for start, goal in pairs:
        leave, arrive = _pose(start, 1, "the junction with the way"), _pose(goal, -1, "the plinth")
        lead = np.vstack([start.leads, start.at])
        laid = way.then(Line(lead[:, ::2])) if len(start.leads) else way
        try:
            line = find_way(terrain, leave, arrive, search, keep_out=[*areas, block], clear_of=[laid])
            heights = lowest_deck(terrain, line, deck, rules, search.lift, first=leave.height, last=arrive.height)
        except BuildError as error:
            trouble = str(error)
            continue
        joints = np.vstack([lead, np.insert(line.points, 1, heights, axis=1), goal.at])
        sections = {
            "spur": {
                "width": deck.width,
                "points": joints.round(6).tolist(),
                "landings": (line.landings + len(lead)).tolist(),
                "from": int(start.index),
            },
            "city": {**city_site.attrs["city"], "entry": city_site["entry"].values[goal.index].tolist()},
        }
        length = round(float(runs_and_headings(joints[:, ::2])[0].sum()), 1)
        return xr.Dataset(attrs={"sections": sections, "junction": lead[0].tolist(), "figures": {"spur_m": length}})
    if at is None:
        note = (
            "The city stays a separate scene: no spur from the way reaches its ground. Set city.at, or move the town."
        )
        return xr.Dataset(attrs={"sections": {}, "notes": [note]})
    raise BuildError(
        f"No spur joins the way to the city at city.at=[{at[0]:g},{at[1]:g}]: {trouble}\n"
        "Move city.at or town.at, or raise route.max_height or spur.attempts."
    )


def _pose(end: Ends, sign: int, name: str) -> Pose:
    x, y, z = (end.at + np.insert(end.outward, 1, 0.0) * THRESHOLD).tolist()
    return Pose((x, z), tuple((sign * end.outward).tolist()), y, key=name)
