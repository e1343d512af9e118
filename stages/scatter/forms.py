"""The built-in plants and rocks: faceted meshes one unit tall, coloured by vertex, whose feet reach into the ground."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from pipeline.stages.geometry.forms import ring
from pipeline.stages.model.mesh import Mesh, flat_mesh, join_meshes

type Colours = tuple[tuple[int, int, int], tuple[int, int, int]]
"""In the shade below, and in the light on top."""

VARIANTS = 3
UP = np.array([0.0, 1.0, 0.0])
BARK: Colours = (74, 56, 42), (104, 80, 58)
NEEDLES: list[Colours] = [((44, 74, 50), (82, 122, 70)), ((42, 72, 54), (74, 116, 76)), ((50, 78, 48), (94, 128, 68))]
LEAVES: list[Colours] = [((54, 80, 44), (116, 142, 72)), ((48, 76, 46), (98, 130, 70)), ((64, 84, 42), (136, 148, 74))]
SHRUB: list[Colours] = [((46, 76, 44), (98, 134, 68)), ((60, 80, 44), (128, 140, 74)), ((42, 72, 48), (84, 122, 74))]
STONE: Colours = (98, 96, 90), (164, 158, 146)
ROUNDED = 0.55  # how far the normals of foliage lean from their faces' toward those of a ball


def _piece(triangles: np.ndarray, colours: Colours, random: Generator, rounded: float = 0.0) -> Mesh:
    mesh = flat_mesh(triangles, "")
    height = mesh.positions[:, 1]
    lit = (height - height.min()) / np.ptp(height) + random.uniform(-0.09, 0.09, len(triangles)).repeat(3)
    outward = mesh.positions - mesh.positions.mean(axis=0)
    normals = (1 - rounded) * mesh.normals + rounded * outward / np.linalg.norm(outward, axis=1, keepdims=True)
    tints = colours[0] + lit[:, None] * np.subtract(colours[1], colours[0])
    return replace(
        mesh, normals=normals / np.linalg.norm(normals, axis=1, keepdims=True), colours=tints.astype(np.uint8)
    )


def _rim(center: np.ndarray, radius: np.ndarray | float, sides: int) -> np.ndarray:
    return np.insert(ring(center[::2], radius, sides), 1, center[1], axis=1)


def _fan(rim: np.ndarray, tip: np.ndarray) -> np.ndarray:
    return np.stack([rim, np.roll(rim, -1, axis=0), np.broadcast_to(tip, rim.shape)], axis=1)


def _limb(foot: tuple[float, ...], tip: np.ndarray, radius: float, sides: int, random: Generator) -> Mesh:
    """A spike whose tip is hidden in foliage."""
    return _piece(_fan(_rim(np.array(foot), radius, sides), tip), BARK, random)


def _lump(center: np.ndarray, radii: np.ndarray, corners: int, rough: float, random: Generator) -> np.ndarray:
    """The triangles of an uneven ball."""
    from scipy.spatial import ConvexHull

    up = 1 - (2 * np.arange(corners) + 1) / corners
    turn = np.arange(corners) * np.pi * (3 - 5**0.5) + random.uniform(0, 2 * np.pi)
    points = np.column_stack([np.sqrt(1 - up**2) * np.cos(turn), up, np.sqrt(1 - up**2) * np.sin(turn)])
    points += random.uniform(-rough, rough, points.shape)
    triangles = points[ConvexHull(points).simplices]
    inward = np.linalg.det(triangles) < 0
    triangles[inward] = triangles[inward, ::-1]
    return center + radii * triangles


def _pine(variant: int, random: Generator) -> list[Mesh]:
    tiers, widest, bare = [(5, 0.2, 0.17), (5, 0.17, 0.24), (4, 0.23, 0.2)][variant]
    pieces = [_limb((0, -0.08, 0), np.array([0, 0.85, 0]), 0.03, 5, random)]
    for share in np.arange(tiers) / tiers:
        skirt = bare + (0.95 - bare) * share
        center = np.array([random.uniform(-0.008, 0.008), skirt, random.uniform(-0.008, 0.008)])
        radii = (
            widest * (1 - 0.82 * share) * np.roll([1.08, 0.84] * 4, round(share * tiers)) * random.uniform(0.9, 1.1, 8)
        )
        rim = _rim(center, radii, 8)
        rim[:, 1] -= 0.45 * (radii - radii.mean())  # long boughs droop
        tip, hollow = center + UP * min(0.34, 1 - skirt), center + UP * 0.03
        pieces.append(_piece(np.vstack([_fan(rim, tip), _fan(rim[::-1], hollow)]), NEEDLES[variant], random))
    return pieces


def _broadleaf(variant: int, random: Generator) -> list[Mesh]:
    wide, boughs = [(0.29, 3), (0.33, 4), (0.23, 3)][variant]
    crown = np.array([0, 0.72, 0])
    lumps = [_lump(crown, np.array([wide, 0.29, wide]), 16, 0.1, random)]
    pieces = [_limb((0, -0.1, 0), crown + UP * 0.2, 0.042, 5, random)]
    for x, z in ring((0, 0), wide * random.uniform(0.6, 0.85, boughs), boughs):
        center = np.array([x, random.uniform(0.44, 0.6), z])
        lumps.append(_lump(center, wide * random.uniform(0.6, 0.76) * np.array([1, 0.85, 1]), 12, 0.1, random))
        pieces.append(_limb((0, random.uniform(0.16, 0.26), 0), center + UP * 0.05, 0.022, 3, random))
    return [*pieces, *(_piece(lump, LEAVES[variant], random, ROUNDED) for lump in lumps)]


def _bush(variant: int, random: Generator) -> list[Mesh]:
    lumps = [_lump(np.array([0, 0.35, 0]), np.array([0.68, 0.7, 0.68]), 12, 0.12, random)]
    for x, z in ring((0, 0), random.uniform(0.4, 0.62, 3), 3)[: 2 + variant % 2]:
        lumps.append(_lump(np.array([x, 0.12, z]), np.full(3, random.uniform(0.42, 0.56)), 9, 0.12, random))
    return [_piece(lump, SHRUB[variant], random, ROUNDED) for lump in lumps]


def _rock(variant: int, random: Generator) -> list[Mesh]:
    radii = np.array([(1.0, 0.9, 0.85), (1.2, 0.85, 0.8), (0.85, 0.95, 0.75)][variant])
    lumps = [_lump(np.array([0, 0.12, 0]), radii, 16, 0.2, random)]
    lumps += [_lump(np.array([0.5, -0.05, 0.7]), 0.5 * radii, 9, 0.2, random)] * (variant != 1)
    return [_piece(lump, STONE, random) for lump in lumps]


FORMS: dict[str, Callable[[int, Generator], list[Mesh]]] = {
    "pine": _pine,
    "broadleaf": _broadleaf,
    "bush": _bush,
    "rock": _rock,
}


def variants_of(form: str, tall: float) -> list[Mesh]:
    """Each has one material, which is named for the form."""
    meshes = []
    for variant in range(VARIANTS):
        pieces = FORMS[form](variant, np.random.default_rng([variant, *form.encode()]))
        scale = tall / max(piece.positions[:, 1].max() for piece in pieces)
        meshes.append(join_meshes([replace(each, positions=each.positions * scale, material=form) for each in pieces]))
    return meshes
