"""The rules of how roads meet and pass each other."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from pipeline.stages.checks.roads import Survey
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.finding import Finding, Rule
from pipeline.stages.model.scene import Part, Path

MOVE = "Move a place, or give one of the roads via points or another seed."
JOINED = Rule("joined", "the road ends {} from its node", MOVE)
CONNECTED = Rule("connected", "no road leads here from {} of the other places", "Name a road to it under roads.", "")
FORK = Rule("fork", "two roads part at {}", MOVE, "degrees")
LEVEL = Rule("level junction", "a road meets the others at a grade of {}", MOVE, "")
CROSSING = Rule("crossing", "the road overlaps another by {}, with no junction or bridge", MOVE)
BESIDE = Rule("side by side", "the road runs beside another for {}", MOVE)
TRESPASS = Rule("other places", "{} of the road lies in a place that it does not serve", MOVE)

NODE_GAP = 0.01  # m
SHARPEST_FORK = 40.0  # degrees
FORK_REACH = 5.0  # m from a node over which a road's heading is taken
JUNCTION_GRADE = 0.08  # within half its width of a junction
UNDERPASS = 3.0  # m between the surfaces of a bridge and of a road under it
BESIDE_GAP = 3.0  # m between edges, within which two roads are side by side
BESIDE_FOR = 40.0  # m


def _on(name: str, findings: list[Finding]) -> list[Finding]:
    return [replace(finding, on=name) for finding in findings]


def check_nodes(roads: Sequence[Path], nodes: Mapping[str, np.ndarray]) -> list[Finding]:
    leaving = defaultdict(list)
    for road in roads:
        leaving[road.metadata["from"]].append((road, Polyline(np.asarray(road.points))))
        leaving[road.metadata["to"]].append((road, Polyline(np.asarray(road.points)[::-1])))
    findings = []
    for node, arms in leaving.items():
        ends = np.array([line.points[0] for _, line in arms])
        gaps = np.linalg.norm(ends - nodes[node], axis=1) if node in nodes else np.full(len(ends), np.inf)
        found = JOINED.at_most(NODE_GAP, gaps, ends)
        lines = [(road, line) for road, line in arms if road.metadata["class"] != "deck"]
        headings = [(line.at(FORK_REACH) - line.points[0])[::2] for _, line in lines]
        cosines = [a @ b / (np.hypot(*a) * np.hypot(*b)) for a, b in itertools.combinations(headings, 2)]
        found += FORK.at_least(SHARPEST_FORK, np.degrees(np.arccos(np.clip(cosines, -1, 1))), ends[[0] * len(cosines)])
        if len(lines) > 2:
            grades = [abs(line.at(road.width / 2)[1] - line.points[0, 1]) / (road.width / 2) for road, line in lines]
            found += LEVEL.at_most(JUNCTION_GRADE, np.array(grades), ends)
        findings += _on(node, found)
    return findings


def check_connected(roads: Sequence[Path], places: Mapping[str, np.ndarray]) -> list[Finding]:
    ends = [road.metadata[end] for road in roads for end in ("from", "to")]
    number = {name: index for index, name in enumerate(dict.fromkeys([*places, *ends]))}
    first, second = np.array([number[end] for end in ends], dtype=np.int64).reshape(-1, 2).T
    _, group = csgraph.connected_components(coo_array((np.ones(len(first)), (first, second)), (len(number),) * 2))
    apart = len(places) - np.bincount(group[: len(places)])[group[: len(places)]]
    found = CONNECTED.at_most(0, apart, np.array(list(places.values())))
    return _on(f"places.{list(places)[apart.argmax()]}", found) if found else []


def check_spacing(roads: Sequence[Path], surveys: Sequence[Survey]) -> list[Finding]:
    """Two samples may lie close only where the network leads from one to the other in a few steps."""
    owner = np.repeat(np.arange(len(roads)), [len(survey.at) for survey in surveys])
    at, bridged = (np.concatenate([getattr(survey, name) for survey in surveys]) for name in ("at", "bridged"))
    half = np.array([road.width / 2 for road in roads])[owner]
    one, other = KDTree(at[:, ::2]).query_pairs(2 * half.max() + BESIDE_GAP, output_type="ndarray").T
    reach = half[one] + half[other]
    gap = np.hypot(*(at[one] - at[other])[:, ::2].T) - reach
    upper = np.where(at[one, 1] > at[other, 1], one, other)
    flies_over = bridged[upper] & (np.abs(at[one, 1] - at[other, 1]) >= UNDERPASS)
    # Arms that part at the sharpest fork are this many times as far apart by road as they are across.
    round_fork = 1 / np.sin(np.radians(SHARPEST_FORK) / 2)
    apart = (_by_road(roads, surveys, owner, one, other) > round_fork * (reach + np.maximum(gap, 0))) & ~flies_over

    overlap, beside = np.full(len(at), -BESIDE_GAP), np.zeros(len(at), dtype=bool)
    country = np.array([road.metadata.get("place") is None for road in roads])[owner]
    close = apart & (gap < BESIDE_GAP) & (owner[one] != owner[other]) & (country[one] | country[other])
    for side in (one, other):
        np.maximum.at(overlap, side[apart], -gap[apart])
        beside[side[close]] = True
    findings = []
    for index, (road, survey) in enumerate(zip(roads, surveys, strict=True)):
        own = owner == index
        count = np.cumsum(beside[own])
        run = (count - np.maximum.accumulate(np.where(beside[own], 0, count))) * survey.step
        findings += _on(
            road.name, CROSSING.at_most(0, overlap[own], at[own]) + BESIDE.at_most(BESIDE_FOR, run, at[own])
        )
    return findings


def _by_road(
    roads: Sequence[Path], surveys: Sequence[Survey], owner: np.ndarray, one: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """The distance along the network between each pair of samples."""
    _, ends = np.unique([road.metadata[end] for road in roads for end in ("from", "to")], return_inverse=True)
    ends = ends.reshape(-1, 2)
    lengths = np.array([survey.step * len(survey.at) for survey in surveys])
    direct = np.full((ends.max() + 1,) * 2, np.inf)
    np.minimum.at(direct, tuple(ends.T), lengths)
    between = csgraph.dijkstra(direct, directed=False, limit=200.0)
    along = np.concatenate(
        [np.linspace(0, length, len(each.at)) for length, each in zip(lengths, surveys, strict=True)]
    )
    to_ends = np.stack([along, lengths[owner] - along], axis=1)
    distance = np.where(owner[one] == owner[other], np.abs(along[one] - along[other]), np.inf)
    for a, b in itertools.product((0, 1), repeat=2):
        through = to_ends[one, a] + between[ends[owner[one], a], ends[owner[other], b]] + to_ends[other, b]
        distance = np.minimum(distance, through)
    return distance


def check_places(roads: Sequence[Path], surveys: Sequence[Survey], places: Sequence[Part]) -> list[Finding]:
    """A road may enter only a place in which it ends."""
    outlines = shapely.STRtree([shapely.Polygon(place.outline) for place in places if place.outline is not None])
    findings = []
    for road, survey in zip(roads, surveys, strict=True):
        points = shapely.points(survey.at[:, ::2])
        sample, place = outlines.query(points, predicate="within")
        served = outlines.query(points[[0, -1]], predicate="dwithin", distance=road.width)[1]
        inside = sample[~np.isin(place, served)]
        where = survey.at[inside[:1] if len(inside) else [0]]
        findings += _on(road.name, TRESPASS.at_most(0, np.array([len(inside) * survey.step]), where))
    return findings
