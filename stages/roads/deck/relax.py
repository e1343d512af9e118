"""The stage that gives the route its heights."""

from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Key, Range, stage
from pipeline.stages.deck.shape import DeckConfig, RulesConfig, runs_and_headings
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.way.heights import height_over_ground, lowest_deck
from pipeline.stages.roads.way.line import Line


@stage
def relax_heights(
    terrain: Heightfield,
    site: xr.Dataset,
    route: xr.Dataset,
    *,
    lift: Annotated[float, Range(ge=0)],
    deck: DeckConfig,
    rules: RulesConfig,
    max_height: Annotated[float, Key("route.max_height"), Range(ge=1)],
) -> xr.Dataset:
    """The lowest deck along the route that keeps every rule."""
    line = Line(route["plan"].values, route["landings"].values)
    foot, street = route.attrs["foot"], route.attrs["street"]
    # A contour's foot may stand as high as the flank leaves it, so the limit binds only a way that is all searched.
    limit = None if foot else max_height
    yard = site.attrs["yard"]["level"]
    heights = lowest_deck(terrain, line, deck, rules, lift, first=yard, foot=foot, street=street, max_height=limit)
    highest, mean = height_over_ground(terrain, line, heights)
    return xr.Dataset(
        {
            "points": (("joint", "xyz"), np.insert(line.points, 1, heights, axis=1)),
            "ground": ("joint", ground_at(terrain, *line.points.T)),
            "landings": (("landing", "end"), line.landings),
            "no_climb": ("piece", np.arange(len(heights) - 1) < foot),
        },
        attrs={
            "street": street,
            "width": deck.width,
            "figures": {
                "length_m": round(float(runs_and_headings(line.points)[0].sum()), 1),
                "drop_m": round(float(heights[0] - heights[street]), 1),
                "hairpins": len(line.landings),
                "max_height_m": round(highest, 2),
                "mean_height_m": round(mean, 2),
            },
        },
    )
