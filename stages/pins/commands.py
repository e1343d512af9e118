"""`python -m pipeline pin|unpin [places.ID] [roads.ID] ... [key=value ...]`"""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pipeline
from pipeline import command, quoted, say

if TYPE_CHECKING:
    from pipeline.stages.pins.change import Change


@command
def pin(args: list[str]) -> int:
    """Keep places and roads as they are now built, whatever the seed. With no ids, keep all."""
    from pipeline.stages.pins import change

    ids, overrides, files = _parsed(pin, args)
    with pipeline.Progress().shown() as progress:
        done = change.pin(ids, *overrides, **files, watcher=progress)
    _tell(f"Pinned {', '.join(done.added)}" if done.added else "Those were pinned already", done)
    if any(each.lstrip("+").startswith("pins=") for each in overrides):
        say(f"Build with {quoted(f'pins={done.path}')}, or put that in the config.")
    return 0


@command
def unpin(args: list[str]) -> int:
    """Release pinned places and roads. With no ids, release all."""
    from pipeline.stages.pins import change

    ids, overrides, files = _parsed(unpin, args)
    done = change.unpin(ids, *overrides, **files)
    _tell(f"Released {', '.join(done.removed)}" if done.removed else "Nothing was pinned", done)
    return 0


def _parsed(which: Callable[[list[str]], int], args: list[str]) -> tuple[list[str], list[str], dict[str, Any]]:
    parser = argparse.ArgumentParser(which.__name__, description=which.__doc__, parents=[pipeline.config_options()])
    parser.add_argument("words", nargs="*", metavar="ID|key=value", help="ids such as places.port and roads.main")
    options = parser.parse_intermixed_args(args)
    overrides = [word for word in options.words if "=" in word or word.startswith("~")]
    ids = [word for word in options.words if word not in overrides]
    return ids, overrides, {"config_dir": options.config_dir, "config_name": options.config_name}


def _tell(headline: str, done: Change) -> None:
    say(headline)
    for note in done.notes:
        say(f"Note: {note}")
    say(f"{done.path} holds {len(done.held)} pin{'s' * (len(done.held) != 1)}")
