"""A leg that minds only what it meets.

It is first laid as if it were alone. Whatever it then runs into is added to what it minds, and it is laid again. So
its line depends on nothing that it never met, and an edit elsewhere leaves it as it was.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from pipeline.stages.geometry.areas import Area
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.place import Footing
from pipeline.stages.roads.alignment.find import NoStretch
from pipeline.stages.roads.alignment.limits import VERGES, serves
from pipeline.stages.roads.network.legs import Job, Met, Stop, lay_leg
from pipeline.stages.roads.network.meeting import could_share, meets
from pipeline.stages.roads.network.ports import BESIDE
from pipeline.stages.roads.network.ways import Laid, Via, Way, point_ids

ON_THE_ROAD = 0.95  # m; a via point so near a road that will serve is passed on that road

type Posts = tuple[tuple[float, float], ...]


@dataclass(frozen=True, eq=False)
class Surroundings:
    """All that a link might meet. `areas` are the keep-out areas, in the order given."""

    places: Mapping[str, Footing]
    earlier: Mapping[str, Laid]
    areas: Sequence[Area]
    later: Sequence[str] = ()  # of `earlier`, those that are there only by their pins: minded if met, but not sought

    @property
    def before(self) -> dict[str, Laid]:
        return {name: laid for name, laid in self.earlier.items() if name not in self.later}


def passes(points: np.ndarray, at: Sequence[float] | np.ndarray) -> float:
    """How near a line of (x, y, z) comes to an (x, z)."""
    return float(shapely.distance(shapely.linestrings(points[:, ::2]), shapely.Point(at)))


class Minding:
    """`own` holds the link's earlier legs, and `posts` the ground that its later ones need."""

    def __init__(
        self, job: Job, start: Stop, end: Stop, around: Surroundings, own: tuple[Way, ...], posts: list[Posts]
    ) -> None:
        self._job, self._stops, self._around, self._own, self._posts = job, (start, end), around, own, posts
        at_stops = np.r_[point_ids(start.points), point_ids(end.points)]
        middles = {name: np.array(around.places[name].at) for name in job.link.ends if name in around.places}
        self._ends = {name: at for name, at in middles.items() if point_ids(at) in at_stops}
        self._links: set[str] = set()
        self._places, self._minds_own = set(self._ends), False
        self._areas: list[Area] = []
        self._kept: list[tuple[float, float]] = []
        self._meet(
            name
            for name, laid in around.earlier.items()
            if any(np.isin(point_ids(way.points[1:-1]), at_stops).any() for way in laid.ways)
        )
        self._meet(
            name
            for name, at, way in self._from_ends()
            if name not in around.later and could_share(job, at, self._far_from(at), way)
        )

    def lay(self) -> tuple[list[Way], np.ndarray]:
        """The new ways, and the points of the whole route."""
        while True:
            try:
                made, route = lay_leg(self._job, *self._stops, self._met())
            except NoStretch as failure:
                # A road that already leaves one of its places may get out where this one cannot.
                if failure.hopeless or not self._meet(name for name, _, _ in self._from_ends()):
                    raise
                continue
            if not made:
                return made, route
            lines = shapely.multilinestrings([shapely.linestrings(way.points[:, ::2]) for way in made])
            if not (self._ran_into_any(made, lines) or self._entered_an_area(lines)):
                return made, route

    def unusable(self) -> list[str]:
        """The links that it has met and may not run on."""
        return sorted({way.link for way in self._met().ways if not self._job.can_use(way)} - {self._job.link.id})

    def _met(self) -> Met:
        ways = [way for name in sorted(self._links) for way in self._around.earlier[name].ways]
        places = tuple(self._around.places[name] for name in sorted(self._places))
        return Met((*ways, *self._own * self._minds_own), places, tuple(self._areas), tuple(self._kept))

    def _meet(self, links: Iterable[str]) -> bool:
        """Mind these links, all that they run on, and their places. False if it already did."""
        before, waiting = len(self._links), list(links)
        while waiting:
            if (name := waiting.pop()) not in self._links and (laid := self._around.earlier.get(name)):
                self._links.add(name)
                self._places |= self._around.places.keys() & laid.places
                waiting += laid.uses
        return len(self._links) > before

    def _from_ends(self) -> list[tuple[str, np.ndarray, Way]]:
        """The usable ways of the links that lead to a place at either end: each with its link, and that place."""
        return [
            (name, at, way)
            for name, laid in self._around.earlier.items()
            for place, at in self._ends.items()
            for way in laid.ways
            if place in laid.places and self._job.can_use(way)
        ]

    def _far_from(self, at: np.ndarray) -> np.ndarray:
        far = max((stop.near for stop in self._stops), key=lambda near: math.dist(near, at[::2]))
        return np.insert(far, 1, ground_at(self._job.terrain, *far))

    def _ran_into_any(self, made: list[Way], lines: shapely.Geometry) -> bool:
        job, around, width = self._job, self._around, self._job.kind.width
        shapely.prepare(lines)
        touched = {
            name
            for name in around.places.keys() - self._places
            if lines.dwithin(shapely.polygons(around.places[name].outline), width / 2 + BESIDE)
        }
        crossed = not self._minds_own and any(meets(job, made, way) for way in self._own)
        wanted = [group for group in self._posts if lines.dwithin(shapely.multipoints(group), width + VERGES)]
        wanted += [(via.at,) for via in job.link.reserved if self._in_the_way(made, via)]
        blocked = [post for group in wanted for post in group if post not in self._kept]
        self._places |= touched
        self._minds_own |= crossed
        self._kept += blocked
        unmet = around.earlier.keys() - self._links
        met = self._meet(name for name in unmet if any(meets(job, made, way) for way in around.earlier[name].ways))
        return bool(met or touched or crossed or blocked)

    def _entered_an_area(self, lines: shapely.Geometry) -> bool:
        """Areas come last and one at a time, so that a new one changes only a road that ran through it in the end."""
        for area in self._around.areas:
            if area not in self._areas and lines.dwithin(area.shape, self._job.kind.width / 2):
                self._areas.append(area)
                return True
        return False

    def _in_the_way(self, made: list[Way], via: Via) -> bool:
        """Whether these ways pass too near another road's via point, without being of use to that road."""
        job, theirs = self._job, self._job.classes[via.road_class]
        if any(math.dist(via.at, own) < 2 * theirs.width + VERGES for own in job.link.via):
            return False
        away = min(passes(way.points, via.at) for way in made)
        of_use = away <= ON_THE_ROAD and serves(job.kind, theirs)
        return away < (job.kind.width + theirs.width) / 2 + VERGES + 1 and not of_use
