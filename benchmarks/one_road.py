"""One road over 2 km at 1 m cells, beside scikit-image's least-cost path on the same grid.

The peer solves less: its line has no limit on grade or curves, and no profile. Its costs are made before it is timed.
"""

import json
import math
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from skimage.graph import route_through_array

from benchmarks.measure import Bench, Row, medians
from benchmarks.ways import terrains
from pipeline import arguments, build
from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.pins import Pins
from pipeline.stages.model.place import Footing
from pipeline.stages.roads.deck.link import DeckSearch
from pipeline.stages.roads.network.stages import link, links

SIDE = 2000  # m
WINDOW = 4000  # m of a real terrain round its case's town that are scaled to that, with their slopes
ENDS = ((300, 400), (1700, 1500)), ((1600, 300), (500, 1400))  # the nearest gentle, dry ground to each is taken
GENTLE = 0.3  # rise over run
SLOPE_PRICE = 100.0  # for the peer: a metre at a road's steepest grade costs twice a level one


def rows(bench: Bench) -> Iterator[Row]:
    for seed, ends in enumerate(ENDS, 11):
        yield _row(bench, f"valleys {seed}", ["terrain=valleys", f"terrain.seed={seed}"], ends)
    for number, (case, land) in enumerate(terrains(bench.terrains) if bench.terrains else ()):
        side = min(WINDOW, *case["extent"])
        x, z = np.clip(np.subtract(case["town"], side // 2), 0, np.subtract(case["extent"], side))
        land += [f"terrain.crop=[{x},{z},{x + side},{z + side}]", f"terrain.wide={SIDE}"]
        yield _row(bench, case["file"], land, ENDS[number % len(ENDS)])


def _row(bench: Bench, name: str, land: list[str], ends: tuple[tuple[int, int], ...]) -> Row:
    cache, along = f"cache={bench.folder / 'cache'}", np.arange(SIDE + 1.0)
    coarse = build(*land, "targets=[terrain]", cache, write=False).read("terrain", Heightfield)
    height = base_at(coarse, *np.minimum(np.meshgrid(along, along), coarse.extent[:, None, None]))
    np.save(bench.folder / "grid.npy", height.astype(np.float32))
    slope = np.hypot(*np.gradient(height))
    dry = height > (-math.inf if coarse.sea_level is None else coarse.sea_level + 1)
    sites = np.argwhere((dry & (slope < GENTLE))[50:-50:10, 50:-50:10])[:, ::-1] * 10 + 50
    start, end = (sites[np.hypot(*(sites - at).T).argmin()].tolist() for at in ends)

    level = ["terrain=file", f"terrain.path={bench.folder / 'grid.npy'}", "terrain.cell=1"]
    level += [f"terrain.sea_level={json.dumps(coarse.sea_level)}", f"places={{a:{{at:{start}}},b:{{at:{end}}}}}"]
    world = build(*level, "targets=[footing,deck_search]", cache, write=False)
    terrain, places = world.read("watered", Heightfield), cast(dict[str, Footing], world.read("footing", Footing))
    (item,) = links(terrain, places, Pins(), world.read("deck_search", DeckSearch), **arguments(links, *level))
    keywords: dict[str, Any] = arguments(link, *level) | {"item": item.value}
    laid = link(terrain, places, {}, **keywords)
    costs = np.where(dry, 1 + SLOPE_PRICE * np.nan_to_num(slope) ** 2, 1e4)
    ours, theirs = medians(
        lambda: link(terrain, places, {}, **keywords),
        lambda: route_through_array(costs, start[::-1], end[::-1]),
        rounds=1,
    )
    work = f"One {laid.road_class}, {name} ({Polyline(laid.route).length:,.0f} m)"
    return Row(work, ours, "scikit-image's `route_through_array`", theirs, 10)
