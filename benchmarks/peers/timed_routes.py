"""Print the CPU time and the length of each route, as JSON. It runs in this commit and in the last release alike.

python timed_routes.py CACHE ROUNDS OVERRIDES_AS_JSON ...
"""

import importlib
import importlib.util
import json
import statistics
import sys
import time

import numpy as np

from pipeline import arguments, build


def timed(cache: str, rounds: int, overrides: list[str]) -> tuple[float, float]:
    world = build(*overrides, "targets=[route]", f"cache={cache}", write=False)
    if importlib.util.find_spec("pipeline.stages.places"):
        module = importlib.import_module("pipeline.stages.places.seeds.route")
        inputs = world.read("way_terrain", module.Heightfield), world.read("site", module.WorldSite)
    else:
        module = importlib.import_module("pipeline.stages.way.route")
        inputs = world["terrain"], world["site"]
    keywords, times = arguments(module.route, *overrides), []
    for _ in range(rounds + 1):
        began = time.process_time()
        module.route(*inputs, **keywords)
        times.append(time.process_time() - began)
    line = world["route"]["plan"].values[: world["route"].attrs["street"] + 1]
    return statistics.median(times[1:]), float(np.hypot(*np.diff(line, axis=0).T).sum())


if __name__ == "__main__":
    print(json.dumps([timed(sys.argv[1], int(sys.argv[2]), json.loads(each)) for each in sys.argv[3:]]))
