"""One stretch of road in the ground, from any of some ports to any of some others."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pipeline.stages.roads.alignment import explore, steps
from pipeline.stages.roads.alignment.finish import finish
from pipeline.stages.roads.alignment.profile import NoProfile, Profile
from pipeline.stages.roads.alignment.request import Ports, Request
from pipeline.stages.roads.alignment.smooth import along_arcs
from pipeline.stages.roads.alignment.survey import Scope, Survey, least_length
from pipeline.stages.roads.alignment.wet import nodes_near
from pipeline.stages.roads.search.spread import FORD_PRICE


@dataclass(frozen=True)
class Attempt:
    scope: Scope
    backward: bool
    steps: int
    greed: float  # the weight on the guide
    boredom: float  # m of cost for each pose already tried nearby
    stride: float = 1.0


NEAR, WIDE = Scope(room=0.4, nodes=14_000), Scope(room=1.2, nodes=90_000, blur=0.3, grade=0.96, earth=0.88)
# Most roads fall to the first attempt. A hard end is best left first, so the attempts take turns from either end.
ATTEMPTS = (
    Attempt(NEAR, False, 25_000, 1.4, 0.7),
    Attempt(NEAR, True, 25_000, 1.7, 0.7),
    Attempt(WIDE, False, 120_000, 2.0, 1.5, 0.7),
    Attempt(WIDE, True, 120_000, 2.0, 1.5, 0.7),
    Attempt(replace(WIDE, grade=0.9), False, 300_000, 3.5, 4.0, 0.55),
    Attempt(replace(WIDE, grade=0.9), True, 300_000, 3.5, 4.0, 0.55),
)
STEPS_A_METRE = 20  # more for each attempt, by the guide's cost of the road
MOST_STEPS = 4_000_000
QUICK, PATIENT = 2, 4  # attempts for a road that could go another way, and for a better line than one in hand
AS_EXPECTED, MOST_FOUND = 1.35, 3  # a line that costs more than this times the guide's guess is sought again, so often


@dataclass(frozen=True, eq=False)
class Stretch:
    """`source` and `target` index the ports that it joins. `cost` counts theirs too, as does the guide's guess."""

    profile: Profile
    source: int
    target: int
    cost: float
    expected: float


class NoStretch(Exception):
    """`end` is 0 or 1 if no road can leave any of that end's ports. Otherwise the search was stopped `at` (x, z)."""

    def __init__(self, at: np.ndarray, end: int | None = None, cut_off: bool = False, hopeless: bool = False) -> None:
        super().__init__()
        self.at, self.end, self.cut_off, self.hopeless = at, end, cut_off, hopeless


def find_stretch(request: Request, sources: Ports, targets: Ports, worth: float = math.inf) -> Stretch | None:
    """The cheapest that is found, or None if none looks as if it could cost less than `worth`."""
    surveys: dict[Scope, Survey] = {}
    failure, found = NoStretch(request.stops[0], 0), list[Stretch]()
    for number, attempt in enumerate(ATTEMPTS):
        if (number >= QUICK and math.isfinite(worth)) or (number >= PATIENT and found):
            break
        if attempt.scope not in surveys:
            surveys[attempt.scope] = survey_of(request, attempt.scope)
        try:
            stretch = _attempt(request, surveys[attempt.scope], attempt, (sources, targets), worth)
        except NoStretch as error:
            failure = error
            if error.hopeless or (attempt.scope != NEAR and (error.end is not None or error.cut_off)):
                break
            continue
        if stretch is None:
            break
        found.append(stretch)
        if stretch.cost < AS_EXPECTED * stretch.expected + 60.0 or len(found) == MOST_FOUND:
            break
    if not found and math.isinf(worth):
        raise failure
    return min(found, key=lambda stretch: stretch.cost, default=None)


def survey_of(request: Request, scope: Scope = NEAR) -> Survey:
    length = least_length(request.terrain, request.stops, request.kind)
    return Survey(request, replace(scope, nodes=int(scope.nodes * np.clip(length / 1200, 0.6, 12))))


def _attempt(
    request: Request, survey: Survey, attempt: Attempt, ends: tuple[Ports, Ports], worth: float
) -> Stretch | None:
    order = -1 if attempt.backward else 1
    land = survey.land._replace(climb_price=order * survey.land.climb_price)
    exits = [survey.exits(ports) for ports in ends]
    for end in (0, 1):
        if not len(exits[end].chosen):
            raise NoStretch(request.stops[end], end)
    (sources, targets), (leaving, arriving) = exits[::order], ends[::order]
    to_pay = survey.to_pay(targets, attempt.backward)
    estimate = float(survey.costs_from(leaving, to_pay).min())
    if estimate >= worth and math.isfinite(worth):
        return None
    cut_off = estimate >= FORD_PRICE
    if cut_off and attempt.scope == NEAR:
        raise NoStretch(request.stops[0], cut_off=True)
    length = least_length(request.terrain, request.stops, request.kind)
    if request.dearest * length < estimate < FORD_PRICE:
        bare = survey.costs_from(leaving, survey.to_pay(targets, bare=True)).min()
        if estimate > request.dearest * bare:
            raise NoStretch(request.stops[1], hopeless=True)

    stride = attempt.stride * max(0.72 * land.radius, min(0.7 * land.spacing, 5 * land.radius, 24.0), 3.5)
    reach = 5 * land.radius + 2 * stride + land.spacing
    by_target = nodes_near(survey.x, survey.z, targets.stubs[:, [steps.X, steps.Z]], reach)
    # The guide may have missed a narrow gap, but that is worth only a short look.
    size = attempt.steps / 3 if cut_off else attempt.steps + STEPS_A_METRE * min(estimate, 4 * length)
    size = int(min(request.search.effort * size, MOST_STEPS)) + len(sources.chosen) + 2 * explore.ROOM
    rows, links = np.empty((size, steps.COLUMNS)), np.empty((size, explore.LINKS), dtype=np.int64)
    # The ports' own costs are weighted as the guide is, or the search would rather start far along an existing road.
    seeds, goals = sources.stubs.copy(), targets.stubs.copy()
    seeds[:, steps.COST] += (attempt.greed - 1) * leaving.cost[sources.chosen]
    goals[:, steps.COST] += (attempt.greed - 1) * arriving.cost[targets.chosen]
    goals[:, steps.OFF] = (
        (arriving.rest[targets.chosen] + leaving.rest.max()) * max(land.grade - land.rest_grade, 0) / 2
    )
    rows[: len(seeds)] = seeds
    hairpin_price = request.search.hairpin_price * land.radius
    last, _ = explore.explore(
        land,
        survey.nodes,
        to_pay,
        by_target,
        goals,
        (stride, attempt.greed, attempt.boredom, hairpin_price, reach),
        rows,
        links,
        len(seeds),
        np.zeros(1 << (4 * size).bit_length(), dtype=bool),
        np.zeros(1 << 16, dtype=np.int32),
        np.empty(size + 1),
        np.empty(size + 1, dtype=np.int64),
    )
    if links[last, explore.GOAL] < 0:
        raise NoStretch(rows[last, [steps.X, steps.Z]], cut_off=cut_off)
    line = [last]
    while links[line[-1], explore.PARENT] >= 0:
        line.append(links[line[-1], explore.PARENT])
    left, reached = int(sources.chosen[line[-1]]), int(targets.chosen[links[last, explore.GOAL]])
    cost = rows[last, steps.COST] - (attempt.greed - 1) * (leaving.cost[left] + arriving.cost[reached])

    # The line runs from port to port, over both stubs.
    arcs = rows[[line[-1], *line[::-1], last]]
    arcs[0, [steps.X, steps.Y, steps.Z]] = leaving.at[left]
    arcs[-1, [steps.TURN, steps.LENGTH, steps.KIND]] = 0.0, arriving.stub[reached], steps.STUB
    points, bridged = along_arcs(arcs, request)
    points[-1] = arriving.at[reached]
    source, target = (left, reached)[::order]
    ports = ends[0][np.array([source])] + ends[1][np.array([target])]
    try:
        profile = finish(request, land, points[::order], bridged[::order], ports)
    except NoProfile as failure:
        raise NoStretch(failure.at) from None
    return Stretch(profile, source, target, float(cost), estimate)
