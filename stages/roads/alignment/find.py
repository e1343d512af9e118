"""One stretch of road in the ground, from any of some ports to any of some others."""

import functools
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from pipeline.stages.geometry.polyline import Polyline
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
    """See `explore.Tuning`. Here `stride` is a share of the usual one."""

    scope: Scope
    patience: int
    greed: float
    boredom: float
    off_price: float
    stride: float = 1.0
    haste: float = 1.0
    backward: bool = False


NEAR = Scope(room=0.4, nodes=14_000)
WIDE = Scope(room=1.2, nodes=60_000, blur=0.3, grade=0.96, earth=0.88)
CLIFFS = Scope(
    room=1.2, nodes=30_000, blur=0.0, grade=0.9, earth=0.88, sheer=3.0, overpasses=True, viaduct=4.0, thrift=0.3
)
OVER = replace(NEAR, grade=0.9, overpasses=True)


def _from_either_end(attempt: Attempt) -> tuple[Attempt, ...]:
    return attempt, replace(attempt, backward=True)


# The last resort clings to cliffs and turns on viaducts. No one manner gets down them all, so several take turns, and
# each attempt shuns the places that stopped the others.
CLINGING = (
    *_from_either_end(Attempt(CLIFFS, 3000, greed=2.0, boredom=20.0, off_price=3.5, stride=0.7, haste=8.0)),
    *_from_either_end(Attempt(CLIFFS, 3000, greed=4.0, boredom=20.0, off_price=1.3, stride=0.7, haste=3.0)),
    *_from_either_end(Attempt(CLIFFS, 3000, greed=2.0, boredom=5.0, off_price=2.0, stride=0.7, haste=8.0)),
)
# Most roads fall to the first attempt. A hard end is best left first, so the attempts take turns from either end,
# and each may arrive on the line that the one before had begun.
ATTEMPTS = (
    Attempt(NEAR, 1500, greed=1.2, boredom=0.3, off_price=1.0),
    Attempt(NEAR, 2500, greed=1.3, boredom=0.7, off_price=1.6, backward=True),
    *_from_either_end(Attempt(WIDE, 5000, greed=1.6, boredom=1.5, off_price=2.0, stride=0.7, haste=2.0)),
    *CLINGING * 2,
)
OVERPASSING = _from_either_end(Attempt(OVER, 2000, greed=1.5, boredom=0.7, off_price=1.0))
SPARING = _from_either_end(Attempt(NEAR, 3000, greed=1.3, boredom=0.7, off_price=2.5))
LAG = 25.0  # strides
STEPS_A_POSE, STEPS_A_METRE = 30, 40  # room for an attempt, by its patience and by the guide's cost of the road
MOST_STEPS = 4_000_000
QUICK, PATIENT = 2, 4  # attempts for a road that could go another way, and for one that could be of a lower class
DEARER, DETOUR = 2.5, 1.3  # times the price of earth for a road that moves too much, and the length that it may take
AS_EXPECTED = 1.35  # a line that costs more than this times the guide's guess is sought once more


@dataclass(frozen=True, eq=False)
class Begun:
    """The steps of a line from one end's `port` that did not arrive. Their costs leave out the port's."""

    port: int
    steps: np.ndarray
    cut_off: bool


@dataclass(frozen=True, eq=False)
class Stretch:
    """`source` and `target` index the ports that it joins. Its `length` and both costs count theirs too."""

    profile: Profile
    source: int
    target: int
    cost: float
    expected: float  # by the guide
    length: float


class NoStretch(Exception):
    """`end` is 0 or 1 if no road can leave any of that end's ports. Otherwise the search was stopped `at` (x, z)."""

    def __init__(self, at: np.ndarray, end: int | None = None, cut_off: bool = False, hopeless: bool = False) -> None:
        super().__init__()
        self.at, self.end, self.cut_off, self.hopeless = at, end, cut_off, hopeless


def find_stretch(request: Request, sources: Ports, targets: Ports, worth: float = math.inf) -> Stretch | None:
    """The cheapest that is found, or None if none looks as if it could cost less than `worth`."""
    first = _cheapest(request, sources, targets, worth, ATTEMPTS)
    if first is None or first.cost >= worth or first.profile.moved <= request.search.mean_moved:
        return first
    sparing = replace(request.search, earth_price=DEARER * request.search.earth_price)
    with suppress(NoStretch):
        again = _cheapest(replace(request, search=sparing, dearest=math.inf), sources, targets, math.inf, SPARING)
        if again and again.profile.moved < first.profile.moved and again.length < DETOUR * first.length:
            return replace(again, cost=first.cost)
    return first


def _cheapest(
    request: Request, sources: Ports, targets: Ports, worth: float, attempts: tuple[Attempt, ...]
) -> Stretch | None:
    survey = functools.cache(functools.partial(survey_of, request))
    attempts = attempts[: QUICK if math.isfinite(worth) else PATIENT if math.isfinite(request.dearest) else None]
    if request.crosses and _overpass_pays(request, survey, sources, targets):
        attempts = OVERPASSING + attempts
    failure, found, begun = NoStretch(request.stops[0], 0), list[Stretch](), None
    for attempt in attempts:
        if found and not attempt.backward:
            break
        try:
            outcome = _attempt(request, survey(attempt.scope), attempt, (sources, targets), worth, begun)
        except NoStretch as error:
            failure, begun = error, None
        else:
            if outcome is None:
                break
            if isinstance(outcome, Stretch):
                found, begun = [*found, outcome], None
                if outcome.cost < AS_EXPECTED * outcome.expected + 60.0:
                    break
                continue
            failure, begun = NoStretch(outcome.steps[-1, [steps.X, steps.Z]], cut_off=outcome.cut_off), outcome
            if attempt.scope == CLIFFS:
                survey(CLIFFS).shun(failure.at)
        if failure.hopeless or (attempt.scope == CLIFFS and (failure.end is not None or failure.cut_off)):
            break
    if not found and math.isinf(worth):
        raise failure
    return min(found, key=lambda stretch: stretch.cost, default=None)


def _overpass_pays(request: Request, survey: Callable[[Scope], Survey], sources: Ports, targets: Ports) -> bool:
    """Whether another road is so much in the way that the guide would sooner bridge it."""

    def guess(scope: Scope) -> float:
        ground = survey(scope)
        return float(ground.costs_from(sources, ground.to_pay(ground.exits(targets))).min(initial=math.inf))

    level = guess(NEAR)
    return level > math.dist(*request.stops) + request.search.overpass_price and guess(OVER) < level


def survey_of(request: Request, scope: Scope = NEAR) -> Survey:
    length = least_length(request.terrain, request.stops, request.kind)
    return Survey(request, replace(scope, nodes=int(scope.nodes * np.clip(length / 1200, 0.6, 12))))


def _attempt(
    request: Request, survey: Survey, attempt: Attempt, ends: tuple[Ports, Ports], worth: float, begun: Begun | None
) -> Stretch | Begun | None:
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
    length, cut_off = least_length(request.terrain, request.stops, request.kind), False
    if estimate > min(request.dearest * length, FORD_PRICE):
        bare = survey.costs_from(leaving, survey.to_pay(targets, bare=True)).min()
        if (cut_off := bool(bare >= FORD_PRICE)) and attempt.scope == NEAR:
            raise NoStretch(request.stops[0], cut_off=True)
        if not cut_off and estimate > request.dearest * bare:
            raise NoStretch(request.stops[1], hopeless=True)

    stride = attempt.stride * max(0.72 * land.radius, min(0.7 * land.spacing, 5 * land.radius, 24.0), 3.5)
    reach = 5 * land.radius + 2 * stride + land.spacing
    # The ports' own costs are weighted as the guide is, or the search would rather start far along an existing road.
    seeds, goals, goal_ports = sources.stubs.copy(), targets.stubs.copy(), targets.chosen
    seeds[:, steps.COST] += (attempt.greed - 1) * leaving.cost[sources.chosen]
    goals[:, steps.COST] += (attempt.greed - 1) * arriving.cost[targets.chosen]
    goals[:, steps.LOW] = goals[:, steps.HIGH] = goals[:, steps.Y]
    if begun:
        goals, goal_ports = np.r_[goals, begun.steps], np.r_[goal_ports, [begun.port] * len(begun.steps)]
        goals[-len(begun.steps) :, steps.COST] += attempt.greed * arriving.cost[begun.port]
    goals[:, steps.OFF] = (arriving.rest[goal_ports] + leaving.rest.max()) * max(land.grade - land.rest_grade, 0) / 2
    # The guide may have missed a narrow gap, but that is worth only a short look.
    patience = request.search.effort * attempt.patience / (3 if cut_off else 1)
    size = STEPS_A_POSE * patience + request.search.effort * STEPS_A_METRE * min(estimate, 6 * length) * (not cut_off)
    size = int(min(size, MOST_STEPS)) + len(seeds) + len(goals) + 2 * explore.ROOM
    rows, links = np.empty((size, steps.COLUMNS)), np.empty((size, explore.LINKS), dtype=np.int64)
    rows[: len(seeds)] = seeds
    hairpin_price = request.search.hairpin_price * land.radius
    last, _ = explore.explore(
        land,
        survey.nodes,
        to_pay,
        nodes_near(survey.x, survey.z, goals[:, [steps.X, steps.Z]], reach),
        goals,
        len(targets.chosen),
        explore.Tuning(
            stride,
            attempt.greed,
            attempt.boredom,
            attempt.haste,
            LAG * stride,
            patience,
            hairpin_price,
            attempt.off_price,
            reach,
        ),
        rows,
        links,
        len(seeds),
        np.zeros(1 << (2 * size).bit_length(), dtype=bool),
        np.zeros(1 << 16, dtype=np.int32),
        np.empty(size + 1),
        np.empty(size + 1, dtype=np.int64),
    )
    line = [last]
    while links[line[-1], explore.PARENT] >= 0:
        line.append(links[line[-1], explore.PARENT])
    left = int(sources.chosen[line[-1]])
    if links[last, explore.GOAL] < 0:
        begun = Begun(left, rows[line[::-1]], cut_off)
        begun.steps[:, steps.COST] -= attempt.greed * leaving.cost[left]
        return begun
    reached = int(goal_ports[links[last, explore.GOAL]])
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
    return Stretch(profile, source, target, float(cost), estimate, Polyline(points).length + float(ports.cost.sum()))
