"""How often a village can be built on a random site, and whether all that are built keep every rule.

    python -m benchmarks.village_sites --terrains FOLDER                   200 sites, the terrains taking turns
    python -m benchmarks.village_sites --terrains FOLDER --shore           only sites beside the sea
    python -m benchmarks.village_sites --terrains FOLDER places.camp={}    with a road to another place

FOLDER holds heightfields and a cases.json that gives each one's `file` and `overrides`. Each site is cut out of its
terrain, dug and checked. A failure is printed with the overrides that repeat it.
"""

import argparse
import json
import math
import shlex
import statistics
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.ways import terrains
from pipeline import BuildError, build
from pipeline.stages.checks.stage import Margins
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import dry_at
from pipeline.stages.model.heightfield import Heightfield

BUILDINGS = 10, 100
STEEPEST = 25.0  # degrees, of the plane that best fits the ground of a site
SHORE = 40.0  # m from its middle within which a site beside the sea has water
DRAWS = 200_000


@dataclass(frozen=True)
class Site:
    file: str
    degrees: float
    buildings: int
    overrides: tuple[str, ...]


def draw_site(name: str, terrain: Heightfield, seed: int, shore: bool, file: Path) -> Site:
    """The first of many random points that is dry, and whose ground is whole and no steeper than the limit."""
    luck = np.random.default_rng(seed)
    buildings = int(luck.integers(*BUILDINGS, endpoint=True))
    core, half = 15 + 6 * math.sqrt(buildings), 130 + 22 * math.sqrt(buildings)
    disc = (np.sqrt(np.linspace(0.1, 1, 6))[:, None] * np.exp(2j * np.pi * np.arange(12) / 12)).ravel()
    for at in luck.uniform(core, terrain.extent - core, (DRAWS, 2)).round():
        if not dry_at(terrain, *at):
            continue
        if shore and dry_at(terrain, at[0] + SHORE * disc.real, at[1] + SHORE * disc.imag).all():
            continue
        heights = ground_at(terrain, at[0] + core * disc.real, at[1] + core * disc.imag)
        degrees = math.degrees(math.atan(2 * abs(heights @ disc) / (core * (abs(disc) ** 2).sum())))
        if degrees <= STEEPEST:
            near = terrain.around(at - half, at + half)
            np.save(file, near.height)
            x, z = at - near.origin
            land = (
                f"terrain.path={file}",
                f"terrain.cell={near.cell}",
                f"terrain.sea_level={json.dumps(near.sea_level)}",
            )
            place = f"places.v={{kind:village,at:[{x:.2f},{z:.2f}],buildings:{buildings},seed:{seed}}}"
            return Site(name, degrees, buildings, ("terrain=file", *land, place))
    raise SystemExit(f"{name} has no such site.")


def draw_sites(folder: Path, seeds: range, shore: bool, cache: str, out: Path) -> list[Site]:
    lands = [
        (case["file"], build(*given, "targets=[terrain]", cache, write=False).read("terrain", Heightfield))
        for case, given in terrains(folder.absolute())
    ]
    lands = [land for land in lands if not shore or land[1].sea_level is not None]
    out.mkdir(parents=True, exist_ok=True)
    return [draw_site(*lands[seed % len(lands)], seed, shore, out / f"{seed}.npy") for seed in seeds]


def attempt(*overrides: str) -> tuple[str, str]:
    """The outcome, and what was said of it."""
    try:
        world = build(*overrides, "draft=true", "workers=1", "targets=[check_rules]", write=False)
    except BuildError as error:
        return "refused", str(error)
    breaches = world.read("check_rules", Margins).breaches
    return "broke a rule" if breaches else "kept every rule", "\n  ".join(breaches)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("overrides", nargs="*", help="for every build")
    parser.add_argument("--terrains", type=Path, required=True)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first site")
    parser.add_argument("--shore", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("outputs/village_sites"), help="for the ground of each site")
    options = parser.parse_intermixed_args()
    outcomes, seconds = Counter[str](), []
    with tempfile.TemporaryDirectory() as scratch:
        seeds, cache = range(options.first, options.first + options.count), f"cache={scratch}"
        sites = draw_sites(options.terrains, seeds, options.shore, cache, options.out)
        for seed, site in zip(seeds, sites, strict=True):
            began = time.process_time()
            outcome, said = attempt(*site.overrides, *options.overrides, cache)
            seconds.append(time.process_time() - began)
            outcomes[outcome] += 1
            print(
                f"{seed} {site.file}, {site.degrees:.0f}°, {site.buildings} buildings, {seconds[-1]:.1f} s: {outcome}"
            )
            if said:
                print(f"  {said}\n  {shlex.join([*site.overrides, *options.overrides])}", flush=True)
    print(*(f"{count} {outcome}" for outcome, count in outcomes.most_common()), sep=", ")
    slopes = statistics.quantiles((site.degrees for site in sites), n=4) if len(sites) > 1 else []
    print("Quartiles of slope:", *(f"{each:.0f}°" for each in slopes))
    print(f"CPU time a build: {statistics.median(seconds):.1f} s at the median, {max(seconds):.1f} s at most")


if __name__ == "__main__":
    main()
