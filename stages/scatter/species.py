"""A layer's shapes, near and far, from a built-in form or from the user's models."""

import hashlib
from dataclasses import replace

import numpy as np

from pipeline import Files, stage
from pipeline.stages.art.asset import Asset, read_assets
from pipeline.stages.art.surfaces import WHITE, Surface, bounds_of
from pipeline.stages.geometry.forms import mesh_of, ring
from pipeline.stages.model.mesh import Mesh, join_meshes
from pipeline.stages.model.scatter import Species, Variant
from pipeline.stages.scatter.forms import variants_of
from pipeline.stages.scatter.keys import Layer

MODEL = "model"  # the material of users' models; one with a texture has that texture's digest after it
SUNK = 0.07  # of a model's height, so that its foot meets the ground on a slope
KNEE = 0.12  # of a shape's height; what lies under this is its trunk
SHADE = 0.5  # of a crown's radius, that other things keep out of
SLENDER = 0.3  # of a crown's radius; a thinner foot is a trunk
SPECKS = 4000  # points on a shape's surface by which it is measured
FAR = ((5, (0.12, 0.8)), (4, (0.25,)))  # for each far shape: its sides, and the shares of the surface under its rings


@stage(over="scatter_layers")
def species(*, key: str, item: Layer) -> Species:
    stand_ins = [Variant((mesh,), mesh) for mesh in variants_of(item.form, item.tall or item.form_tall)]
    textures: dict[str, np.ndarray] = {}
    assets = _assets(key, item)
    variants = [
        _modelled(each, item.tall, textures) if each.surfaces else replace(stand_ins[0], scene=each.path)
        for each in assets
    ]
    made = species_of(variants or stand_ins, item.spacing)
    notes = []
    if item.tall is None and any(each.model for each in assets):
        notes.append(f"scatter.{key} keeps its model's own height, {made.tall:.2g} m. scatter.{key}.tall changes it.")
    if item.tall is not None and not all(each.model for each in assets):
        notes.append(f"scatter.{key}: a Godot scene keeps its own size. The height given is its stand-in's.")
    return replace(made, textures=textures, notes=tuple(notes))


@stage(over="scatter_layers", target="godot")
def species_files(*, key: str, item: Layer) -> Files:
    return {f"godot/world/{path}": data for asset in _assets(key, item) for path, data in asset.files.items()}


def _assets(name: str, layer: Layer) -> list[Asset]:
    return read_assets(layer.scenes, f"scatter.{name}.scene", f"scatter/models/{name}")


def _modelled(asset: Asset, tall: float | None, textures: dict[str, np.ndarray]) -> Variant:
    """The model on its foot, with a mesh for each of its textures, which are added to `textures`."""
    low, high = bounds_of(asset.surfaces)
    own = max(high[1] - low[1], 1e-3 * (high - low).max())
    foot = np.array([(low[0] + high[0]) / 2, low[1] + SUNK * own, (low[2] + high[2]) / 2])
    scale = 1.0 if tall is None else tall / (own * (1 - SUNK))
    groups: dict[str, list[Surface]] = {}
    for surface in asset.surfaces:
        name = MODEL
        if surface.texture is not WHITE:
            name = f"{MODEL}_{hashlib.sha256(surface.texture.tobytes()).hexdigest()[:8]}"
            textures[name] = surface.texture
        groups.setdefault(name, []).append(replace(surface, positions=(surface.positions - foot) * scale))
    meshes = (join_meshes([each.mesh(name) for each in group]) for name, group in groups.items())
    plain = join_meshes([each.painted().mesh(MODEL) for group in groups.values() for each in group])
    return Variant(tuple(meshes), plain)


def species_of(variants: list[Variant], spacing: float) -> Species:
    points, colours = _specks(join_meshes([each.plain for each in variants]))
    height, radius = points[:, 1], np.hypot(points[:, 0], points[:, 2])
    tall = max(float(each.plain.positions[:, 1].max()) for each in variants)
    spread = float(np.percentile(radius, 97))
    is_low = height <= max(KNEE * tall, height.min())
    low = radius[is_low]
    stem = float(np.median(low))
    near, far = (_outline(points, colours, tall, sides, shares, variants[0].plain.material) for sides, shares in FAR)
    if stem < SLENDER * spread:
        near = _on_trunk(near, stem, colours[is_low].mean(axis=0))
    trunk = 1.7 * stem, 0.8 * tall, 1.7 * stem
    return Species(tuple(variants), (near, far), spacing, tall, spread, max(float(low.max()), SHADE * spread), trunk)


def _specks(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Points spread evenly over the surface that shows, with their colours."""
    assert mesh.colours is not None
    random, corners = np.random.default_rng(0), mesh.positions[mesh.triangles]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) + 1e-12
    chosen = mesh.triangles[random.choice(len(areas), SPECKS, p=areas / areas.sum())]
    weights = random.dirichlet(np.ones(3), SPECKS)[..., None]
    points, colours = ((values[chosen] * weights).sum(axis=1) for values in (mesh.positions, mesh.colours))
    shows = points[:, 1] >= min(0.0, points[:, 1].max())
    return points[shows], colours[shows]


def _outline(
    points: np.ndarray, colours: np.ndarray, tall: float, sides: int, shares: tuple[float, ...], material: str
) -> Mesh:
    """A spindle from the foot to the tip, as wide as the shape at each ring and of its colour there."""
    order = np.argsort(points[:, 1], kind="stable")

    def band(share: float) -> np.ndarray:
        return order[int(max(share - 0.15, 0) * len(order)) : int((share + 0.15) * len(order)) + 1]

    positions, tints = [np.array([[0.0, -SUNK * tall, 0.0]])], [colours[band(0.1)].mean(axis=0, keepdims=True)]
    for number, share in enumerate(shares):
        near = points[band(share)]
        # Its corners stand out further than the shape, so that it covers as much.
        radius = np.percentile(np.hypot(near[:, 0], near[:, 2]), 85) * (1 + 0.4 / sides)
        plan = ring((0, 0), radius, 2 * sides)[number::2]
        positions.append(np.insert(plan, 1, np.median(near[:, 1]), axis=1))
        tints.append(colours[band(share)].mean(axis=0, keepdims=True).repeat(sides, axis=0))
    positions.append(np.array([[0.0, tall, 0.0]]))
    tints.append(colours[band(1.0)].mean(axis=0, keepdims=True))
    corners = np.vstack(positions)
    here = 1 + np.arange(sides)
    after, top = np.roll(here, -1), sides * (len(shares) - 1)
    faces = [(0 * here, after, here), (here + top, after + top, 0 * here + len(corners) - 1)]
    faces += [(here, after, here + sides), (after, after + sides, here + sides)] * (len(shares) - 1)
    normals = corners - [0, 0.8 * corners[1, 1], 0]
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9)
    return Mesh(corners, normals, np.hstack(faces).T, material, np.vstack(tints).astype(np.uint8))


def _on_trunk(spindle: Mesh, radius: float, colour: np.ndarray) -> Mesh:
    """With its foot drawn up under its lowest ring, and a spike in that foot's place."""
    positions = spindle.positions.copy()
    foot, lowest = positions[0].copy(), positions[1]
    positions[0, 1] = max(foot[1], lowest[1] - 0.4 * np.hypot(*lowest[::2]))
    corners = np.vstack([np.insert(ring((0, 0), 1.8 * radius, 3), 1, foot[1], axis=1), positions[-1]])
    trunk = mesh_of(corners, [(0, 1, 3), (1, 2, 3), (2, 0, 3)], spindle.material)
    return join_meshes(
        [replace(spindle, positions=positions), replace(trunk, colours=np.full((9, 3), colour, np.uint8))]
    )
