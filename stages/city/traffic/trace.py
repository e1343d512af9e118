"""The traffic as a line a second."""

from typing import Annotated

import numpy as np
import xarray as xr

from pipeline import Files, InputError, Range, stage
from pipeline.stages.city.population import PERSON


@stage(target="trace", writes=["traffic.log"], config="traffic")
def trace_file(
    traffic: xr.Dataset, *, follow: Annotated[int, Range(ge=0)], stuck_seconds: Annotated[float, Range(gt=0)]
) -> Files:
    """Each line has the totals, whoever has been still for longest, and the state of the mover that is followed."""
    run = traffic.isel(time=traffic["time"].values % 1 == 0)
    at, still, types = run["at"].values, run["still"].values, run["type"].values
    if follow >= max(len(types), 1):
        raise InputError(f"traffic.follow: expected one of the {len(types)} movers, counted from 0, got {follow}.")
    began, arrived, goals = (run[name].values for name in ("trip_began", "trip_arrived", "trip_goal"))
    own, cars = run["trip_car"].values == follow, types != PERSON
    speeds = np.hypot(*np.diff(at, axis=0, prepend=at[:1]).transpose(2, 0, 1))
    lines = []
    for second in range(len(at)):
        on_road = cars & ~np.isnan(at[second, :, 0])
        line = (
            f"t={second} cars={on_road.sum()} mean_speed={speeds[second, on_road].sum() / max(on_road.sum(), 1):.1f} "
            f"trips={(began <= second).sum()} arrived={(arrived <= second).sum()} "
            f"stuck={(still[second] >= stuck_seconds).sum()}"
        )
        if len(types):
            worst = still[second].argmax()
            line += f" stillest={worst} still_s={still[second, worst]:g} | mover={follow} type={types[follow]}"
            x, z = at[second, follow]
            line += " parked" if np.isnan(x) else f" x={x:.1f} z={z:.1f} speed={speeds[second, follow]:.1f}"
            for x, z in goals[own & (began <= second) & ~(arrived <= second)]:
                line += f" goal={x:.1f},{z:.1f}"
        lines.append(line + "\n")
    return {"traffic.log": "".join(lines).encode()}
