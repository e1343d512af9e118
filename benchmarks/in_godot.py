"""What a level costs in Godot: the time to load it, the worst view from each place, and baking its navigation mesh.

    python -m benchmarks.in_godot [--beside FOLDER] [--edit KEY=VALUE] [-cd FOLDER] [-cn NAME] [override ...]

The level is the showcase unless one is named. Times are CPU time, so they hold on a busy machine. POSIX only.
"""

import argparse
import math
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pipeline
from pipeline.stages.export.godot.engine import STANDING_ALONE, run_script
from pipeline.stages.export.godot.play_project import EYES
from pipeline.stages.export.shots.cameras import at_eye_height
from pipeline.stages.export.shots.render import render
from pipeline.stages.export.viewpoints import viewpoints_of
from pipeline.stages.model.scene import Scene
from pipeline.stages.surroundings.godot import find_godot, godot_version
from pipeline.stages.walk.trial import ENGINES, PROJECT

PARTS = ("load", "draw", "bake")
HEADINGS, SCREEN, FOV = 8, (1280, 720), 75.0  # Godot's own field of view is 107 degrees across such a screen.
MOST_CALLS, MOST_TRIANGLES, SLOWEST_LOAD, LEAST_GAIN = 600, 3_000_000, 2, 8
LOAD = """extends SceneTree
func _initialize():
    for path in OS.get_cmdline_user_args():
        root.add_child(load(path).instantiate())
    await physics_frame
    await physics_frame
    print("RESULT 0")
    quit()
"""


def cpu_time(work: Callable[[], Any]) -> float:
    before = sum(os.times()[:4])
    work()
    return sum(os.times()[:4]) - before


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def load_time(godot: str, project: Path, scratch: Path, engine: str, rounds: int) -> float:
    """From asking for world.tscn to the second step of physics: the whole process, less one that loads nothing."""
    copy = shutil.copytree(project, Path(tempfile.mkdtemp(dir=scratch)) / "godot")
    (copy / "project.godot").write_text(PROJECT.format(engine), encoding="utf-8")
    (copy / "load.gd").write_text(LOAD, encoding="utf-8")
    run = partial(run_script, godot, copy, copy / "load.gd", seconds=600)
    return statistics.median(cpu_time(partial(run, "res://world/world.tscn")) - cpu_time(run) for _ in range(rounds))


def print_loads(godot: str, level: Path, beside: Path, scratch: Path, rounds: int) -> None:
    print(f"\n| Loading on | The level | The seeds' world | Ratio | At most {SLOWEST_LOAD} |\n|---|--:|--:|--:|---|")
    for engine, _ in ENGINES.values():
        ours, theirs = (load_time(godot, project, scratch, engine, rounds) for project in (level, beside))
        ratio = ours / theirs
        print(
            f"| {engine} | {ours:.2f} s | {theirs:.2f} s | {ratio:.2f} | {verdict(ratio <= SLOWEST_LOAD)} |", flush=True
        )


def print_views(godot: str, world: pipeline.World) -> None:
    eyes = EYES * world.config["character"]["height"]
    turns = [np.array([math.sin(yaw), 0, math.cos(yaw)]) for yaw in np.arange(HEADINGS) * math.tau / HEADINGS]
    views = viewpoints_of(world.read("scene", Scene))
    cameras = [
        replace(at_eye_height(view.sight.id, replace(view, at=view.sight.at, toward=toward), eyes), fov=FOV)
        for view in views
        for toward in turns
    ]
    os.environ["GALLIUM_NOOP"] = "true"  # Only the counts are wanted, so Mesa need not fill a pixel.
    shots = render(godot, world.out / "godot", cameras, SCREEN)
    print(
        f"\n| Worst view from | Draw calls | Triangles | At most {MOST_CALLS}, {MOST_TRIANGLES:,} |\n|---|--:|--:|---|"
    )
    for name in (view.sight.id for view in views):
        calls, triangles = np.max([(shot.draw_calls, shot.triangles) for shot in shots if shot.name == name], axis=0)
        met = calls <= MOST_CALLS and triangles <= MOST_TRIANGLES
        print(f"| {name} | {calls} | {triangles:,} | {verdict(met)} |", flush=True)


def print_bakes(build: Callable[..., pipeline.World], edit: str) -> None:
    """Each build follows the same one without a mesh, so that the mesh is all that it adds."""
    print("\n| Navigation mesh | Tiles baked | Time |\n|---|--:|--:|")
    times = []
    for label, changes in (("The whole level", ()), (f"After `{edit}`", (edit,))):
        build(*changes, "export.navmesh=false")
        worlds: list[pipeline.World] = []
        times.append(cpu_time(lambda: worlds.append(build(*changes, "export.navmesh=true"))))  # noqa: B023
        ran = sum(each["name"].startswith("navigation_bake") and each["status"] == "ran" for each in worlds[0].stages)
        print(f"| {label} | {ran} | {times[-1]:.1f} s |", flush=True)
    gain = times[0] / times[1]
    print(f"\nThe edit is {gain:.1f} times as fast; the target of {LEAST_GAIN} is {verdict(gain >= LEAST_GAIN)}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, parents=[pipeline.config_options()]
    )
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--only", action="append", choices=PARTS, help="measure only this; it may be given again")
    parser.add_argument("--beside", type=Path, help="the godot/ of a world to compare with; default the seeds' world")
    parser.add_argument("--edit", default="places.quarry.at=[600,1290]", help="the override that moves a spot")
    parser.add_argument("--rounds", type=int, default=3)
    parser.set_defaults(config_name="showcase")
    options, godot = parser.parse_intermixed_args(), find_godot()
    wanted = options.only or PARTS
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        # Threads, since the time of a pool's processes is not counted until they end.
        common = *STANDING_ALONE, f"cache={scratch / 'cache'}", "scheduler=threads"
        files = {"config_dir": options.config_dir, "config_name": options.config_name}
        build = partial(pipeline.build, *common, *options.overrides, f"out={scratch / 'level'}", **files)
        world = build()
        print(f"Godot {godot_version(godot)}; {len(world['scatter']['yaw']):,} plants and rocks")
        if "load" in wanted:
            beside = options.beside or pipeline.build(*common, "town=A", f"out={scratch / 'seeds'}").out / "godot"
            print_loads(godot, world.out / "godot", beside, scratch, options.rounds)
        if "draw" in wanted:
            print_views(godot, world)
        if "bake" in wanted:
            print_bakes(build, options.edit)


if __name__ == "__main__":
    main()
