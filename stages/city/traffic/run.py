"""The drive test: run the traffic, and say what arrived and what stuck."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from pipeline import InputError, Key, Range, stage
from pipeline.stages.city.results import CityPlan, Population
from pipeline.stages.city.traffic.motion import drive
from pipeline.stages.city.traffic.simulation import Settings, Simulation
from pipeline.stages.city.traffic.state import Handling, Vehicle, make_cars, new_movers, record

MOST_MOVERS = 50_000
MOST_SAMPLES = 40_000_000
NAMED = 10


@dataclass(frozen=True)
class Trial:
    seconds: Annotated[int, Range(ge=1, le=3600)]
    overtime: Annotated[int, Range(ge=0, le=3600)]
    stuck_seconds: Annotated[float, Range(gt=0)]
    stuck_distance: Annotated[float, Range(gt=0)]


@stage
def traffic(
    subdivide_city: CityPlan,
    lanes: xr.Dataset,
    population: Population,
    *,
    trial: Annotated[Trial, Key("traffic")],
    settings: Annotated[Settings, Key("traffic")],
) -> xr.Dataset:
    """`at` is NaN for a car that has left the road. `yaw` is about +y: 0 faces +z, and π/2 faces +x."""
    count, samples = len(population.type), (trial.seconds + trial.overtime) * settings.samples_per_second
    if count > MOST_MOVERS or count * samples > MOST_SAMPLES:
        raise InputError(
            f"The traffic takes at most {MOST_MOVERS:,} movers and {MOST_SAMPLES:,} positions, got {count:,} and "
            f"{count * samples:,}. Lower city.size, traffic.seconds, traffic.overtime or traffic.samples_per_second."
        )
    world = Simulation(subdivide_city, lanes, population, settings)
    at, yaw = [], []
    while True:
        world.dispatch(new_trips=world.time < trial.seconds)
        at.append(np.where(world.movers["active"][:, None], world.positions(), np.nan).astype(np.float32))
        yaw.append(((1.5 * np.pi - world.movers["heading"]) % (2 * np.pi) - np.pi).astype(np.float32))
        if world.samples == samples or (world.time >= trial.seconds and not world.trips.under_way):
            break
        world.advance()

    trips = world.trips
    result = xr.Dataset(
        {
            "at": (("time", "mover", "xz"), np.stack(at)),
            "yaw": (("time", "mover"), np.stack(yaw)),
            "still": (("time", "mover"), stillness(at, trial.stuck_distance) / np.float32(settings.samples_per_second)),
            "type": ("mover", population.type),
            "size": (("mover", "across_along"), np.stack([2 * world.movers["radius"], world.movers["length"]], axis=1)),
            "turns": ("mover", world.movers["turns"].copy()),
            "damage": ("mover", world.movers["damage"] * world.movers["is_car"]),
            "trip_car": ("trip", np.array(trips.car, np.int32)),
            "trip_goal": (("trip", "xz"), (world.destinations.goals[trips.destination] + 0.5) * world.tile),
            "trip_began": ("trip", np.array(trips.began, float)),
            "trip_arrived": ("trip", np.array(trips.arrived, float)),
        },
        coords={"time": np.arange(len(at)) / settings.samples_per_second},
    )
    speeds = {
        name: top_speed(vehicle, settings.handling, settings.ticks_per_second)
        for name, vehicle in settings.vehicles.items()
    }
    return result.assign_attrs(top_speeds=speeds, stuck_seconds=trial.stuck_seconds, **_verdict(result, trial))


def stillness(at: list[NDArray[np.float32]], distance: float) -> NDArray[np.float32]:
    """For each sample and mover, how many samples it has stayed within `distance` of one spot."""
    still = np.zeros((len(at), len(at[0])), np.float32)
    spot = at[0].copy()
    for sample in range(1, len(at)):
        stayed = np.hypot(*(at[sample] - spot).T) < distance
        still[sample] = (still[sample - 1] + 1) * stayed
        spot[~stayed] = at[sample][~stayed]
    return still


def top_speed(vehicle: Vehicle, handling: Handling, ticks_per_second: int) -> float:
    """The speed at which a vehicle settles on an endless straight at full throttle."""
    cars, settings = new_movers(1), record(handling)
    make_cars(cars, vehicle)
    before = -1.0
    while cars["vx"][0] > before + 1e-9:
        before = cars["vx"][0]
        drive(cars[0], 1.0, 0.0, 0.0, settings, 1 / ticks_per_second)
    return round(float(before), 3)


def _verdict(run: xr.Dataset, trial: Trial) -> dict[str, Any]:
    still, types, last = run["still"].values, run["type"].values, run["at"].values[-1]
    stuck = np.flatnonzero(still[-1] >= trial.stuck_seconds)
    late = np.flatnonzero(np.isnan(run["trip_arrived"].values))
    notes = [
        f"Mover {mover} ({types[mover]}) is stuck at {_place(last[mover])}, and has been for {still[-1, mover]:g} s."
        for mover in stuck[:NAMED]
    ]
    for trip in late[:NAMED]:
        car, goal = run["trip_car"].values[trip], run["trip_goal"].values[trip]
        notes.append(f"Mover {car} ({types[car]}) did not reach {_place(goal)}: it ended at {_place(last[car])}.")
    trips = run.sizes["trip"]
    figures = {
        "trips": trips,
        "trips_arrived": trips - len(late),
        "stuck": len(stuck),
        "longest_standstill_s": float(still.max(initial=0)),
    }
    return {"figures": figures, "notes": notes}


def _place(at: NDArray[np.floating]) -> str:
    return f"[{at[0]:.1f}, {at[1]:.1f}]"
