"""The rules of one road in the ground, measured on its exported line and the finished ground."""

from dataclasses import dataclass

import numpy as np
import shapely

from pipeline.stages.geometry.base_ground import base_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import marked_at, water_level_at
from pipeline.stages.model.finding import Finding, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.road import RoadClass
from pipeline.stages.model.scene import Path

STEP = 1.0  # m between the samples along a road
ACROSS = 0.5  # m between those across it
THROUGH = 0.05  # m that the ground may stand over a road
PERCHED = 0.3  # m over the ground, past which a road counts as off it
STRAIGHT = 1e4  # m of radius


def _rule(name: str, says: str, key: str, kind: str, unit: str = "m") -> Rule:
    return Rule(
        name, says, f"Move its ends, give it via points or another seed, or change road_classes.{kind}.{key}.", unit
    )


GROUND_THROUGH = Rule("ground through", "the ground stands {} over the road", "Lower ground.cell, or move the road.")
OVER_GROUND = Rule("over ground", "{} of the road lies over a void or off the map", "Move its ends or via points.")
UNDER_WATER = Rule("under water", "the water stands {} over the road", "Move its ends or via points.")
KEPT_OUT = Rule("keep out", "{} of the road lies on ground to keep out of", "Change route.keep_out, or move the road.")


@dataclass(frozen=True, eq=False)
class Survey:
    """A road at even steps. `moved` is its height over the undug ground, and `perched` where it has left the ground."""

    at: np.ndarray
    step: float
    bridged: np.ndarray
    walled: np.ndarray
    moved: np.ndarray
    perched: np.ndarray
    findings: list[Finding]


def survey_road(
    road: Path, kind: RoadClass, terrain: Heightfield, ground: Heightfield, keep_out: shapely.Geometry
) -> Survey:
    name, line = road.metadata["class"], Polyline(np.asarray(road.points))
    stations = line.even_stations(STEP)
    at, step = line.at(stations), line.length / len(stations)
    bridged, walled = (_within(road, line, stations, span) for span in ("bridge", "wall"))

    tangents = np.stack([np.interp(stations, line.stations, axis) for axis in line.tangents.T], axis=1)
    aside = tangents[:, ::-1] * [1, -1] / np.hypot(*tangents.T)[:, None]
    offsets = np.linspace(-road.width / 2, road.width / 2, int(np.ceil(road.width / ACROSS)) + 1)
    x, z = np.moveaxis(at[:, None, ::2] + aside[:, None] * offsets[:, None], -1, 0)
    over = ground_at(ground, x, z) - at[:, 1:2]
    moved = at[:, 1] - base_at(terrain, at[:, 0], at[:, 2])
    flooded = np.maximum(water_level_at(ground, at[:, 0], at[:, 2]) - at[:, 1], -1.0)
    has_water = ground.sea_level is not None or ground.lakes or ground.rivers
    barred = shapely.intersects_xy(keep_out, x, z).any(axis=1)
    barred |= marked_at(terrain, "keep_out", at[:, 0], at[:, 2])

    def length_of(wrong: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.array([wrong.sum() * step]), at[wrong.argmax()][None]

    findings = [
        *_rule("grade", "the road's grade is {}", "max_grade", name, "").at_most(
            kind.max_grade, np.abs(line.grades), line.points[1:]
        ),
        *_rule("radius", "the road bends at a radius of {}", "radius", name).at_least(
            kind.radius, radii(line.plan), line.points[1:-1]
        ),
        *_rule("cut", "the road is cut {} deep", "max_cut", name).at_most(kind.max_cut, np.nan_to_num(-moved), at),
        *_rule("fill", "the road is filled {} high", "max_fill", name).at_most(
            kind.max_fill, np.nan_to_num(moved[~bridged]), at[~bridged]
        ),
        *GROUND_THROUGH.at_most(THROUGH, np.nan_to_num(over, nan=-1.0).max(axis=1), at),
        *OVER_GROUND.at_most(0.0, *length_of(np.isnan(over).any(axis=1))),
        *(UNDER_WATER.at_most(0.0, flooded, at) if has_water else ()),
        *(KEPT_OUT.at_most(0.0, *length_of(barred)) if barred.any() or not keep_out.is_empty else ()),
    ]
    perched = (over.min(axis=1) < -PERCHED) & ~bridged & ~walled
    return Survey(at, step, bridged, walled, moved, perched, findings)


def radii(plan: np.ndarray) -> np.ndarray:
    """The radius of the circle through each three successive points."""
    a, b, c = plan[1:-1] - plan[:-2], plan[2:] - plan[1:-1], plan[2:] - plan[:-2]
    sides = np.hypot(*a.T) * np.hypot(*b.T) * np.hypot(*c.T)
    twice_area = np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0])
    doubles_back = (a * b).sum(axis=1) < 0
    return np.where(doubles_back, np.hypot(*c.T) / 2, sides / np.maximum(2 * twice_area, sides / STRAIGHT))


def _within(road: Path, line: Polyline, stations: np.ndarray, kind: str) -> np.ndarray:
    inside = np.zeros(len(stations), dtype=bool)
    for span in road.metadata.get("spans", ()):
        if span["kind"] == kind:
            inside |= (stations >= line.stations[span["first"]]) & (stations <= line.stations[span["last"]])
    return inside
