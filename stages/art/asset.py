"""A user's art for Godot: a scene in their game, or a file that is copied into the world with all that it names."""

import functools
import re
from dataclasses import dataclass, field

from pipeline import InputError, depends_on, expand_user, file_name
from pipeline.stages.art.model_file import SUFFIXES, ModelFile, read_model_file
from pipeline.stages.art.surfaces import Surface, load_surfaces
from pipeline.stages.model.names import IN_GAME

SCENES = (".tscn", ".scn")
BESIDE = re.compile(rb'^\[ext_resource [^\n]*\bpath="(?!res://|uid://)([^"]*)"', re.MULTILINE)


@dataclass(frozen=True)
class Asset:
    """`path` is in the game, or from godot/world, as are those of the `files` to copy there."""

    key: str
    path: str
    files: dict[str, bytes] = field(default_factory=dict)
    model: ModelFile | None = None

    @functools.cached_property
    def surfaces(self) -> list[Surface]:
        """A Godot scene has none that we can read."""
        return load_surfaces(self.model, self.key) if self.model else []


def read_asset(given: str, key: str, home: str, number: int = 0) -> Asset:
    """`home` is the copy's path from godot/world, less its ending, and `number` tells variants apart."""
    if given.startswith(IN_GAME):
        return Asset(key, given)
    if "://" in given:
        raise InputError(f"{key}: {given} is an address. Download it, and give the file.")
    source = expand_user(given)
    depends_on(source)
    ending = source.suffix.lower()
    if ending not in SCENES + SUFFIXES or not source.is_file():
        raise InputError(
            f"{key}: expected a res:// path or an existing {', '.join(SUFFIXES + SCENES)} file, got {given}."
        )
    stem = "/".join(map(file_name, home.split("/"))) + (f".{number + 1}" if number else "")
    if ending in SCENES:
        if beside := BESIDE.search(data := source.read_bytes()):
            raise InputError(
                f"{key}: {source.name} needs {beside[1].decode(errors='replace')}, and a scene is copied alone. "
                "Keep both in your game, and give the scene's res:// path."
            )
        return Asset(key, stem + ending, {stem + ending: data})
    model = read_model_file(source, key)
    if len(model.files) == 1:
        return Asset(key, stem + ending, {stem + ending: model.files[model.name]}, model)
    return Asset(key, f"{stem}/{model.name}", {f"{stem}/{name}": data for name, data in model.files.items()}, model)


def read_assets(given: str | list[str] | tuple[str, ...], key: str, home: str) -> list[Asset]:
    """One path, or a list of variants."""
    return [
        read_asset(path, key, home, number) for number, path in enumerate([given] if isinstance(given, str) else given)
    ]
