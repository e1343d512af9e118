"""Shapes seen from above."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image, ImageDraw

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
    inside = (faces.max(axis=1) > 0).all(axis=1) & (faces.min(axis=1) < canvas.size).all(axis=1)
    seen = np.flatnonzero(inside & (across * canvas.scale[0] > SMALLEST))
    if not len(seen):
        return
    seen = seen[np.argsort(corners[seen, :, 1].mean(axis=1), kind="stable")]
    normal = np.cross(corners[seen, 1] - corners[seen, 0], corners[seen, 3] - corners[seen, 0])
    sunward = -(normal[:, 0] + normal[:, 2]) / np.maximum(np.linalg.norm(normal, axis=1), 1e-9)
    _paint(canvas, faces[seen], np.clip(colours[seen] * (1 + 0.3 * sunward[:, None]), 0, 255).astype(int))


def _paint(canvas: Canvas, faces: np.ndarray, colours: np.ndarray) -> None:
    low = np.maximum(faces.min(axis=(0, 1)) - 3, 0).astype(int)
    high = np.minimum(faces.max(axis=(0, 1)) + 4, canvas.size).astype(int)
    layer = Image.new("RGBA", tuple(((high - low) * FINE).tolist()))
    draw = ImageDraw.Draw(layer)
    outlines = ((faces - low) * FINE).reshape(-1, 8).tolist()
    for outline, colour in zip(outlines, colours.tolist(), strict=True):
        draw.polygon(outline, tuple(colour))
    layer = layer.reduce(FINE)
    corner = tuple((low + canvas.corner).tolist())
    cast = 2 if canvas.scale[0] > 1 else 1
    shadow = layer.getchannel("A").crop((-cast, -cast, layer.width - cast, layer.height - cast))
    canvas.image.paste(INK, corner, shadow.point(lambda cover: cover * SHADOW))
    canvas.image.paste(layer, corner, layer)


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
