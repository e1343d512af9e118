"""The rules of rivers, measured on their exported lines and the finished ground."""

from dataclasses import replace

import numpy as np

from pipeline import stage
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.finding import Finding, Findings, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Scene

STEP = 1.0  # m between the samples along a river
LEEWAY = 0.5  # m outside the water within which a road's middle must not lie, off a bridge
RESOLVED = 3.0  # cells across the narrowest channel that a grid is sure to hold
HEADROOM = 0.5  # m from the water up to a bridge's surface

ELSEWHERE = "Move the place or road that is there, or change rivers.count or rivers.courses."
UPHILL = Rule("river uphill", "the water rises by {}", "Change rivers.courses or rivers.samples.")
DAMMED = Rule("river dammed", "the ground stands {} over the middle of the river", f"Lower ground.cell. {ELSEWHERE}")
FORDED = Rule("river bridged", "{} of a road lies in the river with no bridge", ELSEWHERE)
LOW_BRIDGE = Rule("over the river", "a bridge is only {} over the river", ELSEWHERE)


@stage(joins="findings")
def river_findings(watered: Heightfield, ground: Heightfield, scene: Scene) -> Findings:
    # A mask may be drawn finer than the ground's triangles can follow.
    dug = {each.id: 0.0 if each.banks.any() else RESOLVED * ground.cell for each in watered.rivers if each.depths.any()}
    findings = [
        replace(finding, on=river["id"])
        for river in scene.sections.get("rivers", ())
        if river["id"] in dug
        for finding in check_river(
            np.array(river["points"]), np.array(river["widths"]), ground, scene, dug[river["id"]]
        )
    ]
    closest = {each.rule.name: each for each in sorted(findings, key=lambda each: -each.margin)}
    return Findings(tuple(each for each in findings if each.broken or each is closest[each.rule.name]))


def check_river(
    points: np.ndarray, widths: np.ndarray, ground: Heightfield, scene: Scene, narrowest: float = 0.0
) -> list[Finding]:
    """Its bed is measured wherever it is at least `narrowest`."""
    import shapely

    line, middle = Polyline(points), shapely.LineString(points[:, ::2])
    at = line.at(stations := line.even_stations(STEP))
    at = at[np.interp(stations, line.stations, widths) >= narrowest]
    findings = [
        *UPHILL.at_most(0.0, np.diff(points[:, 1]), points[1:]),
        *DAMMED.at_most(0.0, np.nan_to_num(ground_at(ground, at[:, 0], at[:, 2]) - at[:, 1], nan=-1.0), at),
    ]
    shapely.prepare(middle)

    def inside(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Metres from the water's edge inward, and the water's level."""
        inward, level = np.full(len(places), -np.inf), np.zeros(len(places))
        near = shapely.dwithin(middle, shapely.points(places[:, ::2]), widths.max() / 2 + LEEWAY)
        stations = line.station_of(places[near, ::2])
        away = np.hypot(*(places[near] - line.at(stations))[:, ::2].T)
        inward[near], level[near] = np.interp(stations, line.stations, widths) / 2 - away, line.at(stations)[:, 1]
        return inward, level

    for road in (road for road in scene.roads if road.metadata["class"] != "deck"):
        way = Polyline(np.asarray(road.points))
        stations = way.even_stations(STEP)
        inward, level = inside(on := way.at(stations))
        if not (wet := inward > -LEEWAY).any():
            continue
        forded = wet.copy()
        for span in (span for span in road.metadata.get("spans", ()) if span["kind"] == "bridge"):
            forded &= (stations < way.stations[span["first"]]) | (stations > way.stations[span["last"]])
        findings += FORDED.at_most(0.0, np.array([forded.sum() * stations[1]]), on[[(wet * 1 + forded).argmax()]])
        findings += LOW_BRIDGE.at_least(HEADROOM, (on[:, 1] - level)[wet & ~forded], on[wet & ~forded])
    return findings
