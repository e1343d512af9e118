"""Recast, through Godot's own bake. A tile is baked in squares, each as finely as what stands on it needs."""

import itertools
import json
import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from pipeline import BuildError, Key, Range, reused, stage
from pipeline.stages.export.godot.engine import run_script
from pipeline.stages.export.navigation.source import TILE, WANTED, Source, corner_of, margin_of, touching
from pipeline.stages.model.character import CharacterConfig
from pipeline.stages.surroundings.godot import find_godot, godot_version

SQUARE = 64.0  # m; Recast fits at most 127 heights to a polygon, so a larger one would stray from the ground
FINE, COARSE = (4, 0.125), (1, 0.5)  # among structures and in open country: cells to a berth, and the largest in m
RIDES = 0.85  # of the highest step that a capsule rides over head on, since it may come at a slant
FINEST = 0.05  # m
LAYERS = 10  # cell heights to a cell
MOST_LAYERS = 8000  # Recast keeps a height in 13 bits
BORDER = 3  # cells past the character's radius
SAMPLED = 3.0  # m between the heights that are fitted
SPECK = 1.2  # m; no smaller square of floor is kept
UNDER = 0.01  # cells; Godot rounds lengths to whole cells, and single precision must not tip them over


@dataclass(frozen=True)
class Baking:
    character: CharacterConfig
    slope_margin: Annotated[float, Range(ge=0, lt=45)]
    tolerance: Annotated[float, Range(ge=0.05, le=0.5)]
    clearance: Annotated[float, Range(ge=0, le=0.5)]

    @property
    def berth(self) -> float:
        """Metres that the mesh keeps from a wall or an edge."""
        return self.character.radius + self.clearance


@dataclass(frozen=True, eq=False)
class Baked:
    """(face, corner, 3), clockwise from above as Godot has them."""

    faces: np.ndarray


@dataclass(frozen=True, eq=False)
class Square:
    """`faces` are measured from `origin`."""

    origin: np.ndarray
    faces: np.ndarray
    settings: dict[str, Any]


@stage(over="navigation_tiles", assets=["bake.gd"], when=WANTED)
def navigation_bake(
    navigation_source: Source,
    *,
    key: tuple[int, int],
    baking: Annotated[Baking, Key("navigation")],
    program: Annotated[str | None, Key("walk.godot")],
    version: Annotated[str | None, Key("export.godot_version")],
) -> Baked:
    squares = []
    for offset in itertools.product(np.arange(0, TILE, SQUARE), repeat=2):
        low = corner_of(key) + offset
        faces, is_built = _faces_of(navigation_source, low, margin_of(baking.character))
        if len(faces):
            settings, bottom = _settings(faces, is_built, baking)
            origin = np.insert(low, 1, bottom)  # Far from the origin, single precision is coarser than a cell.
            squares.append(Square(origin, (faces - origin).astype("<f4"), settings))
    return Baked(np.concatenate([np.empty((0, 3, 3)), *reused(_bake, squares, program, version)]))


def _bake(squares: list[Square], program: str | None, version: str | None) -> list[np.ndarray]:
    """In one run of Godot, which is slow to start."""
    if not squares:
        return []
    godot = find_godot(program)
    if (found := godot_version(godot)) != version:
        raise BuildError(f"A worker has Godot {found}, and the build began with {version}. Install the same on both.")
    with tempfile.TemporaryDirectory() as scratch:
        folder, listed = Path(scratch), [{"faces": len(each.faces), **each.settings} for each in squares]
        (folder / "project.godot").touch()
        (folder / "squares.json").write_text(json.dumps(listed), encoding="utf-8")
        np.concatenate([each.faces for each in squares]).tofile(folder / "source.bin")
        counts = run_script(godot, folder, Path(__file__).with_name("bake.gd"), seconds=1800)
        baked = np.fromfile(folder / "baked.bin", "<f4").reshape(-1, 3, 3)
    own = np.split(baked, np.cumsum(counts, dtype=int)[:-1])
    return [faces + square.origin for faces, square in zip(own, squares, strict=True)]


def _faces_of(source: Source, low: np.ndarray, margin: float) -> tuple[np.ndarray, bool]:
    """Those round a square, and whether any belong to a structure."""
    low, high = low - margin, low + SQUARE + margin
    cols, rows = (
        slice(max(np.searchsorted(along, first) - 1, 0), np.searchsorted(along, last) + 1)
        for along, first, last in zip((source.x, source.z), low, high, strict=True)
    )
    grid = np.stack(np.broadcast_arrays(source.x[cols], source.height[rows, cols], source.z[rows, None]), axis=-1)
    first, east, south, last = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
    ground = np.stack([first, south, east, east, south, last], axis=2).reshape(-1, 3, 3)
    built = touching(source.faces, low, high)
    dry = ground[np.isfinite(ground[..., 1]).all(axis=1)]
    return np.concatenate([dry, built, touching(source.trunks, low, high)]), len(built) > 0


def _cell(berth: float, is_built: bool) -> float:
    """A whole number of them make a square."""
    cells, largest = FINE if is_built else COARSE
    return SQUARE / math.ceil(SQUARE / np.clip(berth / cells, FINEST, largest) - UNDER)


def _settings(faces: np.ndarray, is_built: bool, baking: Baking) -> tuple[dict[str, Any], float]:
    """A square's bounds and its NavigationMesh's properties, then the height from which they are measured."""
    character, cell = baking.character, _cell(baking.berth, is_built)
    bottom = math.floor(faces[..., 1].min()) - 1
    tall = math.ceil(faces[..., 1].max() + character.height) + 1 - bottom
    layer = max(cell / LAYERS, tall / MOST_LAYERS)
    slope = max(character.slope_limit - baking.slope_margin, character.slope_limit / 2)
    # Recast takes a slope for steps a cell long. A stock character climbs only what its round foot rides over.
    rides = RIDES * character.radius * (1 - math.cos(math.radians(character.slope_limit)))
    climb = max(round(cell * math.tan(math.radians(slope)) / layer), math.floor(rides / layer), 2)
    radius = math.ceil(baking.berth / cell - UNDER)
    border = (radius + BORDER) * cell
    mesh = {
        "cell_size": cell,
        "cell_height": layer,
        "border_size": border - UNDER * cell,
        "agent_radius": (radius - UNDER) * cell,
        "agent_height": character.height,
        "agent_max_climb": (climb + UNDER) * layer,
        "agent_max_slope": slope,
        "region_min_size": SPECK / cell,
        "edge_max_error": 1.0,
        "detail_sample_distance": SAMPLED / cell,
        "detail_sample_max_error": baking.tolerance / layer,
        "filter_walkable_low_height_spans": True,
    }
    return {"border": border, "side": SQUARE + 2 * border, "tall": tall, "mesh": mesh}, bottom
