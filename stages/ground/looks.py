"""What a road's surface looks like, by its class's material."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pipeline.stages.ground.facets import Tint
from pipeline.stages.ground.ribbon import APART, Ribbon
from pipeline.stages.model.mesh import Mesh

PLAIN: Tint = (1.0, 1.0, 1.0)
DASH, LINE = 3.0, 0.12  # m; the length of a dash and of the gap after it, and a painted line's width
TWO_LANES = 5.0  # m; a narrower road has no centre line


@dataclass(frozen=True)
class Stop:
    """A line along the road, at a `share` of the way from the middle to the edge, and `inset` metres back from there.

    The band from here to the next stop is of `material`, or else of the road's own.
    """

    share: float
    inset: float = 0.0
    tint: Tint = PLAIN
    material: str | None = None


@dataclass(frozen=True)
class Look:
    """A `built` road has stone parapets and arched bridges. Any other has timber fences."""

    stops: tuple[Stop, ...] = (Stop(0), Stop(1))
    verge: tuple[str, Tint] = ("gravel", (0.8, 0.78, 0.7))
    dashed: bool = False
    built: bool = False


WORN, WEEDS = (0.88, 0.87, 0.84), (0.7, 0.8, 0.56)
LOOKS = {
    "asphalt": Look((Stop(0), Stop(1, 0.2 + LINE, material="marking"), Stop(1, 0.2), Stop(1)), dashed=True, built=True),
    "gravel": Look(
        (Stop(0, tint=WEEDS), Stop(0.26), Stop(0.62), Stop(0.85, tint=WORN), Stop(1, tint=WORN)), ("gravel", WEEDS)
    ),
    "cobbles": Look(
        (Stop(0, tint=(0.8, 0.8, 0.8)), Stop(0.15), Stop(1, 0.25, material="concrete"), Stop(1)),
        ("stone", (0.9, 0.88, 0.82)),
        built=True,
    ),
    "trail": Look((Stop(0), Stop(0.5), Stop(1, tint=WORN)), ("trail", (0.78, 0.78, 0.72))),
}


def look_of(material: str, *, is_street: bool) -> Look:
    """No weeds or ruts lie between houses."""
    look = LOOKS.get(material, Look())
    return Look() if is_street and not look.built else look


def ribbon_meshes(ribbon: Ribbon, width: float, material: str, look: Look) -> list[Mesh]:
    """Bands side by side, so that a marking lies in the surface and cannot flicker. v is the station, in metres."""
    half = width / 2
    stops = [(max(stop.share - stop.inset / half, 0.0), stop) for stop in look.stops]
    meshes = []
    if look.dashed and width >= TWO_LANES:
        # Whole dashes, with a gap at each end.
        marks = np.linspace(ribbon.stations[0], ribbon.stations[-1], 2 * int(ribbon.length / DASH / 2) + 2)
        stations = np.sort(np.r_[ribbon.stations, marks])
        ribbon = ribbon.at(stations[np.r_[True, np.diff(stations) > APART]])
        painted = np.searchsorted(marks, (ribbon.stations[:-1] + ribbon.stations[1:]) / 2) % 2 == 0
        stops[0] = (edge := LINE / width), stops[0][1]
        for name, pieces in (("marking", painted), (material, ~painted)):
            meshes.append(_band(ribbon, width, name, (-edge, edge), (PLAIN, PLAIN), pieces))
    for (inner, stop), (outer, after) in pairwise(stops):
        name, tints = stop.material or material, (stop.tint, after.tint)
        meshes.append(_band(ribbon, width, name, (inner, outer), tints))
        meshes.append(_band(ribbon, width, name, (-outer, -inner), tints[::-1]))
    return [mesh for mesh in meshes if len(mesh.triangles)]


def _band(
    ribbon: Ribbon,
    width: float,
    material: str,
    shares: tuple[float, float],
    tints: tuple[Tint, Tint],
    pieces: np.ndarray | None = None,
) -> Mesh:
    count = len(ribbon.stations)
    firsts = 2 * (np.arange(count - 1) if pieces is None else np.flatnonzero(pieces))
    normals = np.cross(ribbon.right - ribbon.left, np.gradient(ribbon.centre, axis=0))
    uvs = np.stack(np.broadcast_arrays((np.array(shares) + 1) * width / 2, ribbon.stations[:, None]), axis=-1)
    return Mesh(
        positions=ribbon.across(shares).reshape(-1, 3),
        normals=np.repeat(normals / np.linalg.norm(normals, axis=1, keepdims=True), 2, axis=0),
        triangles=(firsts[:, None] + [0, 1, 3, 0, 3, 2]).reshape(-1, 3),
        material=material,
        colours=np.tile(np.rint(255 * np.array(tints)).astype(np.uint8), (count, 1)),
        uvs=uvs.reshape(-1, 2),
    )


def patch_mesh(triangles: np.ndarray, material: str) -> Mesh:
    """A junction's surface, shaded smooth."""
    positions, corners = np.unique(triangles.reshape(-1, 3), axis=0, return_inverse=True)
    corners, normals = corners.reshape(-1, 3), np.zeros_like(positions)
    np.add.at(normals, corners, np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return Mesh(positions, normals, corners, material, np.full(positions.shape, 255, np.uint8), uvs=positions[:, ::2])
