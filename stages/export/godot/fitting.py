"""A user's model on a building's plot: its size, its place, and walls that collide."""

import numpy as np

from pipeline.stages.deck.boxes import axes_of, make_boxes, rotation_of
from pipeline.stages.export.shapes import box_meshes
from pipeline.stages.model.scene import Part

MADE_TO_MEASURE = 1.35  # a model within this factor of a street form's size was made for it
EAVES = 0.06  # of a model's width, by which its walls are taken to stand inside its bounds
WALL = 0.2  # m thick
GANGWAY = 1.0  # m kept free to each side of the way from the door to the middle of the floor

type Corner = tuple[float, float]


def fitted(building: Part, path: str, bounds: np.ndarray | None, tall: float | None, has_own_size: bool) -> list[Part]:
    """The scene's node, and for a model that is scaled, its walls. A street form `has_own_size`."""
    as_made = Part(f"{building.id}/Form", "forms", at=building.at, yaw=building.yaw, scene=path)
    if bounds is None:
        return [as_made]
    size, middle = np.maximum(bounds[1] - bounds[0], 1e-9), bounds.mean(axis=0)
    plot = np.array(building.metadata["size"])
    scale = float((plot / size)[::2].min()) if tall is None else tall / size[1]
    is_centred = (np.abs(middle) < size / 4)[::2].all()
    if tall is None and has_own_size and is_centred and 1 / MADE_TO_MEASURE < scale < MADE_TO_MEASURE:
        return [as_made]
    size, axes = size * scale, axes_of(rotation_of(building.yaw))
    # Its front comes up to the plot's, as long as the middle of the floor stays well inside it.
    forward = max(0.0, min((plot[2] - size[2]) / 2, (0.5 - EAVES) * size[2] - GANGWAY - WALL))
    at = building.at + ([0, 0, forward] - scale * np.array([middle[0], bounds[0, 1], middle[2]])) @ axes
    form = Part(as_made.id, "forms", at=tuple(at.tolist()), yaw=building.yaw, scale=scale, scene=path)
    door = (np.array(building.sections["buildings"][0]["door"]) - building.at) @ axes.T
    if not (walls := _walls(size, forward, door)):
        return [form]
    low, high = np.array(walls).transpose(1, 0, 2)
    center = building.at + np.insert((low + high) / 2, 1, size[1] / 3, axis=1) @ axes
    sizes = np.insert(high - low, 1, size[1] * 2 / 3, axis=1)
    boxes = make_boxes(center, sizes, rotation_of(building.yaw), tag="wall", material="stone")
    return [form, Part(f"{building.id}/Walls", "forms", colliders=tuple(box_meshes(boxes)))]


def _walls(size: np.ndarray, forward: float, door: np.ndarray) -> list[tuple[Corner, Corner]]:
    """The corners in plan of each wall round the model, with a gap on the way in. One too small to enter has none."""
    half, deep = (0.5 - EAVES) * size[::2]
    back, front = forward - deep, forward + deep
    crossing = door[0] * min(1.0, front / max(door[2], 1e-9))
    left, right = min(0.0, crossing) - GANGWAY, max(0.0, crossing) + GANGWAY
    if deep < GANGWAY + WALL - 1e-9 or half < GANGWAY + WALL:
        return []
    walls = [((-half, back), (half, back + WALL))]
    if left > WALL - half:
        walls += [((-half, back), (WALL - half, front)), ((-half, front - WALL), (left, front))]
    if right < half - WALL:
        walls += [((half - WALL, back), (half, front)), ((right, front - WALL), (half, front))]
    return walls
