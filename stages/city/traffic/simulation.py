"""The population, moving on the plan."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pipeline import InputError, Key, Range
from pipeline.stages.city.aims import way_back
from pipeline.stages.city.cells import DRIVE, STROLL, WALK, passable
from pipeline.stages.city.population import PERSON, chance_from
from pipeline.stages.city.results import CityPlan, Population
from pipeline.stages.city.stretches import ALONG_Z
from pipeline.stages.city.traffic.drivers import drive_cars, follow_lines, watch
from pipeline.stages.city.traffic.motion import separate
from pipeline.stages.city.traffic.pedestrians import walk_people
from pipeline.stages.city.traffic.state import (
    STREET,
    Driving,
    Handling,
    Records,
    Vehicle,
    Walking,
    make_cars,
    new_movers,
    record,
)
from pipeline.stages.city.traffic.trips import Destinations, TripLog, choose_goals


@dataclass(frozen=True)
class Settings:
    seed: int
    ticks_per_second: Annotated[int, Range(ge=15, le=240)]
    samples_per_second: Annotated[int, Range(ge=1, le=60)]
    road_cells_per_destination: Annotated[float, Range(ge=50)]
    trip_cells: Annotated[int, Range(ge=20, le=200)]
    aim_ahead: Annotated[int, Key("city.aim_ahead"), Range(ge=1, le=32)]
    vehicles: dict[str, Vehicle]
    handling: Handling
    driving: Driving
    walking: Walking

    def __post_init__(self) -> None:
        if self.ticks_per_second % self.samples_per_second:
            raise InputError("Expected traffic.ticks_per_second to be a multiple of traffic.samples_per_second.")


class Simulation:
    """`movers` holds the cars and then the people, in the population's order."""

    def __init__(self, plan: CityPlan, lanes: xr.Dataset, population: Population, settings: Settings) -> None:
        cells = plan.cells
        self.settings, self.tile, self.hand = settings, float(plan.tile), population.hand
        self.road, self.footway, self.ground = (passable(cells, mask) for mask in (DRIVE, STROLL, WALK))
        self.to_road, self.to_footway = (
            np.ascontiguousarray(way_back(free, self.ground, settings.aim_ahead)) for free in (self.road, self.footway)
        )
        self.streets = _streets(lanes)
        self.chance = chance_from(settings.seed)
        plain = self.road & ~lanes["junction"].values
        goals = choose_goals(self.road, plain, settings.road_cells_per_destination, self.chance)
        self.destinations = Destinations(self.road, goals, settings.trip_cells, settings.aim_ahead)
        self.movers = _movers(population, settings)
        self.cars, self.people = np.split(self.movers, [self.movers["is_car"].sum()])
        self.cars["lane"] = self.chance.integers(lanes["count"].values.max(initial=1), size=len(self.cars))
        self.trips = TripLog()
        self.samples = 0

    @property
    def time(self) -> float:
        return self.samples / self.settings.samples_per_second

    def positions(self) -> NDArray[np.float64]:
        return np.stack([self.movers["x"], self.movers["z"]], axis=1)

    def dispatch(self, new_trips: bool) -> None:
        """Log the cars that have arrived, and send each on. One with nowhere to go leaves the road."""
        for index in np.flatnonzero((self.cars["destination"] < 0) & (self.cars["active"] > 0)).tolist():
            car = self.cars[index]
            self.trips.end(index, self.time)
            cell = np.array([car["x"] / self.tile, car["z"] / self.tile], np.int64)
            while not self.road[cell[1], cell[0]]:
                cell += self.to_road[cell[1], cell[0]]
            car["destination"] = self.destinations.choose(car, cell, self.chance) if new_trips else -1
            car["col"] = -1
            if car["destination"] < 0:
                car["active"] = 0
            else:
                self.trips.begin(index, int(car["destination"]), self.time)

    def advance(self) -> None:
        """Move on to the next sample."""
        settings, tile, floods = self.settings, self.tile, self.destinations
        handling, driving, walking = map(record, (settings.handling, settings.driving, settings.walking))
        pairs, dt = self._neighbours(), 1 / settings.ticks_per_second
        for dice in self.chance.random((settings.ticks_per_second // settings.samples_per_second, len(self.people))):
            watch(self.movers, pairs, self.road, tile, driving)
            follow_lines(
                self.cars,
                floods.aims,
                floods.windows,
                floods.goals,
                self.to_road,
                self.streets,
                self.road,
                self.ground,
                tile,
                self.hand,
                driving,
            )
            drive_cars(self.cars, self.ground, tile, driving, handling, dt)
            walk_people(self.people, dice, self.to_footway, self.footway, self.ground, tile, walking, dt)
            separate(self.movers, pairs, self.ground, tile, handling)
        self.samples += 1

    def _neighbours(self) -> NDArray[np.int64]:
        """The pairs of movers that could matter to each other before the next sample."""
        driving, walking, period = self.settings.driving, self.settings.walking, 1 / self.settings.samples_per_second
        at, cars = self.positions(), np.flatnonzero(self.cars["active"])
        car_tree, people_tree = (KDTree(points, balanced_tree=False) for points in (at[cars], at[len(self.cars) :]))
        run, travel = walking.flee_pace * period, driving.cruise * period
        stopping = driving.cruise**2 / (2 * driving.ease) + driving.gap + self.cars["length"].max(initial=0)
        scare = self.cars["radius"].max(initial=0) + walking.radius + walking.flee_gap
        mixed = car_tree.sparse_distance_matrix(people_tree, scare + travel + run, output_type="ndarray")
        pairs = np.concatenate(
            [
                cars[car_tree.query_pairs(stopping + travel, output_type="ndarray")],
                np.stack([cars[mixed["i"]], mixed["j"] + len(self.cars)], axis=1),
                people_tree.query_pairs(2 * (walking.radius + run), output_type="ndarray") + len(self.cars),
            ]
        )
        return pairs.astype(np.int64)


def _streets(lanes: xr.Dataset) -> Records:
    direction, centre = lanes["direction"].values, lanes["centre"].values
    streets = np.zeros(direction.shape, STREET)
    streets["axis"], streets["centre"] = direction, np.where(direction == ALONG_Z, centre[..., 0], centre[..., 1])
    for name in ("lane_width", "count", "junction"):
        streets[name] = lanes[name].values
    return streets


def _movers(population: Population, settings: Settings) -> Records:
    types, heading = population.type, population.heading.astype(float)
    for name in sorted(set(types.tolist()) - {PERSON, *settings.vehicles}):
        raise InputError(f"city.fleet.{name} has no entry in traffic.vehicles, which says how it drives.")
    movers = new_movers(len(types))
    movers["x"], movers["z"] = population.at.T
    movers["last_x"], movers["last_z"] = (population.at - heading).T
    movers["heading"] = np.arctan2(heading[:, 1], heading[:, 0])
    for name, vehicle in settings.vehicles.items():
        make_cars(movers, vehicle, types == name)
    walking, people = settings.walking, types == PERSON
    for name, value in (("mass", walking.mass), ("radius", walking.radius), ("length", 2 * walking.radius)):
        movers[name][people] = value
    return movers
