"""Cuts a baked mesh along the edges of roads. Godot's bake marks no areas, and only a region has a layer and a cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from pipeline.stages.export.navigation.drape import heights_on
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.scene import Path

THIN = 0.001  # m; a face no wider has no plane, and the crack that it leaves is sewn up
STRAY = 0.2  # m by which a road's outline is simplified
OVER = 1.5  # m over or under a road from which a floor is another storey


@dataclass(frozen=True, eq=False)
class Surface:
    """Faces as in `Baked`, and which of them are on a road."""

    faces: np.ndarray
    on_road: np.ndarray


def twice_area(faces: np.ndarray) -> np.ndarray:
    """In plan; it is positive for a face that is clockwise from above."""
    (ax, az), (bx, bz) = np.moveaxis(faces[:, 1:, ::2] - faces[:, :1, ::2], 0, -1)
    return ax * bz - az * bx


def cut_along(faces: np.ndarray, roads: Sequence[Path]) -> Surface:
    faces = faces[np.abs(twice_area(faces)) > THIN * np.ptp(faces[:, :, ::2], axis=1).max(axis=1)]
    if not roads or not len(faces):
        return Surface(faces, np.zeros(len(faces), bool))
    lines = [shapely.LineString(road.points[:, ::2]).simplify(STRAY) for road in roads]
    outline = shapely.union_all(shapely.buffer(lines, [road.width / 2 for road in roads], quad_segs=2))
    shapely.prepare(outline)
    plans = shapely.polygons(faces[:, :, ::2])
    met = shapely.intersects(outline, plans)
    inside = _pieces(faces[met], shapely.intersection(plans[met], outline))
    others = np.concatenate([faces[~met], _pieces(faces[met], shapely.difference(plans[met], outline))])
    return Surface(np.concatenate([inside, others]), np.r_[_level_with(roads, inside), np.zeros(len(others), bool)])


def _pieces(faces: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """The triangles of each shape, on the plane of its face."""
    triangles, owner = shapely.get_parts(shapely.constrained_delaunay_triangles(shapes), return_index=True)
    plan = shapely.get_coordinates(shapely.orient_polygons(triangles)).reshape(-1, 4, 2)[:, :3]
    return np.stack([plan[..., 0], heights_on(faces[owner], plan), plan[..., 1]], axis=2)


def _level_with(roads: Sequence[Path], faces: np.ndarray) -> np.ndarray:
    """Which lie on a road, and not under its bridge or on a roof over it."""
    middles, level = faces.mean(axis=1), np.zeros(len(faces), bool)
    for road in roads:
        line, reach = Polyline(road.points), road.width / 2 + 1
        scale = np.array([reach, OVER, reach])
        level |= KDTree(line.at(line.even_stations(0.5)) / scale).query(middles / scale, p=np.inf)[0] < 1
    return level
