"""What each face is and how high it stands, from noise or from a terrain, and where inhabitants start."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from pipeline import InputError, Key, Range
from pipeline.stages.geometry.chance import draw_at, noise_at
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.geometry.water import water_at, water_level_at
from pipeline.stages.grid.grid import Grid
from pipeline.stages.grid.kinds import LAND, ROCK, VOID, WATER
from pipeline.stages.grid.shape import centroids
from pipeline.stages.model.heightfield import Heightfield

Metres = Annotated[float, Range(ge=-10_000_000, le=10_000_000)]


@dataclass(frozen=True)
class Layout:
    seed: Annotated[int, Key("grid.seed")]
    cell: Annotated[float, Key("grid.cell"), Range(ge=0.001, le=100_000)]
    at: Annotated[tuple[Metres, Metres] | None, Key("grid.at")]
    inhabitants: Annotated[int, Key("grid.inhabitants"), Range(ge=0)]


@dataclass(frozen=True)
class Noise:
    size: Annotated[float, Range(ge=1)]
    octaves: Annotated[int, Range(ge=1, le=12)]
    water: float
    rock: float
    heights: tuple[Metres, Metres, Metres]


@dataclass(frozen=True)
class Drape:
    rock_slope: Annotated[float, Range(gt=0, le=90)]
    terrace: Annotated[float, Range(ge=0)]


NoiseConfig = Annotated[Noise, Key("grid.noise")]
DrapeConfig = Annotated[Drape, Key("grid.terrain")]


class Cover(NamedTuple):
    """Points in metres, each face's kind and top, and the height at which all cubes end below."""

    points: np.ndarray
    kind: np.ndarray
    height: np.ndarray
    base: float


def cover_with_noise(points: np.ndarray, quads: np.ndarray, layout: Layout, noise: Noise) -> Cover:
    """Water, land and rock by two thresholds on noise at each face's centroid."""
    if noise.water > noise.rock:
        raise InputError(f"grid.noise.water ({noise.water:g}) must not be above grid.noise.rock ({noise.rock:g}).")
    # Octaves finer than half a face would cost memory and show nothing.
    octaves = min(noise.octaves, int(np.log2(noise.size)) + 2)
    value = noise_at(layout.seed, centroids(points, quads) / noise.size, octaves)
    kind = np.select([value < noise.water, value > noise.rock], [WATER, ROCK], LAND).astype(np.uint8)
    height = np.array(noise.heights, dtype=np.float32)[kind]
    return Cover(points * layout.cell + (layout.at or (0, 0)), kind, height, min(noise.heights) - layout.cell)


def cover_with_terrain(
    points: np.ndarray, quads: np.ndarray, layout: Layout, drape: Drape, terrain: Heightfield
) -> Cover:
    """Each face at the ground under its centroid: water where that is flooded, rock where it is steep."""
    points = points * layout.cell + (layout.at or terrain.extent / 2)
    x, z = centroids(points, quads).T
    ground = ground_at(terrain, x, z)

    def fall(dx: float, dz: float) -> np.ndarray:
        """The grade across half a face either way, or one way where the ground ends."""
        ahead, behind = ground_at(terrain, x + dx, z + dz) - ground, ground - ground_at(terrain, x - dx, z - dz)
        return np.nan_to_num(np.fmax(ahead, behind) + np.fmin(ahead, behind)) / layout.cell

    steep = np.degrees(np.arctan(np.hypot(fall(layout.cell / 2, 0), fall(0, layout.cell / 2)))) > drape.rock_slope
    level, wet = water_level_at(terrain, x, z), water_at(terrain, x, z)
    kind = np.select([np.isnan(ground), wet, steep], [VOID, WATER, ROCK], LAND).astype(np.uint8)
    top = np.ceil(ground / drape.terrace) * drape.terrace if drape.terrace else ground
    height = np.where(ground <= level, level, top).astype(np.float32)
    return Cover(points, kind, height, float(np.nanmin(terrain.height)) - layout.cell)


def scatter(kind: np.ndarray, neighbours: np.ndarray, count: int, seed: int, chunk: tuple[int, int]) -> np.ndarray:
    """Up to `count` land faces at random, those with land on all four sides first."""
    land = np.flatnonzero(kind == LAND)
    inland = (np.append(kind, VOID)[neighbours[land]] == LAND).all(axis=1)
    turn = draw_at(seed, f"inhabitants {chunk[0]} {chunk[1]}", land, 0) - inland
    chosen = np.argpartition(turn, count)[:count] if count < len(land) else np.arange(len(land))
    return land[chosen[np.argsort(turn[chosen])]].astype(np.int32)


def covered(
    quads: np.ndarray,
    neighbours: np.ndarray,
    edges: np.ndarray,
    cover: Cover,
    layout: Layout,
    chunk: tuple[int, int] = (0, 0),
) -> Grid:
    """The quads in metres, with their cover and their spawn markers."""
    spawns = scatter(cover.kind, neighbours, layout.inhabitants, layout.seed, chunk)
    return Grid(cover.points, quads, neighbours, edges, cover.kind, cover.height, spawns, layout.cell, cover.base)
