"""Pinning and releasing, for the commands and for scripts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pipeline
from pipeline import BuildError, ConfigFiles, InputError, Watcher, expand_user
from pipeline.stages.model.pins import Pins, PlacePin, RoadPin
from pipeline.stages.pins.capture import place_pins, road_pins
from pipeline.stages.pins.file import read_pins, write_pins
from pipeline.stages.pins.soundness import with_needs
from pipeline.stages.surroundings.pins import pins_file

type Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Change:
    """What was `added` to the file at `path`, what was `removed`, and all that it has `held` since, by id."""

    path: Path
    added: tuple[str, ...]
    removed: tuple[str, ...]
    held: tuple[str, ...]
    notes: tuple[str, ...] = ()


def pin(
    ids: Sequence[str],
    *overrides: str,
    config_dir: Folder = None,
    config_name: str = "config",
    watcher: Watcher | None = None,
) -> Change:
    """Keep these places and roads, or with no ids all of them, as this config builds them."""
    config = pipeline.configure(*overrides, config_dir=config_dir, config_name=config_name)
    if config["places"] is None:
        raise InputError(
            "pin keeps the places and roads of a level, and this config has no places. The seeds' way, town and city "
            "cannot be pinned: give places, of kind street or city, and roads of class deck."
        )
    path = _path(config, overrides, config_dir, config_name)
    present = path.exists() and path.stat().st_size > 0
    before = read_pins(path) if present else Pins()
    # As a draft, so that a road that cannot be laid yet does not keep the others from being pinned.
    building = (*overrides, *["pins=null"] * (not present), "draft=true")
    places_only = bool(ids) and all(name.startswith("places.") for name in ids)
    target = f"targets=[{'place' if places_only else 'link,place'}]"
    world = pipeline.build(
        *building, target, config_dir=config_dir, config_name=config_name, write=False, watcher=watcher
    )
    roads, stopped = ({}, {}) if places_only else road_pins(world)
    built = Pins(place_pins(world), roads)
    for name, why in stopped.items():
        if not ids or f"roads.{name}" in ids:
            raise BuildError(f"roads.{name} is not laid, so nothing was pinned. {why}")
    _require_known(ids, built.ids, "is not a place or a road of this level", built.places)

    asked = {*(ids or built.ids), *(name for name, each in before.by_id.items() if each.asked)}
    fresh = with_needs(ids or built.ids, built)
    pins = before.by_id | {name: each for name, each in built.by_id.items() if name in fresh}
    after = _pins({name: replace(each, asked=name in asked) for name, each in pins.items()})
    notes = [
        f"{name} is pinned too, since {' and '.join(_needing(name, after))} would not stay put without it."
        for name in after.ids
        if name in fresh - asked
    ]
    if (seed := config["terrain"].get("seed")) == config["seed"]:
        notes.append(f"A new seed gives new terrain too, unless the config has terrain.seed={seed}.")
    return _written(path, before, after, notes)


def unpin(ids: Sequence[str], *overrides: str, config_dir: Folder = None, config_name: str = "config") -> Change:
    """Release these pins, or with no ids all, and the roads that need them. Nothing is built."""
    config = pipeline.configure(*overrides, config_dir=config_dir, config_name=config_name)
    path = _path(config, overrides, config_dir, config_name)
    if not path.exists():
        raise InputError(f"pins: there is no file {path}, so nothing is pinned.")
    before = read_pins(path)
    _require_known(ids, before.ids, f"is not pinned in {path}", before.places)
    released = set(ids or before.ids)
    lost = {name: sorted(with_needs([name], before) & released) for name, each in before.by_id.items() if each.asked}
    kept = with_needs([name for name, needs in lost.items() if not needs], before)
    notes = [
        f"{name} is released too, since it would not stay put without {' and '.join(needs)}."
        for name, needs in lost.items()
        if needs and name not in released
    ]
    return _written(path, before, _pins({name: each for name, each in before.by_id.items() if name in kept}), notes)


def _path(config: Mapping[str, Any], overrides: Sequence[str], config_dir: Folder, config_name: str) -> Path:
    if config.get("pins") is None:
        given = pipeline.configure(*overrides, config_dir=config_dir, config_name=config_name, resolve=False)
        if given.get("pins") != "auto":
            raise InputError("pins is null, so a build of this config follows no pins. Give pins=auto, or pins=FILE.")
        return pins_file(ConfigFiles(None if config_dir is None else os.fspath(config_dir), config_name))
    if not isinstance(config["pins"], str | int):
        raise InputError(f"pins: expected the path of a file, got {config['pins']}.")
    return expand_user(str(config["pins"]))


def _require_known(ids: Sequence[str], known: list[str], fault: str, places: Iterable[str]) -> None:
    for name in (name for name in ids if name not in known):
        if name.startswith("buildings."):
            owner = max((each for each in places if name.startswith(f"buildings.{each}_")), key=len, default="<id>")
            raise InputError(f"{name}: a building has no pin of its own. Name its place, as places.{owner}.")
        nearest = get_close_matches(name, known, cutoff=0)
        raise InputError(f"{name} {fault}." + f" The nearest ids are {', '.join(nearest)}." * bool(nearest))


def _needing(name: str, pins: Pins) -> list[str]:
    return [f"roads.{road}" for road, each in pins.roads.items() if name in each.needs]


def _pins(by_id: Mapping[str, PlacePin | RoadPin]) -> Pins:
    named = [(name.partition(".")[2], each) for name, each in sorted(by_id.items())]
    return Pins(
        {name: each for name, each in named if isinstance(each, PlacePin)},
        {name: each for name, each in named if isinstance(each, RoadPin)},
    )


def _written(path: Path, before: Pins, after: Pins, notes: list[str]) -> Change:
    write_pins(path, after)
    old, new = set(before.ids), set(after.ids)
    return Change(path, tuple(sorted(new - old)), tuple(sorted(old - new)), tuple(after.ids), tuple(notes))
