"""Where the island's features lie in plan. A bearing is in degrees, from north (-z) toward east (+x)."""

import math
from dataclasses import dataclass

import numpy as np

from pipeline.stages.model.landmarks import Landmarks, Plan, Rectangle, TownSite

SIDE = 2048  # m across the map, at 1 m cells
RIM_RADIUS = 88.0  # m from the summit to the outer edge of the rim
LAKE_DEPTH = 26.0  # m from the yard down to the water
YARD_SIZE = (20.0, 14.0)  # m across and deep
RIDGE_RADIUS = 168.0  # m from the middle of the hollow to the crest
CITY_SIDE = 520.0  # m: the default city and a margin for its plinth
SITE_LENGTH = 190.0  # m of even ground along each site's street


def heading(bearing: float) -> np.ndarray:
    return np.array([math.sin(math.radians(bearing)), -math.cos(math.radians(bearing))])


def _yaw(direction: np.ndarray) -> float:
    return round(math.atan2(direction[0], direction[1]), 6)


def _plan(point: np.ndarray) -> Plan:
    x, z = np.round(point, 6).tolist()
    return x, z


@dataclass(frozen=True)
class Site:
    at: np.ndarray
    heading: np.ndarray
    waypoints: np.ndarray


@dataclass(frozen=True)
class Layout:
    summit: np.ndarray
    gate_bearing: float
    hollow: np.ndarray
    mouth: np.ndarray
    mouth_bearing: float  # from the hollow, toward the volcano
    city: np.ndarray
    sites: dict[str, Site]
    creek: np.ndarray  # points that it passes, from its spring to beyond the coast

    @property
    def gate(self) -> np.ndarray:
        return self.summit + RIM_RADIUS * heading(self.gate_bearing)

    @property
    def yard(self) -> np.ndarray:
        return self.gate - YARD_SIZE[1] / 2 * heading(self.gate_bearing)

    def landmarks(self, yard_level: float, city_level: float, mouth_side: float) -> Landmarks:
        out = heading(self.gate_bearing)
        return Landmarks(
            summit=_plan(self.summit),
            start=_plan(self.gate),
            start_heading=tuple(out.tolist()),
            yard=Rectangle(_plan(self.yard), YARD_SIZE, _yaw(out), yard_level),
            sites={
                name: TownSite(_plan(site.at), tuple(site.heading.tolist()), tuple(map(_plan, site.waypoints)))
                for name, site in self.sites.items()
            },
            mouth=Rectangle(_plan(self.mouth), (mouth_side, mouth_side), _yaw(heading(self.mouth_bearing))),
            city_ground=Rectangle(_plan(self.city), (CITY_SIDE, CITY_SIDE), level=city_level),
        )


def lay_out(rng: np.random.Generator, mouth_side: float) -> Layout:
    """Every seed has the same features in the same quarters; it shifts and turns them a little."""

    def near(x: float, z: float, reach: float) -> np.ndarray:
        return np.round(np.array([x, z]) + rng.uniform(-reach, reach, 2))

    def about(bearing: float, reach: float) -> float:
        return bearing + rng.uniform(-reach, reach)

    summit, hollow = near(1090, 1385, 12), near(1215, 400, 18)
    mouth_bearing = math.degrees(math.atan2(summit[0] - hollow[0], hollow[1] - summit[1])) % 360
    out = heading(mouth_bearing)
    mouth = hollow + (RIDGE_RADIUS + 4) * out
    direct = np.empty((0, 2))
    sites = {
        "A": Site(mouth - (mouth_side / 2 + 8) * out, -out, np.array([mouth + 105 * out, mouth])),
        "B": Site(mouth + 85 * out, -out, direct),
        "C": Site(summit + 600 * heading(about(44, 2)), heading(about(58, 8)), direct),
        "D": Site(summit + 590 * heading(about(88, 2)), heading(about(160, 8)), direct),
    }
    bends = ((935, 935), (975, 815), (1160, 765), (1360, 725), (1540, 620), (1720, 520), (2030, 400))
    creek = np.array([near(x, z, 14) for x, z in bends])
    return Layout(summit, about(38, 3), hollow, mouth, mouth_bearing, near(590, 690, 10), sites, creek)
