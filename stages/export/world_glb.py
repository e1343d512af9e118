"""world.glb: the whole world in one file, for Blender and for other engines."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import shapely
import xarray as xr

from pipeline import Files, Item, Range, stage
from pipeline.stages.deck.boxes import corners_of
from pipeline.stages.export.detail import ALWAYS, chunk_cells, exact_at, threshold_for
from pipeline.stages.export.gltf import Gltf
from pipeline.stages.export.gltf_parts import add_scene
from pipeline.stages.export.landscape import Block, Detail, chunk_name, corner_of, landscape_blocks
from pipeline.stages.export.plant_files import add_plants
from pipeline.stages.export.water_meshes import water_meshes
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.mesh import Mesh
from pipeline.stages.model.road import DECK
from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.model.scene import Path, Scene

STEP = 0.7  # cells between points, so that none is missed at any angle
RANK_STEP = 3  # by which the threshold moves, since each move meshes every block again
LARGEST_EXACT = 10_000  # cells; inside a larger outline, only what stands there has exact ground

Budget = Annotated[int, Range(ge=10_000)]


def points_under(scene: Scene, cell: float) -> np.ndarray:
    """Points (x, z) in every cell that lies under a floor, a road or a small outline."""
    found = [np.empty((0, 2)), *(_under_road(road, cell) for road in scene.roads if road.metadata["class"] != DECK)]
    for part in scene.parts:
        if part.boxes is not None:
            found.append(_under_floors(part.boxes, cell))
        if part.outline is not None and (shape := shapely.Polygon(part.outline)).area < LARGEST_EXACT * cell**2:
            west, north, east, south = shape.bounds
            x, z = np.mgrid[west : east : STEP * cell, north : south : STEP * cell].reshape(2, -1)
            found += [np.column_stack([x, z])[shapely.contains_xy(shape, x, z)], part.outline]
    return np.concatenate(found)


def _under_road(road: Path, cell: float) -> np.ndarray:
    line = Polyline(road.points[:, ::2])
    stations = line.even_stations(STEP * cell)
    across = np.linspace(-0.5, 0.5, int(road.width / (STEP * cell)) + 2) * road.width
    sideways = line.headings[line.piece_at(stations), ::-1] * [1, -1]
    return (line.at(stations) + across[:, None, None] * sideways).reshape(-1, 2)


def _under_floors(boxes: xr.Dataset, cell: float) -> np.ndarray:
    """The city's are left out: they are vast, and stand clear of the ground."""
    floors = boxes.isel(box=(boxes["tag"].values == "floor") & (boxes["part"].values != "city"))
    corners = corners_of(floors)[..., ::2]
    origin, across, along = corners[:, 2], corners[:, 6] - corners[:, 2], corners[:, 3] - corners[:, 2]
    wide, long = (
        np.ceil(np.linalg.norm(side, axis=1) / (STEP * cell)).astype(np.int64) + 2 for side in (across, along)
    )
    box = np.repeat(np.arange(len(origin)), wide * long)
    u, v = np.divmod(np.arange(len(box)) - (np.cumsum(wide * long) - wide * long)[box], long[box])
    return origin[box] + across[box] * (u / (wide[box] - 1))[:, None] + along[box] * (v / (long[box] - 1))[:, None]


@dataclass(frozen=True, eq=False)
class Meshes:
    """Of those chunks of a block that have ground, by row and column."""

    chunks: dict[tuple[int, int], Mesh]


@dataclass(frozen=True)
class Threshold:
    rank: int


@stage(config="export")
def glb_threshold(ground: Ground, terrain_detail: Detail, *, glb_triangles: Budget) -> Threshold:
    is_exact = 2 * np.prod(ground.extent / ground.cell) <= glb_triangles
    least = 0 if is_exact else threshold_for(terrain_detail.tiled("rank"), glb_triangles)
    return Threshold(min(-(-least // RANK_STEP) * RANK_STEP, ALWAYS))


@stage
def glb_detail(ground: Ground, terrain_detail: Detail, glb_threshold: Threshold, scene: Scene) -> Detail:
    """Coarser than Godot's, but exact under all that is walked on."""
    ranks = terrain_detail.tiled("rank")
    if glb_threshold.rank:
        ranks = exact_at(ranks, chunk_cells(ground.shape), ground.cell, points_under(scene, ground.cell))
    return terrain_detail.replaced(rank=ranks, threshold=glb_threshold.rank, notes=())


@stage
def glb_blocks(ground: Ground, glb_detail: Detail) -> list[Item[Block]]:
    return landscape_blocks(ground, glb_detail)


@stage(over="glb_blocks")
def glb_block(*, item: Block) -> Meshes:
    return Meshes({chunk: _single(mesh) for chunk, mesh in item.meshes().items() if mesh})


def _single(mesh: Mesh) -> Mesh:
    """In the precision in which it is written."""
    assert mesh.uvs is not None
    return replace(mesh, positions=mesh.positions.astype(np.float32), uvs=mesh.uvs.astype(np.float32))


@stage(target="glb", writes=["world.glb"])
def glb_file(
    ground: Ground, glb_block: dict[Any, Meshes], scene: Scene, glb_plants: Scatter, species: dict[str, Species]
) -> Files:
    document, metres = Gltf(), chunk_cells(ground.shape) * ground.cell
    holder = document.node("Terrain")
    for chunk, mesh in sorted(pair for block in glb_block.values() for pair in block.chunks.items()):
        document.node(chunk_name(*chunk), mesh, parent=holder, at=corner_of(*chunk, metres))
    for name, mesh in water_meshes(ground).items():
        document.node(name, mesh)
    add_scene(document, scene)
    add_plants(document, glb_plants, species)
    return {"world.glb": document.encode()}
