"""A place of kind `city`: the seeds' city, dug into the hill, and on a plinth only where the fill would be too high."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Annotated

import numpy as np
import shapely
import xarray as xr

from pipeline import BuildError, Key, Range
from pipeline.stages.city.boxes import city_boxes
from pipeline.stages.city.parts import city_parts
from pipeline.stages.city.plan import checked_plan
from pipeline.stages.deck.boxes import join_boxes
from pipeline.stages.deck.shape import DeckConfig, RulesConfig
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.water import dry_at, water_at
from pipeline.stages.model.earthwork import Bed, Earthworks, Pad
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.kept_plans import KeptPlan
from pipeline.stages.model.place import Footing, Place, Site
from pipeline.stages.model.road import Opening, RoadClass
from pipeline.stages.model.scene import Part
from pipeline.stages.places.city.boxes import placed_city, plinth_boxes, walls_over_drops
from pipeline.stages.places.city.fit import Block, PlinthConfig, block_at, ground_under, too_large
from pipeline.stages.places.city.frame import CityFrame
from pipeline.stages.places.city.pinned import kept_city, kept_level, pinned_style
from pipeline.stages.places.city.spokes import spokes_of
from pipeline.stages.places.city.streets import LEAD, city_streets
from pipeline.stages.places.city.style import CityStyle

UNDER = 0.06  # m from the roads' top down to the ground
AT_GATE = 0.5  # m of cut or fill at the best gate
RUN_OUT = -LEAD * np.arange(6.0)  # m along a street, outside its gate, on which that is judged
OFF_MIDDLE = 0.4  # m of unevenness there that counts as much as a metre from the middling height


@dataclass(frozen=True)
class CityPlace:
    plinth: PlinthConfig
    max_fill: Annotated[float, Key("plinth.max_fill"), Range(ge=0)]
    deck: DeckConfig
    rules: RulesConfig


def lay_city(
    terrain: Heightfield,
    site: Site,
    style: CityStyle,
    classes: Mapping[str, RoadClass],
    keep_out: shapely.Geometry,
    config: CityPlace,
) -> Place:
    style = pinned_style(site, style)
    key, cells, margin = f"places.{site.id}", style.cells_of(site), config.plinth.margin
    extent = [count * style.tile for count in cells.shape[::-1]]
    ground = ground_under(terrain, site.at, extent, margin, key)
    middling = block_at(site.at, extent, float(np.median(ground)), ground, config.plinth, key)
    shape = Area.of(middling.top).shape
    x, z = np.meshgrid(*(np.arange(shape.bounds[axis], shape.bounds[axis + 2], 2.0) for axis in (0, 1)))
    if keep_out.intersects(shape) or water_at(terrain, x, z).any():
        raise too_large(site.at, extent, key, "it would stand on a river or in route.keep_out")
    spokes = spokes_of(cells, CityFrame.on(middling.top, cells, style.tile), margin)
    spokes = [spoke for spoke in spokes if dry_at(terrain, *spoke.at(RUN_OUT).T).all()]
    if not spokes:
        raise BuildError(f"{key}: no street of the city runs out to dry ground. Move {key}.at, or change its plan.")

    # That of the gate that has the most even ground in front, and is near the ground's middling height.
    ahead = np.array([base_at(terrain, *spoke.at(RUN_OUT).T) for spoke in spokes])
    best = ahead[np.argmin(np.ptp(ahead, axis=1) + OFF_MIDDLE * np.abs(ahead[:, 0] - middling.top.level)), :2].mean()
    level = round(float(np.clip(middling.top.level, best - AT_GATE, best + AT_GATE)), 3)
    level = kept_level(terrain, site, extent, level)
    block = block_at(site.at, extent, level, ground, config.plinth, key)
    rim = shapely.get_coordinates(shape.exterior.segmentize(2.0))
    raised = level - base_at(terrain, *rim.T).min() > config.max_fill
    streets = city_streets(terrain, site, spokes, level, classes)

    frame, corners = CityFrame.on(block.top, cells, style.tile), shapely.get_coordinates(shape)[:-1]
    pads = [Pad(site.id, corners, level - UNDER, cut_only=raised)]
    walls, banks = [], []
    if raised:
        inside = shapely.get_coordinates(shape.buffer(-margin / 2, join_style="mitre"))[:-1]
        pads.append(Pad(f"{site.id}_core", inside, level - UNDER, walled=True))
        widest = max(kind.width for kind in classes.values())
        openings = [Opening(tuple(gate.lead[-1].tolist()), widest + 1) for gate in streets.gates]
        # So that a gate that no road takes opens on a slope, and not on a drop.
        banks = [Bed(gate.id, gate.lead - [0, UNDER, 0], widest + 2) for gate in streets.gates]
        walls.append(walls_over_drops(block, terrain, openings, config.deck, config.rules))
    outline = shapely.get_coordinates(shape.buffer(LEAD, join_style="mitre"))[:-1]
    return Place(
        Footing(site.id, "city", streets.node, outline, streets.gates),
        site.title,
        streets.roads,
        streets.junctions,
        earthworks=Earthworks(tuple(banks), tuple(pads)),
        parts=_parts(site, cells, style, frame, block if raised else replace(block, lowest=level), walls),
        figures={"plinth_m": round(level - block.lowest, 1)} if raised else {},
        plan=KeptPlan(city=kept_city(terrain, site, cells, style.tile, level)),
    )


def _parts(
    site: Site, cells: np.ndarray, style: CityStyle, frame: CityFrame, block: Block, walls: list[xr.Dataset]
) -> tuple[Part, ...]:
    assert style.dressing is not None, "a style with a plan has a dressing"
    plan = checked_plan(cells, style.tile, f"places.{site.id}.seed")
    boxes = city_boxes(plan, dressing=style.dressing)
    home = f"Cities/{site.id}"
    districts = (
        replace(part, id=f"{home}/{part.id}", boxes=placed_city(part.boxes, frame, site.id), at=frame.origin)
        for part in city_parts(plan, boxes).parts
        if part.boxes is not None
    )
    entry = {"place": site.id, **asdict(frame)}
    plinth = join_boxes([plinth_boxes(block, frame, boxes), *walls])
    return Part(f"{home}/Plinth", "city", plinth, sections={"cities": [entry]}), *districts
