"""A model as the surfaces that we can draw ourselves."""

import io
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipeline import InputError
from pipeline.stages.art.model_file import ModelFile
from pipeline.stages.model.materials import material_of
from pipeline.stages.model.mesh import Mesh, linear, srgb

WHITE = np.full((1, 1, 4), 255, np.uint8)


@dataclass(frozen=True, eq=False)
class Surface:
    """Its colour is the linear `tints` of its vertices times the sRGB `texture`, whose top left is at UV (0, 0)."""

    positions: np.ndarray
    normals: np.ndarray
    triangles: np.ndarray
    tints: np.ndarray
    uvs: np.ndarray
    texture: np.ndarray

    @classmethod
    def of(cls, mesh: Mesh) -> Surface:
        tints = np.broadcast_to(linear(np.array(material_of(mesh.material).rgb) / 255), mesh.positions.shape)
        tints = tints if mesh.colours is None else tints * linear(mesh.colours / 255)
        return cls(mesh.positions, mesh.normals, mesh.triangles, tints, np.zeros((len(tints), 2)), WHITE)

    def painted(self) -> Surface:
        """With the texture's colours in its tints, as nearly as its vertices can hold them."""
        tall, wide = self.texture.shape[:2]
        # A vertex often lies on the very edge of its patch of the texture, so each face is sampled a little inside.
        corners = self.uvs[self.triangles]
        cols, rows = np.moveaxis((0.7 * corners + 0.3 * corners.mean(axis=1, keepdims=True)) % 1 * [wide, tall], -1, 0)
        texels = np.full((len(self.tints), 3), 255, np.uint8)
        texels[self.triangles] = self.texture[rows.astype(int) % tall, cols.astype(int) % wide, :3]
        return replace(self, tints=self.tints * linear(texels / 255), texture=WHITE)

    def mesh(self, material: str) -> Mesh:
        colours = np.rint(srgb(np.clip(self.tints, 0, 1)) * 255).astype(np.uint8)
        normals = np.where(self.normals.any(axis=1, keepdims=True), self.normals, [0.0, 1.0, 0.0])
        return Mesh(self.positions, normals, self.triangles, material, colours, uvs=self.uvs)


def bounds_of(surfaces: list[Surface]) -> np.ndarray:
    """The lowest and the highest corner."""
    points = np.concatenate([surface.positions for surface in surfaces])
    return np.array([points.min(axis=0), points.max(axis=0)])


def load_surfaces(model: ModelFile, key: str) -> list[Surface]:
    """Every mesh of the model's scene, where its nodes put it."""
    import trimesh

    data, kind = io.BytesIO(model.files[model.name]), model.name.rpartition(".")[2].lower()
    try:
        scene = trimesh.load_scene(data, kind, resolver=model.named, process=False)
        placed = [scene.graph[node] for node in sorted(scene.graph.nodes_geometry)]
        meshes = [(scene.geometry[name], pose) for pose, name in placed]
        surfaces = [_surface(mesh, pose) for mesh, pose in meshes if len(getattr(mesh, "faces", ()))]
    except (ValueError, KeyError, IndexError, AssertionError, OSError, NotImplementedError) as error:
        raise InputError(f"{key}: {model.name} cannot be read ({error!r}). Export it again.") from None
    if not surfaces or not np.isfinite(bounds := bounds_of(surfaces)).all() or not np.ptp(bounds, axis=0).any():
        raise InputError(f"{key}: {model.name} has no triangles to draw.")
    return surfaces


def _surface(mesh: Any, pose: np.ndarray) -> Surface:
    turn, count = pose[:3, :3], len(mesh.vertices)
    normals = np.asarray(mesh.vertex_normals) @ np.linalg.pinv(turn)
    normals = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    triangles = np.asarray(mesh.faces)[:, :: -1 if np.linalg.det(turn) < 0 else 1]
    positions = np.asarray(mesh.vertices) @ turn.T + pose[:3, 3]
    surface = Surface(positions, normals, triangles, np.ones((count, 3)), np.zeros((count, 2)), WHITE)
    if mesh.visual.kind == "vertex":
        return replace(surface, tints=mesh.visual.vertex_colors[:, :3] / 255)
    if (material := getattr(mesh.visual, "material", None)) is None:
        return surface
    tints = surface.tints * (1.0 if material.baseColorFactor is None else material.baseColorFactor[:3] / 255)
    if (own := mesh.visual.vertex_attributes.get("color")) is not None:
        tints *= own[:, :3] / (np.iinfo(own.dtype).max if own.dtype.kind == "u" else 1)
    if material.baseColorTexture is None or mesh.visual.uv is None:
        return replace(surface, tints=tints)
    texture = np.array(material.baseColorTexture.convert("RGBA"))
    if material.alphaMode in (None, "OPAQUE"):
        texture[..., 3] = 255
    return replace(surface, tints=tints, uvs=np.asarray(mesh.visual.uv) * [1, -1] + [0, 1], texture=texture)
