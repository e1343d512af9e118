"""How often a level of places scattered at random builds with default keys, and how good its roads are.

    python -m benchmarks.random_levels --terrains FOLDER [--seeds 0 60] [override ...]

FOLDER holds heightfields and a cases.json that gives each one's `file`, `overrides` and `extent`. A level is a square
of 1 to 3 km, cut from one at true scale or scaled from another part of it. Its 3 to 12 places stand on one landmass:
spots on any dry ground, cliffs too, and villages on ground up to 20 degrees. Up to three roads are named, of any class.
Every level is dug, and checked against every rule.
"""

import argparse
import math
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from benchmarks import ways
from pipeline import BuildError, InputError, build
from pipeline.api import World
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.geometry.water import dry_at, dry_samples, nearest_sample
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level

CLASSES = ("road", "track", "path")
VILLAGES = 0.15  # the share of places that are villages, where the ground is gentle enough
STEEPEST_VILLAGE = math.tan(math.radians(20))
ROOM = {"spot": 30.0, "village": 70.0}  # m of dry ground round a place, which no other place shares


def random_level(seed: int, terrains: Path, cache: str) -> list[str]:
    """The overrides of a level. The seeds take the terrains in turn."""
    chance, cases = np.random.default_rng(seed), list(ways.terrains(terrains))
    case, given = cases[seed % len(cases)]
    read = [each for each in given if each.startswith(("terrain=", "terrain."))]
    while True:
        wide = int(chance.uniform(1000, 3000))
        side = int(min(wide * chance.choice([1, chance.uniform(1, 5)]), *case["extent"]))
        x, z = chance.integers(0, np.subtract(case["extent"], side), endpoint=True)
        land = [*read, f"terrain.crop=[{x},{z},{x + side},{z + side}]", *[f"terrain.wide={wide}"] * (side != wide)]
        try:
            terrain = build(*land, "targets=[terrain]", f"cache={cache}", write=False).read("terrain", Heightfield)
        except InputError:  # all sea, or all void
            continue
        if dry_samples(terrain).mean() > 0.5:
            places = dict(zip(range(chance.integers(3, 13)), _places(terrain, chance), strict=False))
            return [
                *land,
                f"seed={seed}",
                *(f"places.p{i}={each}" for i, each in places.items()),
                *_roads(len(places), chance),
            ]


def _places(terrain: Heightfield, chance: np.random.Generator) -> Iterator[str]:
    masses, taken = ndimage.label(dry_samples(terrain))[0], list[tuple[complex, float]]()
    mainland = np.bincount(masses.ravel())[1:].argmax() + 1
    disc = (np.linspace(0, 1, 6)[:, None] * np.exp(2j * np.pi * np.arange(16) / 16)).ravel()
    while True:
        at, kind = complex(*chance.integers(0, terrain.extent)), "village" if chance.random() < VILLAGES else "spot"
        near = at + ROOM[kind] * disc
        apart = all(abs(at - other) > ROOM[kind] + room for other, room in taken)
        on_mainland = masses[nearest_sample(terrain, at.real, at.imag)] == mainland
        if not (apart and on_mainland and dry_at(terrain, near.real, near.imag).all()):
            continue
        if kind == "village" and np.ptp(ground_at(terrain, near.real, near.imag)) > 2 * ROOM[kind] * STEEPEST_VILLAGE:
            continue
        taken.append((at, ROOM[kind]))
        count = f",buildings:{chance.integers(8, 25)}" * (kind == "village")
        yield f"{{kind:{kind},at:[{at.real:.0f},{at.imag:.0f}]{count}}}"


def _roads(places: int, chance: np.random.Generator) -> Iterator[str]:
    """Between different pairs of places, or from a third place to the first road."""
    order = chance.permutation(places)
    for number in range(min(int(chance.integers(0, 4)), places - 1)):
        end = "r0" if number and chance.random() < 0.3 else f"p{order[number]}"
        yield f"roads.r{number}={{from:p{order[number + 1]},to:{end},class:{chance.choice(CLASSES)}}}"


def ratios(world: World) -> dict[str, float]:
    """Each named road's length over the larger of the distance between its ends and their rise / its class's grade."""
    config, level, found = world.config, world.read("level", Level), {}
    for name, keys in config["roads"].items():
        edges = [road for road in level.roads if name in road.serves]
        nodes = Counter(tuple(road.points[end].round(2)) for road in edges for end in (0, -1))
        if len(ends := [at for at, count in nodes.items() if count % 2]) == 2:
            east, up, south = np.subtract(*ends)
            least = max(math.hypot(east, south), abs(up) / config["road_classes"][keys["class"]]["max_grade"])
            found[name] = sum(Polyline(road.points).length for road in edges) / least
    return found


def try_level(seed: int, terrains: Path, overrides: Sequence[str]) -> dict[str, Any] | None:
    """Its figures, or None if it is refused. Either way, a line is printed."""
    with tempfile.TemporaryDirectory() as cache:
        level = random_level(seed, terrains, cache)
        started = time.process_time()
        try:
            world = build(*level, *overrides, "targets=[check_rules]", "workers=1", f"cache={cache}", write=False)
        except (BuildError, InputError) as error:
            took = time.process_time() - started
            print(f"{seed}: refused after {took:.1f} s: {error}\n  {' '.join(map(repr, level))}", flush=True)
            return None
        figures = {
            "seconds": time.process_time() - started,
            "ratios": list(ratios(world).values()),
            "built up": world.figures["bridged_percent"] + world.figures["walled_percent"],
            "moved": world.figures["mean_cut_or_fill_m"],
        }
    print(f"{seed}:", *(f"{name} {np.round(value, 2)}" for name, value in figures.items()), sep="  ", flush=True)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("overrides", nargs="*", metavar="override", help="given to every level")
    parser.add_argument("--terrains", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 60), metavar=("FIRST", "STOP"))
    options = parser.parse_args()
    tried = [try_level(seed, options.terrains.absolute(), options.overrides) for seed in range(*options.seeds)]
    built = [each for each in tried if each]
    print(f"\n{len(built)} of {len(tried)} levels build and keep every rule.")
    for title, values, limit in (
        ("A named road's length over its lower bound", [ratio for each in built for ratio in each["ratios"]], 2.2),
        ("Bridged or walled, % of a level's roads", [each["built up"] for each in built], 15),
        ("Mean cut or fill of a level, m", [each["moved"] for each in built], 1.5),
    ):
        if values:
            over = f"{sum(value > limit for value in values)} of {len(values)} over {limit}"
            print(f"{title}: median {np.median(values):.2f}, worst {max(values):.2f}; {over}.")


if __name__ == "__main__":
    main()
