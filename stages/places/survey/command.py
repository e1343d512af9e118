"""`python -m pipeline survey [FILE] [key=value ...]`"""

import argparse
from pathlib import Path

import pipeline
from pipeline import InputError, command


@command
def survey(args: list[str]) -> int:
    """Measure a terrain's slopes, and draw its best sites for a town."""
    parser = argparse.ArgumentParser("survey", description=survey.__doc__, parents=[pipeline.config_options()])
    parser.add_argument("overrides", nargs="*", help="a heightfield file, if not the island, then any key=value")
    options = parser.parse_intermixed_args(args)
    overrides = options.overrides
    if overrides and ("=" not in overrides[0] or Path(overrides[0]).exists()):
        overrides[:1] = ["terrain=file", "terrain.path=" + overrides[0].replace("${", r"\${")]
    # A folder of its own, so that a survey leaves the last world alone.
    overrides = ["out=outputs/survey", *overrides, "targets=[survey]"]
    files = {"config_dir": options.config_dir, "config_name": options.config_name}
    out, present = pipeline.last_built(*overrides, **files)
    if not all(path.startswith("survey.") for path in present):
        raise InputError(f"out: {out} holds a world, which a survey would replace. Choose another out.")
    with pipeline.Progress().shown() as progress:
        world = pipeline.build(*overrides, **files, watcher=progress)
    print(world["survey_files"]["survey.txt"].decode())
    print(f"Picture: {world.out / 'survey.png'}")
    return 0
