"""What every part must be, so that no exporter fails on it or writes a file that an engine refuses."""

import json
import re
from typing import Any

import numpy as np

from pipeline import BuildError
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.level.extras import Fields, check_material, checked_boxes, checked_entries
from pipeline.stages.model.materials import MATERIALS
from pipeline.stages.model.mesh import Mesh, mesh_name
from pipeline.stages.model.scene import Area, Instances, Marker, Part, Path

OUR_NODES = ("Terrain", "Water", "Scatter", "Navigation", "Markers", "Places")
LISTS: dict[str, Fields] = {
    "buildings": {"id": None, "form": None, "yaw": ()} | dict.fromkeys(("at", "size", "door", "apron"), (3,)),
    "junctions": {"id": None, "at": (3,)},
}
FARTHEST = 1e7  # m from the origin; single precision is a metre out there


def check_part(stage: str, part: Part) -> None:
    lead = f"Stage {stage}: in the part {part.id!r},"
    _text(lead, "id", part.id)
    _text(lead, "layer", part.layer)
    if not all(part.id.split("/")) or part.id.split("/")[0].title() in OUR_NODES:
        raise BuildError(f"{lead} expected an id such as Mills/east, and not under {', '.join(OUR_NODES)}.")
    _numbers(lead, "at and yaw", [*part.at, part.yaw], (4,))
    _json(lead, "metadata", part.metadata)
    _json(lead, "sections", part.sections)
    if part.scene is not None:
        _text(lead, "scene", part.scene)
    for name, fields in LISTS.items():
        checked_entries(stage, part.sections, name, fields)
    for building in part.sections.get("buildings", ()):
        _numbers(lead, f"footprint of {building['id']!r}", np.array(building.get("footprint")), (None, 2), least=3)
        if not isinstance(building.get("sign"), str):
            raise BuildError(f"{lead} expected the sign of {building['id']!r} to be text, which may be empty.")
    if part.outline is not None:
        _numbers(lead, "outline", part.outline, (None, 2), least=3)
    if len({name.lower() for name in MATERIALS | part.materials}) < len(MATERIALS | part.materials):
        raise BuildError(f"{lead} a material's name differs from another's only by case: {', '.join(part.materials)}.")
    for name, material in part.materials.items():
        if not re.fullmatch("#[0-9a-fA-F]{6}", str(material.colour)):
            raise BuildError(f"{lead} expected the colour of {name!r} as #rrggbb, got {material.colour!r}.")
        _numbers(lead, f"roughness and metallic of {name!r}", [material.roughness, material.metallic], (2,), 0, 1)
    for meshes in ((*part.meshes, *part.colliders), *(each.meshes for each in part.instances)):
        _check_mesh_names(lead, meshes)
    if part.boxes is not None:
        checked_boxes(f"Stage {stage}: the part {part.id!r}", part.boxes, part.materials)
    for field, meshes in (("meshes", part.meshes), ("colliders", part.colliders)):
        for index, mesh in enumerate(meshes):
            _check_mesh(lead, f"{field}[{index}]", mesh, part)
    for instances in part.instances:
        _check_instances(lead, instances, part)
    _check_marks(lead, part)


def _check_marks(lead: str, part: Part) -> None:
    named: list[Path | Area | Marker] = [*part.paths, *part.areas, *part.markers]
    for each in named:
        _text(lead, f"the name of each {type(each).__name__.lower()}", each.name)
        _json(lead, f"the metadata of {each.name!r}", each.metadata)
    for path in part.paths:
        _numbers(lead, f"points of {path.name!r}", path.points, (None, 3), least=2)
        _numbers(lead, f"width of {path.name!r}", path.width, (), 0)
        if path.is_road:
            _check_road(lead, path)
    for area in part.areas:
        _numbers(lead, f"center and yaw of {area.name!r}", [*area.center, area.yaw], (4,))
        _numbers(lead, f"size of {area.name!r}", area.size, (3,), 0)
    for marker in part.markers:
        _numbers(lead, f"at and yaw of {marker.name!r}", [*marker.at, marker.yaw], (4,))
    for label in part.labels:
        _text(lead, "the name of each label", label.name)
        if not isinstance(label.text, str):
            raise BuildError(f"{lead} expected the text of {label.name!r} to be text, got {label.text!r}.")
        _numbers(lead, f"at, yaw and rise of {label.name!r}", [*label.at, label.yaw, label.rise], (5,))
        _numbers(lead, f"size of {label.name!r}", label.size, (2,), 1e-3)


def _check_road(lead: str, road: Path) -> None:
    _text(lead, f"the class of {road.name!r}", road.metadata["class"])
    if not Polyline(road.points).runs.all():
        raise BuildError(f"{lead} two points in a row of the road {road.name!r} are in the same place in plan.")
    for span in road.metadata.get("spans", ()):
        if "kind" not in span or not 0 <= span.get("first", -1) <= span.get("last", -1) < len(road.points):
            raise BuildError(f"{lead} expected the spans of {road.name!r} as kind, first and last, got {span!r}.")


def _check_mesh_names(lead: str, meshes: tuple[Mesh, ...]) -> None:
    """Meshes of one name become one node, and one file."""
    seen: dict[str, tuple[str, str]] = {}
    for mesh in meshes:
        _text(lead, "the material of each mesh", mesh.material)
        _text(lead, "the name of each mesh", "none" if mesh.name is None else mesh.name)
        name = mesh_name(mesh)
        if seen.setdefault(name.lower(), (name, mesh.material.lower())) != (name, mesh.material.lower()):
            raise BuildError(f"{lead} two meshes are named {name!r}, but differ in material or in case.")


def _check_mesh(lead: str, name: str, mesh: Mesh, part: Part) -> None:
    _numbers(lead, f"positions of {name}", mesh.positions, (None, 3))
    count = len(mesh.positions)
    _numbers(lead, f"normals of {name}", mesh.normals, (count, 3))
    if (np.abs(np.einsum("ij,ij->i", mesh.normals, mesh.normals) - 1) > 0.02).any():
        raise BuildError(f"{lead} expected the normals of {name} to be of length 1.")
    for triangles in (mesh.triangles, *(coarser for _, coarser in mesh.levels)):
        _numbers(lead, f"triangles of {name}", triangles, (None, 3), 0, count - 1, kinds="iu")
    if mesh.colours is not None:
        _numbers(lead, f"colours of {name}", mesh.colours, (count, 3), 0, 255, kinds="iu")
    if mesh.uvs is not None:
        _numbers(lead, f"uvs of {name}", mesh.uvs, (count, 2))
    check_material(f"{lead} {name}", mesh.material, part.materials)


def _check_instances(lead: str, instances: Instances, part: Part) -> None:
    name = instances.name
    _text(lead, "the name of its instances", name)
    _numbers(lead, f"at of {name!r}", instances.at, (None, 3))
    _numbers(lead, f"yaw of {name!r}", instances.yaw, (len(instances.at),))
    _numbers(lead, f"scale of {name!r}", instances.scale, (len(instances.at),), 1e-6)
    if instances.solid is not None:
        _numbers(lead, f"solid of {name!r}", instances.solid, (3,), 1e-3)
    for index, mesh in enumerate(instances.meshes):
        _check_mesh(lead, f"meshes[{index}] of {name!r}", mesh, part)


def _text(lead: str, name: str, value: Any) -> None:
    if not isinstance(value, str) or not value:
        raise BuildError(f"{lead} expected {name} to be some text, got {value!r}.")


def _json(lead: str, name: str, value: Any) -> None:
    try:
        json.dumps({key.strip(): each for key, each in value.items()}, allow_nan=False)
    except AttributeError, TypeError, ValueError:
        raise BuildError(f"{lead} expected {name} to be a dict of text, finite numbers, lists and dicts.") from None


def _numbers(
    lead: str,
    name: str,
    value: Any,
    shape: tuple[int | None, ...],
    low: float = -FARTHEST,
    high: float = FARTHEST,
    *,
    least: int = 0,
    kinds: str = "fiu",
) -> None:
    """A None in `shape` stands for any length from `least` up."""
    values = np.asarray(value, dtype=object if isinstance(value, list) and not all(map(np.isscalar, value)) else None)
    fits = values.ndim == len(shape) and all(
        got >= least if wanted is None else got == wanted for got, wanted in zip(values.shape, shape, strict=True)
    )
    if not fits or values.dtype.kind not in kinds:
        sides = ", ".join(f"{least} or more" if side is None else str(side) for side in shape)
        expected = f"{'numbers' if 'f' in kinds else 'whole numbers'} of shape ({sides})" if shape else "a number"
        raise BuildError(f"{lead} expected {name} to be {expected}, got {values.dtype} of shape {values.shape}.")
    if (bad := ~((values >= low) & (values <= high))).any():
        raise BuildError(f"{lead} expected {name} to be from {low:g} to {high:g}, got {values[bad].flat[0]:g}.")
