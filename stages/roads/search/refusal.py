"""Why there is no way, in words and in a picture."""

from dataclasses import dataclass, field

import numpy as np

from pipeline import BuildError, InputError
from pipeline.stages.deck.shape import left_of
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at, dry_strips, landmasses_at, nearest_sample
from pipeline.stages.roads.search.ends import End, kept_out
from pipeline.stages.roads.search.explore import Explored
from pipeline.stages.roads.search.problem import Problem
from pipeline.stages.roads.search.steps import X, Z
from pipeline.stages.roads.way.heights import NoDeck
from pipeline.stages.roads.way.request import Pose

PICTURE = "no_way.png"
REACHED, BARRED = (240, 170, 30), (70, 70, 80)


@dataclass
class Refusal:
    """Gathers what the failed attempts found."""

    problem: Problem
    explored: list[Explored] = field(default_factory=list)
    no_deck: NoDeck | None = None

    def check_stops(self) -> None:
        problem = self.problem
        poses = [problem.start, *[None] * (len(problem.stops) - 2), problem.goal]
        for index, (stop, pose) in enumerate(zip(problem.stops, poses, strict=True)):
            if not dry_at(problem.terrain, *stop):
                fault = "is not on dry ground: it is off the map, or in a void, water or the keep-out mask"
            elif (pose is None or pose.heading is None) and kept_out(problem.obstacles, stop):
                fault = "is in or right beside a keep-out area, the yard, the town or another deck"
            elif (aloft := _height_over_ground(problem, pose)) > problem.search.max_height:
                fault = f"is on such steep ground that the deck would stand {aloft:.1f} m high, over route.max_height"
            else:
                continue
            remedy = "Move it" if pose else "Change route.waypoints or route.keep_out"
            raise self._error(f"No way: {self._name(index)} {fault}. {remedy}.", BuildError if pose else InputError)

    def check_ends(self, ends: tuple[End, End]) -> None:
        for index, end in zip((0, -1), ends, strict=True):
            if not len(end.seeds):
                raise self._error(
                    f"No way: no deck can leave {self._name(index)}: the ground there is barred, or too steep for "
                    f"route.max_height={self.problem.search.max_height:g}. Move it, raise route.max_height, "
                    f"or narrow deck.width={self.problem.search.pieces.deck.width:g}."
                )
            if end.lead and kept_out(self.problem.obstacles, end.goal[[X, Z]]):
                raise self._error(
                    f"No way: the run out of {self._name(index)} ends in a keep-out area or on another deck. "
                    "Move it, or change route.keep_out."
                )

    def note(self, explored: Explored) -> None:
        """Keep a failed attempt. The first is the time to see whether the stops share a landmass at all."""
        self.explored.append(explored)
        if len(self.explored) > 1:
            return
        terrain = self.problem.terrain
        labels = landmasses_at(dry_strips(terrain), *nearest_sample(terrain, *self.problem.stops.T))
        known = np.flatnonzero(labels)
        parted = known[labels[known] != labels[known[:1]]]
        if len(parted):
            raise self._error(
                f"No way: water, a void or the keep-out mask parts {self._name(known[0])} from "
                f"{self._name(parted[0])}. Move one of them, or check terrain.sea_level."
            )

    def no_way(self, remedy: str | None) -> BuildError:
        """`remedy` is an override under which a search did arrive."""
        search = self.problem.search
        width = search.pieces.deck.width
        limits = f"deck.width={width:g}, grade={search.grade:g} and route.max_height={search.max_height:g}"
        message = f"No way found from {self._name(0)} to {self._name(-1)} at {limits}."
        if self.no_deck:
            message += f" The search found a line, but no deck fits it. {self.no_deck}"
        else:
            x, z = self.explored[0].steps[-1, [X, Z]]
            message += f" The search got as far as x={x:.0f}, z={z:.0f}."
        if remedy:
            return self._error(f"{message} It gets through with {remedy}.")
        if len(self.problem.stops) > 2:
            message += " The way cannot cross itself, so the order of the waypoints matters."
        areas = "Shrink route.keep_out, raise" if search.keep_out else "Raise"
        return self._error(
            f"{message} {areas} route.max_height, lead it with route.waypoints, let it try longer with "
            "route.effort, or move an end."
        )

    def _key(self, index: int) -> str:
        stops = self.problem.stops
        return [self.problem.start.key, *(f"waypoint {i}" for i in range(1, len(stops) - 1)), self.problem.goal.key][
            index
        ]

    def _name(self, index: int) -> str:
        x, z = self.problem.stops[index]
        return f"{self._key(index)} [{x:.0f},{z:.0f}]"

    def _error(self, message: str, kind: type[BuildError] = BuildError) -> BuildError:
        return kind(message, files={PICTURE: self._picture()})

    def _picture(self) -> bytes:
        from pipeline.stages.pictures.canvas import ACCENT, INK, WHITE, terrain_canvas
        from pipeline.stages.pictures.frame import around, whole

        terrain, stops = self.problem.terrain, self.problem.stops
        tried = np.vstack([stops, *(explored.tried for explored in self.explored)])
        ground = whole(terrain)
        frame = around(np.clip([tried.min(0), tried.max(0)], ground[:2], ground[2:]), ground)
        canvas = terrain_canvas(terrain, frame, "No way. Amber: reached. Red: best tries. Grey: kept out.")
        square = max(max(frame.size) / 300, max(ground.size) / 4000, 6.0)
        reached = np.zeros((np.array(ground.size)[::-1] / square).astype(int) + 2, dtype=bool)
        col, row = np.clip(np.rint(tried[len(stops) :] / square).astype(int), 0, np.array(reached.shape[::-1]) - 1).T
        reached[row, col] = True
        canvas.tint(reached, square, REACHED, 0.55)
        canvas.polygons([_outline(obstacle) for obstacle in self.problem.obstacles[2:]], BARRED)
        canvas.lines([explored.steps[:, [X, Z]] for explored in self.explored[:2]], ACCENT, 2, casing=WHITE)
        for index, stop in enumerate(stops):
            canvas.dot(stop, 5, INK)
            canvas.label(stop, self._key(index))
        return canvas.png()


def _height_over_ground(problem: Problem, pose: Pose | None) -> float:
    return 0.0 if pose is None or pose.height is None else pose.height - float(ground_at(problem.terrain, *pose.at))


def _outline(obstacle: np.ndarray) -> np.ndarray:
    angle = (np.arange(32) + 0.5) * np.pi / 16
    rim = np.c_[np.cos(angle), np.sin(angle)]
    along, across = (np.sign(rim) * obstacle[4:6] + rim * obstacle[6]).T
    return np.asarray(obstacle[:2] + np.outer(along, obstacle[2:4]) + np.outer(across, left_of(obstacle[2:4])))
