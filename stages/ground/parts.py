"""The roads' share of the scene: their surfaces, what holds them up, and their paths."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import shapely

from pipeline import Item, stage
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.ground.bridge import add_bridge
from pipeline.stages.ground.config import Structures, StructuresConfig
from pipeline.stages.ground.facets import Facets, runs_of
from pipeline.stages.ground.looks import Look, look_of, patch_mesh, ribbon_meshes
from pipeline.stages.ground.paving import Patch, Paving, is_laid_here
from pipeline.stages.ground.ribbon import Ribbon, right_of
from pipeline.stages.ground.roadside import FOOT, Rim, Surroundings, add_roadside, add_walls
from pipeline.stages.ground.works import BRIDGE, Works, bed_ring, ring_of
from pipeline.stages.model.earthwork import Earthworks
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.mesh import Mesh, join_meshes
from pipeline.stages.model.road import DECK, Road, RoadClass, RoadClasses, Span
from pipeline.stages.model.scene import Part, Path, Scene

LAYER = "roads"
LOOKED_AT = 6.0  # m past a wall's foot within which the ground matters to a road


@dataclass(frozen=True, eq=False)
class Setting:
    """The finished ground round some roads, and the faces of all that lies on it there."""

    ground: Heightfield
    faces: np.ndarray


def road_path(road: Road, carries: str) -> Path:
    metadata = {
        "class": road.road_class,
        "carries": carries,
        "from": road.start,
        "to": road.end,
        "place": road.place,
        "serves": list(road.serves),
        "spans": [{"kind": span.kind, "first": span.first, "last": span.last} for span in road.spans],
    }
    landings = {"landings": [list(landing) for landing in road.landings]} if road.road_class == DECK else {}
    return Path(road.id, road.points, road.width, metadata | landings)


def wall_spans(road: Road, ribbon: Ribbon, around: Surroundings) -> tuple[Span, ...]:
    """The stretches off the bridges where an edge has a wall under it."""
    stations = Polyline(road.points).stations
    tried = ribbon.at(np.sort(np.r_[stations, (stations[:-1] + stations[1:]) / 2]))
    outward = right_of(Polyline(tried.centre).tangents)
    found = around.needs_wall(Rim(tried.right, outward)) | around.needs_wall(Rim(tried.left, -outward))
    pieces = found[:-1:2] | found[1::2] | found[2::2]
    for span in road.spans:
        pieces[span.first : span.last] = False
    return tuple(Span("wall", first, last) for first, last in runs_of(pieces))


def _by_material(meshes: list[Mesh]) -> tuple[Mesh, ...]:
    materials = sorted({mesh.material for mesh in meshes})
    joint = (join_meshes([mesh for mesh in meshes if mesh.material == material]) for material in materials)
    return tuple(map(_compact, joint))


def _compact(mesh: Mesh) -> Mesh:
    arrays = {name: getattr(mesh, name).astype(np.float32) for name in ("positions", "normals", "uvs")}
    return replace(mesh, triangles=mesh.triangles.astype(np.int32), **arrays)


def _road_part(road: Road, kind: RoadClass, paving: Paving, around: Surroundings) -> Part:
    facets, meshes, look = Facets(), [], look_of(kind.material, is_street=road.place is not None)
    ribbon = Ribbon.along(road.points, road.width)
    for piece, is_bridge in paving.stretches(road, ribbon):
        if is_bridge:
            add_bridge(facets, piece, road.width, around, replace(look, built=look.built or kind.carries == "cars"))
        else:
            for rim in piece.rims():
                add_roadside(facets, Rim.along(rim), around, look, rails=road.place is None)
        is_timber = is_bridge and not look.built and kind.carries != "cars"
        meshes += ribbon_meshes(piece, road.width, *(("boards", Look()) if is_timber else (kind.material, look)))
    spans = tuple(sorted((*road.spans, *wall_spans(road, ribbon, around)), key=lambda span: span.first))
    path = road_path(replace(road, spans=spans), kind.carries)
    return Part(f"Roads/{road.id}", LAYER, meshes=_by_material([*meshes, *facets.meshes()]), paths=(path,))


def _junction_part(patch: Patch, kind: RoadClass, around: Surroundings) -> Part:
    facets, ends = Facets(), patch.node.ends
    is_street = any(end.is_street for end in ends)
    rails = len(ends) > 1 and not is_street  # A road's end may be a way into something.
    for rim in patch.rims:
        add_roadside(facets, Rim.along(rim), around, look_of(kind.material, is_street=is_street), rails=rails)
    meshes = _by_material([patch_mesh(patch.triangles, kind.material), *facets.meshes()])
    return Part(f"Junctions/{patch.node.id}", LAYER, meshes=meshes)


def dress(paving: Paving, setting: Setting, classes: Mapping[str, RoadClass], sizes: Structures) -> tuple[Part, ...]:
    others = [end for node in paving.group.nodes for end in node.others]
    openings = shapely.union_all([shapely.LineString(end.points[:, ::2]).buffer(end.width / 2 + 1) for end in others])
    around = Surroundings(setting.ground, setting.faces, openings, sizes)
    return (
        *(_road_part(road, classes[road.road_class], paving, around) for road in paving.group.roads),
        *(_junction_part(patch, classes[patch.node.ends[0].road_class], around) for patch in paving.patches),
    )


def setting_of(points: np.ndarray, ground: Heightfield, works: Works) -> Setting:
    margin, plan = FOOT * ground.cell + LOOKED_AT, points.reshape(-1, 3)[:, ::2]
    low, high = plan.min(axis=0) - margin, plan.max(axis=0) + margin
    near = works.within(low, high)
    window = ground.around(low, high, margin=1)
    heights = Heightfield(window.tiled("height"), window.cell, origin=window.origin)  # type: ignore[arg-type]
    return Setting(heights, near.faces[near.roles != BRIDGE])


@stage
def road_settings(ground: Heightfield, paving: dict[tuple[str, str], Paving], all_works: Works) -> list[Item[Setting]]:
    return [Item(key, setting_of(own.works.faces, ground, all_works), {"paving": [key]}) for key, own in paving.items()]


@stage(over="road_settings", joins="parts")
def road_parts(
    paving: dict[tuple[str, str], Paving], *, item: Setting, classes: RoadClasses, sizes: StructuresConfig
) -> Scene:
    (own,) = paving.values()
    return Scene(dress(own, item, classes, sizes))


@stage(joins="parts", gathers=["earthworks"])
def terrace_parts(
    ground: Heightfield, all_works: Works, earthworks: dict[str, Earthworks], *, sizes: StructuresConfig
) -> Scene:
    """The walls that hold up pads and beds where their slopes cannot."""
    pads = [pad for each in earthworks.values() for pad in each.pads if not (pad.walled or pad.cut_only)]
    beds = [bed for each in earthworks.values() for bed in each.beds if not bed.cut_only]
    walls: dict[str, Facets] = defaultdict(Facets)
    for name, ring in [*((pad.id, ring_of(pad)) for pad in pads), *((bed.id, bed_ring(bed)) for bed in beds)]:
        setting = setting_of(ring, ground, all_works)
        around = Surroundings(setting.ground, setting.faces, shapely.Polygon(), sizes)
        add_walls(walls[name], Rim.along(ring), around, bare=True)
    meshes = {name: _by_material(list(facets.meshes())) for name, facets in walls.items()}
    return Scene(tuple(Part(f"Terraces/{name}", LAYER, meshes=each) for name, each in meshes.items() if each))


@stage(joins="parts")
def network_parts(level: Level, *, classes: RoadClasses) -> Scene:
    """The junctions' entries, and the paths of the roads that others lay."""
    paths = [
        road_path(road, classes[road.road_class].carries if road.road_class in classes else "walkers")
        for road in level.roads
        if not is_laid_here(road)
    ]
    junctions = [{"id": each.id, "at": [round(value, 3) for value in each.at]} for each in level.junctions]
    entries = Part("Junctions", LAYER, sections={"junctions": junctions})
    return Scene((entries, *(Part(f"Roads/{path.name}", LAYER, paths=(path,)) for path in paths)))
