"""The two ends of a search, as states that it can start from and arrive at."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.stages.roads.search.moves import HEADINGS
from pipeline.stages.roads.search.problem import Problem
from pipeline.stages.roads.search.steps import (
    ALONG,
    COLUMNS,
    COST,
    DX,
    DZ,
    FLOOR,
    HIGH,
    KIND,
    LEAD,
    LENGTH,
    LOW,
    OWED,
    STRICT,
    Land,
    X,
    Z,
    inside,
    walk,
)
from pipeline.stages.roads.search.tidy import walked
from pipeline.stages.roads.way.request import Pose, Search


@dataclass(frozen=True)
class End:
    """`seeds` are the states that lead away from the end, and `goal` is the state to meet when arriving.

    An end with a heading has a `lead`: the straight from its own `origin` to where the search takes over.
    """

    origin: np.ndarray
    lead: float
    seeds: np.ndarray
    goal: np.ndarray


def kept_out(obstacles: np.ndarray, point: np.ndarray) -> bool:
    reachable = np.hypot(*(obstacles[2:, :2] - point).T) <= obstacles[2:, 4:].sum(axis=1)
    return any(inside(obstacles, int(i), point[0], point[1], 0.0) for i in np.flatnonzero(reachable) + 2)


def end_states(land: Land, problem: Problem) -> tuple[End, End]:
    return _end(land, problem.start, 1.0, problem.search), _end(land, problem.goal, -1.0, problem.search)


def _end(land: Land, pose: Pose, facing: float, search: Search) -> End:
    yaw = np.arange(HEADINGS) * 2 * math.pi / HEADINGS
    free = pose.heading is None
    headings = np.c_[np.sin(yaw), np.cos(yaw)] if free else facing * np.array([pose.heading])
    lead = 0.0
    if not free:
        short = max(2 * search.spacing, land.half + 0.2)
        lead = land.apart + 1.5 if kept_out(land.obstacles, pose.at + headings[0] * short) else short
    rows = np.zeros((4, COLUMNS))
    rows[:, KIND], rows[2:, LENGTH] = LEAD, (lead, land.tightest)
    origin, seeds, step = rows[0], [], search.pieces.rules.edge_limit
    for heading in headings:
        rows[0, [X, Z, DX, DZ, LOW, HIGH, FLOOR]] = *pose.at, *heading, -1e9, 1e9, 1e9
        # A step of no length reads the ground at the end itself.
        if not walk(land, rows, 1, 1, STRICT):
            continue
        floor = rows[1, FLOOR] if pose.level is None else max(rows[1, FLOOR], pose.level - step)
        rows[1, [LOW, HIGH]] = (floor, floor + step) if pose.height is None else (pose.height, pose.height)
        if not free and pose.height is None and not walk(land, rows, 2, 3, STRICT):
            # A bank too close to turn away from, behind a street's end, lifts it; it then gets parapets.
            rows[1, HIGH] = max(rows[1, HIGH], rows[1, FLOOR] + land.ceiling / 2)
        if walk(land, rows, 2, 2, STRICT):
            origin = rows[1].copy()
            seeds.append(rows[2].copy())
    states = np.array(seeds).reshape(-1, COLUMNS)
    states[:, [ALONG, COST, OWED, LENGTH]] = 0.0
    goal = states[0].copy() if seeds else rows[0]
    if free and seeds:
        goal[[DX, DZ, LOW, HIGH]] = 0.0, 0.0, states[:, LOW].min(), states[:, HIGH].max()
    return End(origin, lead, states, goal)


def with_leads(land: Land, rows: np.ndarray, ends: tuple[End, End]) -> np.ndarray:
    """The steps between the ends, with the straight out of each."""
    leads = [np.zeros((1 if end.lead else 0, COLUMNS)) for end in ends]
    for lead, end in zip(leads, ends, strict=True):
        lead[:, KIND], lead[:, LENGTH] = LEAD, end.lead
    return walked(land, np.vstack([ends[0].origin if ends[0].lead else rows[0], leads[0], rows[1:], leads[1]]))
