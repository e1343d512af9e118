"""Plants and rocks as Godot draws them: MultiMeshes in nested squares, each of which gives way to those inside it.

A square shows one cheap shape for its whole layer until the camera comes near. The smallest then show every variant.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from pipeline import Files, InputError, Key, Range, file_name, stage
from pipeline.stages.export.godot.instances import TRANSFORM_3D
from pipeline.stages.export.godot.own_art import OwnArt, OwnArtConfig
from pipeline.stages.export.godot.packed_scene import PackedScene
from pipeline.stages.export.godot.resource import Inner, array_mesh, resource
from pipeline.stages.export.godot.solids import add_mesh_shape
from pipeline.stages.export.godot.streaming import Index
from pipeline.stages.export.godot.tscn import Scene, transform
from pipeline.stages.export.shapes import box_meshes, poses, stand_ins
from pipeline.stages.model.mesh import Mesh
from pipeline.stages.model.names import node_name
from pipeline.stages.model.scatter import DENSITY, Scatter, Species

FOLDER = "godot/world/scatter"
SIDES = (512, 256, 128, 64, 32)  # m
MIDDLE = 128  # m; squares of this side or less are near enough to cast shadows
NEAR = 1.1  # sides from a square's middle within which it gives way
CROWDED = 1.5  # crowns' radii; from afar, a denser layer is thinned to this spacing
TINT = np.array([0.26, 0.17, 0.12])  # the most by which an instance's red, green and blue are darkened
ANY_SHADOW, LONG_SHADOW = 0.8, 3.0  # m; the height from which a layer casts shadows nearby, and further off too
OUT_OF_REACH = 4.0  # m; a taller trunk needs no top, and none needs a bottom
CASTER = 0.85  # the size of the shape that casts a plant's shadow, which must lie inside the plant
CUT_OUT, BOTH_SIDES, NO_SHADOW, ONLY_SHADOW = 2, 2, 0, 3


@dataclass(frozen=True)
class Drawing:
    sight: Annotated[float, Range(gt=0)]
    tile_triangles: Annotated[int, Range(ge=1000)]


def _tile_name(key: tuple[int, int]) -> str:
    return f"Tile_{key[1]}_{key[0]}"


def _material_file(layer: str, material: str) -> str:
    return f"materials/{file_name(layer)}.{material}.res"


@stage(target="godot", over="scatter_tiles")
def plant_tile_files(
    scatter_tile: Scatter,
    species: dict[str, Species],
    *,
    key: tuple[int, int],
    drawing: Annotated[Drawing, Key("planting")],
    art: OwnArtConfig,
) -> Files:
    if not len(scatter_tile):
        return {}
    writer = TileWriter(_tile_name(key), drawing, art)
    for name in scatter_tile.layers:
        if len(own := scatter_tile.of(name)):
            writer.add_layer(name, own, species[name])
    return writer.files()


@stage(target="godot", over="scatter_layers")
def plant_material_files(species: Species, *, key: str) -> Files:
    """Those with a texture, which is too large to repeat in every tile."""
    materials = {name: _material(name, species.textures) for name in sorted(species.textures)}
    return {
        f"{FOLDER}/{_material_file(key, name)}": resource(each.kind, each.properties)
        for name, each in materials.items()
    }


@stage(target="godot", config="planting")
def plant_scene_files(
    scatter_tile: dict[Any, Scatter], species: dict[str, Species], *, max_scenes: Annotated[int, Range(ge=0)]
) -> Files:
    for name, kind in species.items():
        as_nodes = [number for number, variant in enumerate(kind.variants) if variant.scene]
        count = sum(np.isin(tile.of(name).variant, as_nodes).sum() for tile in scatter_tile.values()) if as_nodes else 0
        if count > max_scenes:
            raise InputError(
                f"scatter.{name}.scene: each of its {count:,} copies of a Godot scene would be a node; the limit, "
                f"planting.max_scenes, is {max_scenes:,}. Give a .gltf or .glb, or raise scatter.{name}.spacing."
            )
    scene, index = Scene(f"{FOLDER}/scatter.tscn", "Scatter"), Index("scatter")
    for name, plan in ((_tile_name(key), tile.at[:, ::2]) for key, tile in scatter_tile.items() if len(tile)):
        scene.node(name, instance=f"{name.lower()}.tscn")
        index.add(f"{FOLDER}/{name.lower()}.tscn", plan.min(axis=0), plan.max(axis=0))
    return scene.files() | index.files() if species else {}


class TileWriter:
    """The copies lie in a binary scene, which cannot name files beside it, so a text scene adds any that they need."""

    def __init__(self, name: str, drawing: Drawing, art: OwnArt) -> None:
        self._stem, self._drawing, self._art = name.lower(), drawing, art
        self._scene, self._copies = Scene(f"{FOLDER}/{self._stem}.tscn", name), PackedScene("Copies")
        self._scene.editable(self._scene.node("Copies", instance=f"{self._stem}/copies.scn"))
        self._shapes: dict[int, Inner] = {}
        self._materials: dict[str, Inner] = {}
        self._files: dict[str, str] = {}  # of the materials of the layer at hand that have one

    def files(self) -> Files:
        return self._scene.files() | {f"{FOLDER}/{self._stem}/copies.scn": self._copies.encode()}

    def add_layer(self, name: str, own: Scatter, kind: Species) -> None:
        self._files = {each: _material_file(name, each) for each in kind.textures} | self._art.replaced
        scenes = [self._art.usable(variant.scene) for variant in kind.variants]
        is_node = np.array([scene is not None for scene in scenes])[own.variant]
        drawn, label = own.where(~is_node), node_name(name)
        if len(drawn):
            sides = self._sides(kind)
            self._add_squares(drawn, kind, self._copies.node(label, "Node3D", "."), sides, nested=False)
        if drawn.solid.any():
            # One shape for all, since the time to load a body grows with the square of its shapes.
            body = self._scene.node(
                f"{label}_solid", "StaticBody3D", groups=["scatter_solid"], metadata={"layer": name}
            )
            trunks = stand_ins(drawn.where(drawn.solid).copies(name, solid=kind.trunk))
            [boxes] = box_meshes(trunks)
            facing = boxes.normals[boxes.triangles[:, 0], 1]
            met = np.abs(facing) < 0.5 if kind.trunk[1] > OUT_OF_REACH else facing > -0.5
            add_mesh_shape(self._scene, "trunks", replace(boxes, triangles=boxes.triangles[met]), body)
        holder = self._scene.node(f"{label}_scenes") if is_node.any() else "."
        for index in np.flatnonzero(is_node):
            path = scenes[own.variant[index]] or ""
            path = path if "://" in path else self._scene.path_to(f"godot/world/{path}")
            pose = transform(own.at[index], float(own.yaw[index]), float(own.scale[index]))
            self._scene.node(f"Copy_{index}", parent=holder, instance=path, groups=["scatter"], transform=pose)

    def _sides(self, kind: Species) -> list[int]:
        """Of the nested squares. The smallest keeps to a tile's triangles, and none would show only past sight."""
        each = np.mean([len(variant.plain.triangles) for variant in kind.variants]) * DENSITY / kind.spacing**2
        least = next((side for side in SIDES[1:] if each * side**2 <= self._drawing.tile_triangles), SIDES[-1])
        return [*(side for side in SIDES if side > least and NEAR * side < self._drawing.sight * kind.tall), least]

    def _add_squares(self, own: Scatter, kind: Species, parent: str, sides: list[int], nested: bool) -> None:
        side, *smaller = sides
        end = max(self._drawing.sight * kind.tall + side / 2, 1.01 * NEAR * side)
        properties: dict[str, Any] = {"visibility_range_begin": NEAR * side, "visibility_range_end": end}
        properties |= {"visibility_parent": ".."} if nested else {}
        properties |= {"cast_shadow": NO_SHADOW} if side > MIDDLE or kind.tall < LONG_SHADOW else {}
        share = min(1.0, (kind.spacing / (CROWDED * kind.spread)) ** 2) if side >= MIDDLE else 1.0
        for (col, row), some in _squares(own, side):
            few, mesh = some.thinned(max(share * len(some), 50)), kind.far[side == SIDES[0]]
            square = self._add(f"Far_{col}_{row}", parent, "scatter_far", few, mesh, properties)
            if smaller:
                self._add_squares(some, kind, square, smaller, nested=True)
            else:
                self._add_near(some, kind, square, side)

    def _add_near(self, own: Scatter, kind: Species, square: str, side: int) -> None:
        """One cheap shape casts every variant's shadow, since each caster is drawn again for each of the sun's maps."""
        near = {"visibility_parent": "..", "visibility_range_end": (NEAR + 1.5) * side}
        for number in np.unique(own.variant).tolist():
            alike = own.where(own.variant == number)
            for piece, mesh in enumerate(kind.variants[number].meshes):
                self._add(f"Near_{number}_{piece}", square, "scatter", alike, mesh, near | {"cast_shadow": NO_SHADOW})
        if kind.tall >= ANY_SHADOW:
            inside = replace(own, scale=own.scale * CASTER)
            self._add("Shadows", square, "scatter_far", inside, kind.far[0], near | {"cast_shadow": ONLY_SHADOW})

    def _add(self, name: str, parent: str, group: str, own: Scatter, mesh: Mesh, properties: dict[str, Any]) -> str:
        if id(mesh) not in self._shapes:
            self._shapes[id(mesh)] = array_mesh(mesh)
        rows = np.ones((len(own), 16), np.float32)
        rows[:, :12] = poses(own.at, own.yaw, own.scale)[:, :3].reshape(-1, 12)
        rows[:, 12:15] = 1 - TINT * (np.floor(own.luck * 64 % 1 * 8) / 7)[:, None]
        copies = {
            "transform_format": TRANSFORM_3D,
            "use_colors": True,
            "instance_count": len(own),
            "mesh": self._shapes[id(mesh)],
            "buffer": rows.ravel(),
        }
        properties = properties | {"multimesh": Inner("MultiMesh", copies)}
        if file := self._files.get(mesh.material):
            self._scene.node(name, None, f"Copies/{parent}", material_override=self._scene.external("Material", file))
        else:
            properties["material_override"] = self._materials.setdefault(mesh.material, _material(mesh.material, {}))
        return self._copies.node(name, "MultiMeshInstance3D", parent, group, **properties)


def _squares(own: Scatter, side: int) -> Iterator[tuple[tuple[int, int], Scatter]]:
    cols, rows = (own.at[:, ::2] // side).astype(int).T
    order = np.lexsort((cols, rows))
    for group in np.split(order, np.flatnonzero(np.diff(cols[order]) | np.diff(rows[order])) + 1):
        yield (cols[group[0]], rows[group[0]]), own.where(group)


def _material(name: str, textures: Mapping[str, np.ndarray]) -> Inner:
    properties: dict[str, Any] = {
        "resource_name": name,
        "vertex_color_use_as_albedo": True,
        "vertex_color_is_srgb": True,
    }
    properties["metallic_specular"] = 0.1
    if (texture := textures.get(name)) is not None:
        properties["albedo_texture"] = Inner("ImageTexture", {"image": _image(texture)})
        if texture[..., 3].min() < 128:  # leaves on cards
            properties |= {"transparency": CUT_OUT, "cull_mode": BOTH_SIDES}
    return Inner("StandardMaterial3D", properties)


def _image(texture: np.ndarray) -> Inner:
    """With its mipmaps."""
    from PIL import Image

    levels = [Image.fromarray(texture)]
    while max((last := levels[-1]).size) > 1:
        levels.append(last.resize((max(last.width // 2, 1), max(last.height // 2, 1)), Image.Resampling.BOX))
    size = {"width": levels[0].width, "height": levels[0].height, "format": "RGBA8", "mipmaps": True}
    return Inner("Image", {"data": size | {"data": b"".join(level.tobytes() for level in levels)}})
