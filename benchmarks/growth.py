"""A level beside one with ten times its area, places and plants."""

from collections.abc import Iterator

import numpy as np
import yaml

from benchmarks.levels import builds
from benchmarks.measure import Bench, Row, medians

CELL, SIDE = 2.0, 1020.0  # m; the side is that of one district
SPOT = 300.0, 250.0  # in each district, as is the village
VILLAGE = 650.0, 650.0
LAYERS = {
    "pines": {"form": "pine", "spacing": 4.0, "clumps": 260, "cover": 0.5},
    "gorse": {"form": "bush", "spacing": 4.0, "clumps": 70, "cover": 0.2},
}


def country(bench: Bench, down: int, across: int) -> Bench:
    """Districts of rolling country that does not repeat, each with a village and a spot."""
    own = Bench(bench.folder / f"{down}_by_{across}", None)
    own.folder.mkdir()
    z, x = np.ogrid[0 : down * SIDE + CELL : CELL, 0 : across * SIDE + CELL : CELL]
    random, height = np.random.default_rng(0), np.full((len(z), x.size), 100.0)
    for run in np.geomspace(300, 12, 12):
        angle, phase = random.uniform(0, 2 * np.pi, 2)
        height += 0.035 * run * np.sin((x * np.cos(angle) + z * np.sin(angle)) / run + phase)
    np.save(own.folder / "ground.npy", height.astype(np.float32))
    places = {}
    for row, col in np.ndindex(down, across):
        spot, village = (np.add(at, [col * SIDE, row * SIDE]).tolist() for at in (SPOT, VILLAGE))
        places[f"spot_{row}_{col}"] = {"kind": "spot", "at": spot}
        places[f"village_{row}_{col}"] = {"kind": "village", "at": village, "buildings": 12}
    config = {
        "defaults": ["config", {"override terrain": "file"}, "_self_"],
        "terrain": {"path": "ground.npy", "cell": CELL},
        "places": places,
        "scatter": LAYERS,
    }
    (own.folder / "level.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return own


def rows(bench: Bench) -> Iterator[Row]:
    (small_cold, small_moved), (large_cold, large_moved) = (
        builds(country(bench, *districts), "--config-dir", ".", "--config-name", "level", spot="spot_0_0", at=SPOT)
        for districts in ((1, 1), (2, 5))
    )
    small_cold()  # compiles the kernels
    peer = "1 km², 2 places"
    large, small = medians(large_cold, small_cold, rounds=1)
    yield Row("10 km², 20 places, from an empty cache", large, peer, small, 1 / 12)
    large, small = medians(large_moved, small_moved, rounds=1)
    yield Row("10 km², 20 places, a spot moved by 50 m", large, peer, small, 1 / 2)
