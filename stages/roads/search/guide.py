"""The land that a search runs on, and its guide: the cost still to pay from each square of a coarse grid."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from pipeline import kernel
from pipeline.stages.deck.shape import on_landing, runs_and_headings
from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.ground import ground_at, held, window_around
from pipeline.stages.geometry.water import dry_at, sea_level_of
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.search.spread import NEIGHBOURS, spread
from pipeline.stages.roads.search.steps import CORNER, Land, inside
from pipeline.stages.roads.way.clearance import mask_of
from pipeline.stages.roads.way.line import Line
from pipeline.stages.roads.way.request import Search

CEILING = 0.96  # the share of the height limit that the search may use, since it only probes the ground
RAMP_SHARE = 0.92  # and of the steepest ramp, so that the deck can make up for what crests and straight pieces lose
FINEST = 8.0  # m between the guide's nodes
MOST_STROKES = 64  # across one polygon
MOST_HELD = 8193**2  # samples of the terrain under one search; of more it probes every nth, though its proof is exact


def discs(centers: Iterable[Sequence[float]], radius: float) -> np.ndarray:
    """Rows of an obstacle table."""
    return np.array([[*center, 0.0, 1.0, 0.0, 0.0, radius] for center in centers])


def obstacle_table(
    terrain: Heightfield, ends: np.ndarray, areas: Sequence[Area], lines: Sequence[Line], search: Search
) -> np.ndarray:
    """The two ends, then all that the centre line stays out of, as `inside` reads them."""
    deck, margin = search.pieces.deck, search.pieces.rules.margin
    table = [discs(ends, 0.0)]
    for area in areas:
        rounding = area.radius + deck.width / 2 + max(margin, 0.5)
        if area.center is None:
            table += [_strokes(line, rounding) for line in _hatched(np.array(area.polygon))]
        else:
            shape = [math.sin(area.yaw), math.cos(area.yaw), area.size[1] / 2, area.size[0] / 2]
            table.append(np.array([[*area.center, *shape, rounding]]))
    lakes = terrain.lakes
    table += [discs([lake.center], lake.radius) for lake in lakes]
    for line in (line for line in lines if len(line.points) > 1):
        apart = deck.width + 0.5 + CORNER * deck.width / 2 * on_landing(len(line.points), line.landings)
        table.append(_strokes(line.points, apart))
    return np.vstack(table)


def _strokes(points: np.ndarray, rounding: float | np.ndarray) -> np.ndarray:
    """Rows of an obstacle table, one for each piece of a line."""
    runs, heading = runs_and_headings(points)
    return np.column_stack([(points[1:] + points[:-1]) / 2, heading, runs / 2, 0 * runs, rounding + 0 * runs])


def _hatched(corners: np.ndarray) -> list[np.ndarray]:
    """A polygon's edge, which keeps a line out, and strokes across it, which keep the guide out."""
    polygon = shapely.make_valid(shapely.remove_repeated_points(shapely.Polygon(corners)))
    west, north, east, south = polygon.bounds
    rows = np.linspace(north, south, min(int((south - north) / FINEST), MOST_STROKES) + 2)[1:-1]
    across = shapely.MultiLineString([[(west, z), (east, z)] for z in rows]).intersection(polygon)
    lines = [*shapely.get_rings(shapely.get_parts(polygon)), *shapely.get_parts(across)]
    return [shapely.get_coordinates(line) for line in lines if line.length]


@dataclass(frozen=True)
class Guide:
    """`to_pay` has a grid for each stop after the first, and `slope` is the ground's at each node."""

    land: Land
    to_pay: np.ndarray
    slope: np.ndarray


def survey(
    terrain: Heightfield,
    stops: np.ndarray,
    obstacles: np.ndarray,
    search: Search,
    *,
    room: float,
    nodes: float,
    detour: float = math.inf,
) -> Guide:
    """The guide to a way through `stops`, on about so many `nodes` over the ground within `room` metres of them.

    It stays infinite where passing by would cost over `detour` times as much as the cheapest way.
    """
    cell, extent = terrain.cell, terrain.extent
    low, high = np.maximum(stops.min(0) - room, 0.0), np.minimum(stops.max(0) + room, extent)
    spacing = max(min(FINEST, extent.min() / 8), cell / 4, math.sqrt((high - low).prod() / nodes))
    if spacing > 0.7 * cell:
        spacing = cell * max(1, round(spacing / cell))
    low = np.floor(low / spacing) * spacing
    x, z = (low[axis] + spacing * np.arange(-2, int((high - low)[axis] / spacing) + 4) for axis in (0, 1))
    z = z[:, None]
    on_map = np.clip(x, 0, extent[0]), np.clip(z, 0, extent[1])
    rows, cols = window_around(terrain, (x[0], z[0, 0]), (x[-1], z[-1, 0]))
    thinning = math.ceil(math.sqrt((rows.stop - rows.start) * (cols.stop - cols.start) / MOST_HELD))
    rivers, banned = (held(terrain, mask, rows, cols) for mask in ("river", "keep_out"))
    ground = ground_at(terrain, *on_map)
    nearby = np.zeros((*ground.shape, 2), dtype=np.int32)
    barred = ~dry_at(terrain, *on_map) | (x != on_map[0]) | (z != on_map[1])
    _mark(obstacles, x[0], z[0, 0], spacing, nearby, barred)

    deck, rules = search.pieces.deck, search.pieces.rules
    half = deck.width / 2 + rules.margin
    land = Land(
        height=held(terrain, "height", rows, cols, thinning),
        rivers=mask_of(rivers),
        banned=mask_of(banned),
        obstacles=obstacles,
        nearby=nearby,
        cell=cell * thinning,
        thinning=thinning,
        origin_x=cols.start * cell,
        origin_z=rows.start * cell,
        sea=sea_level_of(terrain),
        west=float(x[0]),
        north=float(z[0, 0]),
        spacing=float(spacing),
        probe=min(max(cell, 2.0), 4.0),
        leap=1 if banned is not None else 2 if cell < 24 else 3,
        half=half,
        apart=deck.width + 0.5,
        lift=float(search.lift),
        river=float(rules.river),
        grade=min(float(search.grade), RAMP_SHARE * rules.ramp_limit),
        ceiling=search.max_height * CEILING,
        radius=float(max(search.radius, search.least_radius)),
        tightest=float(search.least_radius),
        climb_price=math.copysign(search.climb_price, -np.diff(ground_at(terrain, *stops[[0, -1]].T))[0]),
        pier_price=float(search.pier_price),
        curve_price=float(search.curve_price),
    )

    # A deck across a slope stands on piers, and past the steepest slope that takes a hairpin it has few choices.
    slope = np.fmax(np.sqrt(sum(rise**2 for rise in np.gradient(ground, spacing))), 0.0)
    turnable = search.max_height / (half + search.hairpin.across)
    price = 1 + search.pier_price * half * slope + 3 * np.maximum(0, slope / turnable - 0.7)
    to_pay = np.full((len(stops) - 1, *ground.shape), np.inf, dtype=np.float32)
    choices = np.where((slope > search.grade) & ~land.near, len(NEIGHBOURS), 16)
    rest = 0.0
    for leg in reversed(range(len(to_pay))):
        col, row = ((stops[leg + 1] - (land.west, land.north)) / spacing).astype(int)
        round_stop = np.s_[row : row + 2, col : col + 2]
        away = np.hypot(x[col : col + 2] - stops[leg + 1, 0], z[row : row + 2] - stops[leg + 1, 1])
        climb = np.nan_to_num(np.abs(ground[round_stop] - ground_at(terrain, *stops[leg + 1])))
        to_pay[leg][round_stop] = rest + np.maximum(away, climb / search.grade)
        open_ground = ~barred
        open_ground[round_stop] = True
        col, row = ((stops[leg] - (land.west, land.north)) / spacing).astype(int)
        to_source = np.sqrt((x - stops[leg, 0]) ** 2 + (z - stops[leg, 1]) ** 2) - rest
        terms = {"spacing": spacing, "grade": land.grade, "climb_price": land.climb_price, "detour": detour}
        spread(ground, price, open_ground, choices, to_source, to_pay[leg], **terms)
        rest = float(to_pay[leg, row : row + 2, col : col + 2].min()) + 2 * spacing
    return Guide(land, to_pay, slope)


@kernel(error_model="numpy", allocates=False)
def _mark(
    obstacles: np.ndarray, west: float, north: float, spacing: float, nearby: np.ndarray, barred: np.ndarray
) -> None:
    for i in range(2, len(obstacles)):
        reach = (obstacles[i, 4] + obstacles[i, 5] + obstacles[i, 6]) / spacing + 2 + 12.0 / spacing
        u, v = (obstacles[i, 0] - west) / spacing, (obstacles[i, 1] - north) / spacing
        for row in range(max(0, int(v - reach)), min(nearby.shape[0], int(v + reach) + 1)):
            for col in range(max(0, int(u - reach)), min(nearby.shape[1], int(u + reach) + 1)):
                x, z = west + col * spacing, north + row * spacing
                if inside(obstacles, i, x, z, spacing + 12.0):
                    nearby[row, col, 0], nearby[row, col, 1] = nearby[row, col, 0] or i, i + 1
                    barred[row, col] |= inside(obstacles, i, x, z, 0.0)
