"""A writer of Godot 4 text scenes. Every `str` is written as text; only `Code` is written as it stands."""

import math
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pipeline import Files, file_name
from pipeline.stages.export.godot.patterns import METRES, texture_of
from pipeline.stages.export.godot.resource import mesh_resource
from pipeline.stages.model.materials import MATERIALS, Material, material_of
from pipeline.stages.model.mesh import Mesh, with_uvs
from pipeline.stages.model.names import identifier

LEGAL_NAME = re.compile(r"[\w-]+", re.ASCII)
ESCAPES = {0: "\ufffd", ord("\\"): "\\\\", ord('"'): '\\"'} | {code: f"\\u{code:04x}" for code in range(1, 32)}
MATTE = 0.8  # The roughness from which a material has a grain.
GRAINS = {"grain": (4.0, 0.88), "ground": (16.0, 0.74), "water": (23.0, 0.86)}  # m between repeats, and darkest shade


class Code(str):
    """A value already in Godot's syntax."""


def call(constructor: str, numbers: Iterable[float]) -> Code:
    """A value such as `Vector3(1, 2, 3)`, with digits enough for single precision."""
    return Code(f"{constructor}({', '.join([f'{number + 0.0:.9g}' for number in numbers])})")


def vector(numbers: Sequence[float] | np.ndarray) -> Code:
    return call(f"Vector{len(numbers)}", numbers)


def transform(at: Iterable[float], yaw: float = 0.0, scale: float = 1.0) -> Code:
    cos, sin = round(math.cos(yaw), 9) * scale, round(math.sin(yaw), 9) * scale
    return call("Transform3D", [cos, 0, sin, 0, scale, 0, -sin, 0, cos, *at])


def matrix(pose: np.ndarray) -> Code:
    """A transform from its 4 × 4 matrix."""
    return call("Transform3D", [*pose[:3, :3].ravel().round(9), *pose[:3, 3].round(5)])


def literal(value: Any) -> str:
    match value:
        case Code():
            return value
        case str():
            return f'"{value.translate(ESCAPES)}"'
        case bool():
            return str(value).lower()
        case None:
            return "null"
        case dict():
            return "{" + ", ".join(f"{literal(key)}: {literal(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
    return str(value)


def _properties(values: Mapping[str, Any], metadata: Mapping[str, Any] | None = None) -> str:
    values = {**values, **{f"metadata/{identifier(key)}": value for key, value in (metadata or {}).items()}}
    return "".join(f"{name} = {literal(value)}\n" for name, value in values.items())


def resource_name(node: str) -> str:
    """The name of the file for the node at this path."""
    return file_name(node.removeprefix("./").replace("/", ".").lower()) + ".res"


def _groups(groups: Sequence[str]) -> str:
    return f" groups={literal(groups)}" if groups else ""


class Document:
    """The resources of a text file at `path` under `out`. `materials` are files in place of ours, by name.

    Its own files lie in a folder beside it, unless it shares a folder of `textures` and built-in materials.
    """

    def __init__(self, path: str, materials: Mapping[str, str] | None = None, textures: str | None = None) -> None:
        self._path, self._materials, self._folder = path, materials or {}, posixpath.splitext(path)[0]
        self._textures = textures or self._folder
        self._external: dict[tuple[str, str], int] = {}
        self._internal: dict[tuple[str, str], int] = {}
        self._files: Files = {}

    def external(self, kind: str, path: str) -> Code:
        """A file, by its path from this scene's folder or from `res://`."""
        return Code(f'ExtResource("{self._external.setdefault((kind, path), len(self._external) + 1)}")')

    def internal(self, kind: str, **properties: Any) -> Code:
        """A sub-resource. Equal ones are written once."""
        number = self._internal.setdefault((kind, _properties(properties)), len(self._internal) + 1)
        return Code(f'SubResource("{number}")')

    def material(self, mesh: Mesh, material: Material | None = None) -> Code:
        """The mesh's material, which is a built-in one unless it is given."""
        if mesh.material in self._materials:
            return self.external("Material", self._materials[mesh.material])
        material = material or material_of(mesh.material)
        if self._textures == self._folder or material != MATERIALS.get(mesh.material):
            return self.internal("StandardMaterial3D", **self.material_properties(mesh, material))
        # A level has hundreds of scenes, and Godot would make the material again for each.
        path = f"{self._textures}/{mesh.material}.{'plain' if mesh.colours is None else 'tinted'}.tres"
        if path not in self._files:
            file = Document(path, textures=self._textures)
            self._files |= file.as_resource("StandardMaterial3D", **file.material_properties(mesh, material))
        return self.external("Material", self.path_to(path))

    def material_properties(self, mesh: Mesh, material: Material | None = None) -> dict[str, Any]:
        material, vertex_colours = material or material_of(mesh.material), mesh.colours is not None
        properties: dict[str, Any] = {
            "resource_name": mesh.material,
            "albedo_color": call("Color", [*np.round(np.array(material.rgb) / 255, 4), 1]),
            "roughness": material.roughness,
            "metallic": material.metallic,
        }
        if vertex_colours:
            properties |= {"vertex_color_use_as_albedo": True, "vertex_color_is_srgb": True}
        if material.glows:
            properties |= {"emission_enabled": True, "emission": properties["albedo_color"]}
        elif mesh.material == "water":
            ripples = self._noise("ripples", {"frequency": 0.035, "fractal_octaves": 3}, as_normal_map=True)
            properties |= self._grain("water")
            properties |= {"normal_enabled": True, "normal_scale": 0.45, "normal_texture": ripples}
        elif material.pattern:
            self._files[path := f"{self._textures}/{material.pattern}.res"] = texture_of(material.pattern)
            properties |= {
                "albedo_texture": self.external("Texture2D", self.path_to(path)),
                "uv1_scale": vector([1 / METRES[material.pattern]] * 3),
            }
        elif material.roughness >= MATTE:
            properties |= self._grain("ground" if mesh.material == "ground" else "grain")
        return properties

    def _grain(self, name: str) -> dict[str, Any]:
        """A surface of one flat colour shows neither distance nor speed."""
        metres, darkest = GRAINS[name]
        return {
            "albedo_texture": self._noise(name, {"frequency": 0.03, "fractal_gain": 0.8}, darkest),
            "uv1_scale": vector([1 / metres] * 3),
            "uv1_triplanar": True,
            "uv1_world_triplanar": True,
        }

    def _noise(self, name: str, noise: dict[str, Any], darkest: float = 0.0, **properties: Any) -> Code:
        """Godot takes 20 ms to make one on loading, so it is a file, which scenes can share."""
        path = f"{self._textures}/{name}.tres"
        if path not in self._files:
            file = Document(path)
            ramp = file.internal("Gradient", colors=call("PackedColorArray", [darkest] * 3 + [1] * 5))
            properties |= {"noise": file.internal("FastNoiseLite", **noise)} | ({"color_ramp": ramp} if darkest else {})
            self._files |= file.as_resource("NoiseTexture2D", width=256, height=256, seamless=True, **properties)
        return self.external("Texture2D", self.path_to(path))

    def attach(self, kind: str, name: str, content: bytes) -> Code:
        """A resource file of this scene's own, in a folder named for the scene."""
        path = f"{self._folder}/{name}"
        self._files[path] = content
        return self.external(kind, self.path_to(path))

    def path_to(self, path: str) -> str:
        """A path under `out`, from this scene's folder."""
        return posixpath.relpath(f"/{path}", posixpath.dirname(f"/{self._path}"))

    def as_resource(self, kind: str, **properties: Any) -> Files:
        """As a .tres."""
        return self._written(f'[gd_resource type="{kind}" format=3]\n', f"[resource]\n{_properties(properties)}")

    def _written(self, heading: str, *body: str) -> Files:
        sections = [
            heading,
            *(
                f'[ext_resource type="{kind}" path={literal(path)} id="{number}"]\n'
                for (kind, path), number in self._external.items()
            ),
            *(f'[sub_resource type="{kind}" id="{number}"]\n{body}' for (kind, body), number in self._internal.items()),
            *body,
        ]
        return {self._path: "\n".join(sections).encode(), **self._files}


class Scene(Document):
    """A scene at `path` under `out`. `files()` gives it with the meshes that it draws, which lie in a folder beside it.

    Nodes are addressed by their path from the root, which is ".".
    """

    def __init__(
        self,
        path: str,
        root: str,
        kind: str = "Node3D",
        *,
        groups: Sequence[str] = (),
        metadata: Mapping[str, Any] | None = None,
        materials: Mapping[str, str] | None = None,
        textures: str | None = None,
        **properties: Any,
    ) -> None:
        super().__init__(path, materials, textures)
        self._editable: list[str] = []
        self._nodes = [f'[node name="{root}" type="{kind}"{_groups(groups)}]\n{_properties(properties, metadata)}']
        self._paths: set[str] = set()

    def node(
        self,
        name: str,
        kind: str | None = "Node3D",
        parent: str = ".",
        *,
        instance: str | None = None,
        groups: Sequence[str] = (),
        metadata: Mapping[str, Any] | None = None,
        **properties: Any,
    ) -> str:
        """Add a node, or an `instance` of a scene file, and return its path.

        With `kind=None` it sets properties of a node that an instance brought in.
        """
        path = name if parent == "." else f"{parent}/{name}"
        if not LEGAL_NAME.fullmatch(name) or path in self._paths:
            raise ValueError(f"expected a new node name of letters, digits, _ and -, got {path!r}")
        self._paths.add(path)
        heading = f'[node name="{name}"'
        if kind and not instance:
            heading += f' type="{kind}"'
        heading += f' parent="{parent}"{_groups(groups)}'
        if instance:
            heading += f" instance={self.external('PackedScene', instance)}"
        self._nodes.append(f"{heading}]\n{_properties(properties, metadata)}")
        return path

    def set_on_root(self, properties: Mapping[str, Any]) -> None:
        """For those that name the scene's resources, which do not exist when it is begun."""
        self._nodes[0] += _properties(properties)

    def editable(self, instance: str) -> None:
        """Godot keeps what is set on an instance's own nodes only if it is marked so, when it saves or exports."""
        self._editable.append(f"[editable path={literal(instance)}]\n")

    def mesh(
        self, name: str, mesh: Mesh, parent: str = ".", material: Material | None = None, **properties: Any
    ) -> str:
        """Add a MeshInstance3D that draws `mesh`."""
        properties["mesh"] = self.attach("ArrayMesh", resource_name(f"{parent}/{name}"), mesh_resource(with_uvs(mesh)))
        properties["surface_material_override/0"] = self.material(mesh, material)
        return self.node(name, "MeshInstance3D", parent, **properties)

    def files(self) -> Files:
        return self._written("[gd_scene format=3]\n", *self._nodes, *self._editable)
