"""What a character meets on a walk: gaps, lips, walls and low ceilings."""

from dataclasses import dataclass

import numpy as np

from pipeline.stages.deck.shape import Rules, left_of, runs_and_headings
from pipeline.stages.deck.solids import Solids, matches, plan_lengths, uncovered
from pipeline.stages.model.finding import Finding, Rule

REROUTE = "Change grade, route.waypoints, start or town.at."
GAP = Rule("gap", "the floor has a gap of {}", REROUTE)
LIP = Rule("lip", "the floor has a lip of {}", "Lower rules.max_bend or rules.max_ramp, or change town.at.")
RAMP = Rule("ramp", "the floor slopes at {}", "Change town.at, or raise rules.max_ramp.", unit="")
WALL = Rule("wall across", "a box {} high stands in the way", f"{REROUTE} If a plug-in adds it, see plugins.")
HEADROOM = Rule("headroom", "a box hangs only {} over the floor", f"{REROUTE} If a plug-in adds it, see plugins.")

CRACK = 0.01  # m; the widest gap that counts as closed
UNDERFOOT = 0.4  # m; a floor this near the line of the walk is the one walked on
OVERHEAD = 30.0  # m over the floor to which headroom is looked for


@dataclass(frozen=True)
class Paths:
    """Straight stretches of a walk. The floor is tried along `lanes`, and must be clear for `half` to each side."""

    start: np.ndarray
    end: np.ndarray
    half: float | np.ndarray
    lanes: np.ndarray

    @classmethod
    def along(cls, lines: list[np.ndarray], reach: float, half: float | np.ndarray) -> Paths:
        """Lanes run on each line's centre and `reach` to both sides of it, unbroken round its bends."""
        lanes = []
        for points in lines:
            _, heading = runs_and_headings(points[:, ::2])
            before, after = np.r_[heading[:1], heading], np.r_[heading, heading[-1:]]
            mitre = left_of(before + after) / np.maximum(1 + (before * after).sum(axis=1, keepdims=True), 0.1)
            shifted = points + np.insert(mitre, 1, 0.0, axis=1) * np.array([0.0, reach, -reach])[:, None, None]
            lanes.append(np.stack([shifted[:, :-1], shifted[:, 1:]], axis=2).reshape(-1, 2, 3))
        start, end = (np.concatenate([points[part] for points in lines]) for part in (np.s_[:-1], np.s_[1:]))
        return cls(start, end, half, np.concatenate(lanes))


def check_walk(solids: Solids, paths: Paths, rules: Rules) -> list[Finding]:
    return [*_underfoot(solids, paths.lanes, rules), *_overhead(solids, paths, rules)]


def _underfoot(solids: Solids, lanes: np.ndarray, rules: Rules) -> list[Finding]:
    runs = plan_lengths(lanes[:, 1] - lanes[:, 0])
    lanes, runs = lanes[runs > 0], runs[runs > 0]
    pace = (lanes[:, 1] - lanes[:, 0]) / runs[:, None]
    # Each lane overlaps the next, so that a seam right at a joint is crossed.
    start, runs = lanes[:, 0] - pace * CRACK * 0.6, runs + CRACK * 1.2
    tops = solids.trace(start, start + pace * runs[:, None], solids.tag == "floor", UNDERFOOT, UNDERFOOT)
    lane, first, last = uncovered(runs, tops.line, tops.enter, tops.leave)
    holes = start[lane] + pace[lane] * ((first + last) / 2)[:, None]
    findings = GAP.at_most(CRACK, np.r_[0.0, last - first], np.r_[start[:1], holes])

    # The surface can jump only where a top begins or ends.
    lane, seam = np.r_[tops.line, tops.line], np.r_[tops.enter, tops.leave]
    crossed = (seam > 1e-3) & (seam < runs[lane] - 1e-3)
    lane, seam = lane[crossed], seam[crossed]
    which, top = matches(lane, tops.line)
    at, heights = seam[which], np.full((2, len(seam)), -np.inf)
    for side, probe in enumerate((at - CRACK / 2, at + CRACK / 2)):
        probe = np.clip(probe, 0.0, runs[lane[which]])
        on = (tops.enter[top] <= probe) & (probe <= tops.leave[top])
        np.maximum.at(heights[side], which[on], (tops.above[top] + tops.gain[top] * at)[on])
    floored = np.isfinite(heights).all(axis=0)
    places = (start[lane] + pace[lane] * seam[:, None])[floored]
    findings += LIP.at_most(rules.lip, np.abs(heights[0, floored] - heights[1, floored]), places)

    steepness = np.abs(tops.gain + pace[tops.line, 1])
    middles = start[tops.line] + pace[tops.line] * ((tops.enter + tops.leave) / 2)[:, None]
    return findings + RAMP.at_most(rules.ramp_limit, steepness, middles)


def _overhead(solids: Solids, paths: Paths, rules: Rules) -> list[Finding]:
    middle, ahead = (paths.start + paths.end) / 2, (paths.end - paths.start) / 2
    side = np.insert(left_of(ahead[:, ::2]), 1, 0.0, axis=1) * (paths.half / plan_lengths(ahead))[:, None]
    among = np.ones(len(solids.tag), dtype=bool)
    path, box, first, last = solids.sweep(middle, side, ahead, among, 0.0, max(OVERHEAD, rules.clear_height))
    along = ((solids.center[box] - middle[path]) * ahead[path])[:, ::2].sum(axis=1) / plan_lengths(ahead[path]) ** 2
    places = middle[path] + ahead[path] * np.clip(along, -1, 1)[:, None]
    hangs = first > UNDERFOOT
    stands = ~hangs & ((solids.tag[box] != "floor") | (last > UNDERFOOT))
    return [
        *WALL.at_most(rules.lip, np.r_[0.0, last[stands]], np.r_[middle[:1], places[stands]]),
        *HEADROOM.at_least(rules.clear_height, first[hangs], places[hangs]),
    ]
