"""Shapes seen from above."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from pipeline import kernel
from pipeline.stages.deck.boxes import corners_of
from pipeline.stages.model.mesh import Mesh, bounds_of
from pipeline.stages.model.scene import Instances, Part
from pipeline.stages.pictures.canvas import INK, Canvas
from pipeline.stages.pictures.frame import Frame

TOP = [2, 3, 7, 6]  # a box's upper corners, in turn
FINE = 2
SHADOW = 0.4
DECK, PARAPET = (250, 247, 238), (96, 92, 88)  # in place of concrete, which is lost against rock
UPWARD = 0.1  # the least rise of a normal whose face shows from above
SMALLEST = 0.3  # pixels across a face that is drawn

type Faces = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Corners (face, 4, xyz), colours, and the size of each across."""


def reach_of(part: Part) -> np.ndarray:
    """Points (x, y, z) as far out as its shapes and marks."""
    points = [np.empty((0, 3)), *(mesh.positions for mesh in part.meshes), *(each.at for each in part.instances)]
    marks = [each.at for each in part.markers] + [each.at for each in part.labels]
    points.append(np.reshape(marks + [each.center for each in part.areas], (-1, 3)))
    return np.vstack(points if part.boxes is None else [*points, part.boxes["center"].values])


def draw_roofs(canvas: Canvas, parts: Iterable[Part]) -> None:
    """Every face that looks up, lowest first. A copy of a shape is a diamond of the colour of its top."""
    groups = [faces for part in parts for faces in _faces_of(part, canvas.frame)]
    if not groups:
        return
    corners, colours, across = (np.concatenate(column) for column in zip(*groups, strict=True))
    faces = (canvas.pixels(corners[..., ::2]) - canvas.corner).reshape(-1, 4, 2)
    xs, ys = np.ascontiguousarray(faces.T)
    inside = (xs.max(0) > 0) & (ys.max(0) > 0) & (xs.min(0) < canvas.size[0]) & (ys.min(0) < canvas.size[1])
    seen = np.flatnonzero(inside & (across * canvas.scale[0] > SMALLEST))
    if not len(seen):
        return
    seen = seen[np.argsort(corners[seen, :, 1].mean(axis=1), kind="stable")]
    normal = np.cross(corners[seen, 1] - corners[seen, 0], corners[seen, 3] - corners[seen, 0])
    sunward = -(normal[:, 0] + normal[:, 2]) / np.maximum(np.linalg.norm(normal, axis=1), 1e-9)
    _paint(canvas, faces[seen], np.clip(colours[seen] * (1 + 0.3 * sunward[:, None]), 0, 255).astype(np.uint8))


def _paint(canvas: Canvas, faces: np.ndarray, colours: np.ndarray) -> None:
    least, greatest = bounds_of(faces.reshape(-1, 2))
    low, high = np.maximum(least - 3, 0).astype(int), np.minimum(greatest + 4, canvas.size).astype(int)
    pixels, opaque = np.zeros((high - low)[::-1] * FINE, np.uint32), np.insert(colours, 3, 255, axis=1)
    _fill(np.ascontiguousarray((faces - low) * FINE), opaque.view(np.uint32).ravel(), pixels)
    layer = Image.fromarray(pixels.view(np.uint8).reshape(*pixels.shape, 4)).reduce(FINE)
    corner = tuple((low + canvas.corner).tolist())
    cast = 2 if canvas.scale[0] > 1 else 1
    shadow = layer.getchannel("A").crop((-cast, -cast, layer.width - cast, layer.height - cast))
    canvas.image.paste(INK, corner, shadow.point(lambda cover: cover * SHADOW))
    canvas.image.paste(layer, corner, layer)


@kernel(allocates=False, error_model="numpy")
def _fill(faces: np.ndarray, colours: np.ndarray, pixels: np.ndarray) -> None:
    """Each convex face in turn, over every pixel that it touches, so that a thin wall still shows."""
    for face in range(len(faces)):
        top = bottom = faces[face, 0, 1]
        for corner in range(1, 4):
            top, bottom = min(top, faces[face, corner, 1]), max(bottom, faces[face, corner, 1])
        for row in range(int(max(top, 0.0)), int(min(bottom + 1, len(pixels)))):
            left, right = np.inf, -np.inf
            for corner in range(4):
                x, y = faces[face, corner - 1, 0], faces[face, corner - 1, 1]
                across, down = faces[face, corner, 0] - x, faces[face, corner, 1] - y
                if max(y, y + down) >= row and min(y, y + down) < row + 1:
                    for edge in range(row, row + 2):
                        met = x + across * (min(max((edge - y) / down, 0.0), 1.0) if down else edge - row)
                        left, right = min(left, met), max(right, met)
            for col in range(int(min(max(left, 0.0), pixels.shape[1])), int(min(max(right + 1, 0.0), pixels.shape[1]))):
                pixels[row, col] = colours[face]


def _faces_of(part: Part, frame: Frame) -> Iterator[Faces]:
    if (boxes := part.boxes) is not None and part.box_count:
        names, chosen = np.unique(boxes["material"].values, return_inverse=True)
        colours = np.array([part.material(name).rgb for name in names]).reshape(-1, 3)[chosen]
        tag, concrete = boxes["tag"].values, (boxes["part"].values == "deck") & (names == "concrete")[chosen]
        colours[concrete & (tag == "floor")], colours[concrete & (tag == "wall")] = DECK, PARAPET
        tops = corners_of(boxes)[:, TOP]
        tops[tag == "under", :, 1] -= 1e4  # The top of a pier may stand over the middle of the ramp that it holds.
        yield tops, colours, boxes["size"].values[:, ::2].min(axis=1)
    for mesh in part.meshes:
        if not len(mesh.positions):
            continue
        least, greatest = bounds_of(mesh.positions[:, ::2])
        if (greatest > frame[:2]).all() and (least < frame[2:]).all():
            yield _mesh_faces(mesh, part)
    for instances in part.instances:
        if any(len(mesh.triangles) for mesh in instances.meshes):
            yield _copies(instances, part)


def _colours(mesh: Mesh, part: Part, vertices: np.ndarray) -> np.ndarray:
    tints = np.ones((len(vertices), 3)) if mesh.colours is None else mesh.colours[vertices] / 255
    return tints * part.material(mesh.material).rgb


def _mesh_faces(mesh: Mesh, part: Part) -> Faces:
    triangles = mesh.triangles[mesh.normals[mesh.triangles, 1].mean(axis=1) > UPWARD]
    corners = mesh.positions[triangles[:, [0, 1, 2, 2]]]
    (ax, az), (bx, bz) = ((corners[:, corner, ::2] - corners[:, 0, ::2]).T for corner in (1, 2))
    return corners, _colours(mesh, part, triangles[:, 0]), np.sqrt(np.abs(ax * bz - az * bx))


def _copies(instances: Instances, part: Part) -> Faces:
    meshes = [mesh for mesh in instances.meshes if len(mesh.triangles)]
    top = max(meshes, key=lambda mesh: mesh.positions[:, 1].max())
    radius = max(np.abs(mesh.positions[:, ::2]).max() for mesh in meshes)
    summit = top.positions[:, 1].argmax(keepdims=True)
    diamond = np.array([[-1, 0, 0], [0, 0, 1], [1, 0, 0], [0, 0, -1]]) * radius + top.positions[summit] * [0, 1, 0]
    corners = instances.at[:, None] + instances.scale[:, None, None] * diamond
    return corners, _colours(top, part, summit).repeat(len(corners), axis=0), np.full(len(corners), np.inf)
