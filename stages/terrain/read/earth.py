"""Coordinates in any system, on any planet, as metres on the ground. Every format comes through here."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pipeline import InputError
from pipeline.stages.terrain.read import units
from pipeline.stages.terrain.read.raster import Placement, Raster

if TYPE_CHECKING:
    from pyproj import CRS

LATITUDE_AND_LONGITUDE = "EPSG:4326"
STRETCH = 0.01  # a projection that is truer than this keeps its round cell size
# With no system named, cells under the first are degrees, and cells under the second could be degrees or metres.
SURELY_DEGREES, PERHAPS_DEGREES = 0.01, 0.1
FEET = (0.3047, 0.3049)  # m; every country's foot lies between these


def system(stated: str | dict[str, Any]) -> CRS:
    import pyproj

    try:
        return pyproj.CRS.from_cf(stated) if isinstance(stated, dict) else pyproj.CRS(stated)
    except (pyproj.exceptions.CRSError, KeyError, ValueError) as error:
        raise InputError(
            f"the coordinate system {' '.join(str(stated).split())[:60]} is not understood. "
            "Set terrain.crs to one such as EPSG:4326."
        ) from error


def with_system(raster: Raster, crs: str | None) -> Raster:
    """The raster in `crs`, if that is given, and with all that its system says of heights."""
    if not raster.placement:
        if crs:
            raise InputError("it has no coordinates to which terrain.crs could apply. Give terrain.cell instead.")
        return raster
    placement = replace(raster.placement, crs=crs) if crs else raster.placement
    raster = replace(raster, placement=placement)
    for axis in system(placement.crs).axis_info if placement.crs else ():
        if axis.direction in ("up", "down"):
            raster.units = [*raster.units, axis.unit_name]
            raster.positive = "down" if axis.direction == "down" else raster.positive
    return raster


def foot_of(placement: Placement | None) -> float | None:
    """Metres in the foot in which a grid is laid out. None for any other unit."""
    if placement and placement.unit:
        metres = units.metres_in(placement.unit)
    else:
        metres = system(placement.crs).axis_info[0].unit_conversion_factor if placement and placement.crs else None
    return metres if metres and FEET[0] < metres < FEET[1] else None


def cell_of(placement: Placement, notes: list[str]) -> tuple[float, float]:
    """Metres between samples at the middle of the map, eastward and northward."""
    step, middle = np.array(placement.step), np.array(placement.middle)
    if not (np.isfinite([step, middle]).all() and step.min() > 0):
        raise InputError(f"its cells measure {step[0]:g} x {step[1]:g}. Set terrain.cell.")
    crs = system(placement.crs) if placement.crs else None
    if crs is None or (crs.is_vertical and not crs.is_compound):
        crs = system(LATITUDE_AND_LONGITUDE) if _in_degrees(placement, notes) else None
    own = crs.axis_info[0].unit_conversion_factor if crs else 1.0
    if crs and crs.is_geographic:
        return _from_angles(crs, step * own, middle[1] * own, notes)
    metres = units.metres_in(placement.unit) if placement.unit else own
    if not metres:
        raise InputError(f"its coordinates are in {placement.unit!r}, which is not understood. Set terrain.cell.")
    cell = step * metres
    if metres != 1:
        notes.append(f"Cells of {step[0]:g} x {step[1]:g} in the file's unit are {cell[0]:.4g} x {cell[1]:.4g} m.")
    if crs and crs.is_projected:
        true = _unprojected(crs, cell / own, middle * metres / own)
        if np.isfinite(true).all() and not np.allclose(true, cell, rtol=STRETCH, atol=0):
            notes.append(
                f"The projection stretches the ground: its {cell[0]:.4g} m cells cover {true[0]:.4g} x {true[1]:.4g} m."
            )
            # Cells that are as good as square stay so, which spares the heights a resampling.
            cell = np.full(2, true.mean()) if step[0] == step[1] and math.isclose(*true, rel_tol=STRETCH) else true
    return float(cell[0]), float(cell[1])


def _in_degrees(placement: Placement, notes: list[str]) -> bool:
    """For a grid that has coordinates but does not name their system."""
    if placement.unit:
        return units.is_degrees(placement.unit)
    step, (east, north) = max(placement.step), placement.middle
    if step >= PERHAPS_DEGREES or abs(east) > 360 or abs(north) >= 90:
        notes.append("The file names no coordinate system, so its cells are taken as metres.")
        return False
    if step >= SURELY_DEGREES:
        raise InputError(
            f"it names no coordinate system, and its cells of {step:.4g} could be degrees or metres. "
            f"For degrees set terrain.crs={LATITUDE_AND_LONGITUDE}; otherwise give terrain.cell in metres."
        )
    notes.append("The file names no coordinate system, and its cells are so small that they must be degrees.")
    return True


def _from_angles(crs: CRS, step: np.ndarray, latitude: float, notes: list[str]) -> tuple[float, float]:
    """Radians, along the parallel and the meridian of the system's own ellipsoid."""
    if not abs(latitude) < math.pi / 2:
        raise InputError(
            f"its cells are said to be in degrees, but its latitude is {math.degrees(latitude):g}. "
            "Set terrain.crs or terrain.cell."
        )
    planet: Any = crs.get_geod()
    flattening = 1 - planet.es * math.sin(latitude) ** 2
    radius = planet.a / math.sqrt(flattening)
    cell = float(step[0] * radius * math.cos(latitude)), float(step[1] * radius * (1 - planet.es) / flattening)
    notes.append(f"Cells in degrees are {cell[0]:.4g} x {cell[1]:.4g} m at latitude {math.degrees(latitude):.2f}.")
    return cell


def _unprojected(crs: CRS, step: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """The middle cell's sides on the ellipsoid. Not finite where the projection cannot be undone."""
    import pyproj

    globe: Any = crs.geodetic_crs
    try:
        to_angles = pyproj.Transformer.from_crs(crs.to_2d(), globe, always_xy=True)
    except pyproj.exceptions.ProjError:
        return np.full(2, np.nan)
    angles = np.array(to_angles.transform(*(middle + np.array([[0, 0], [step[0], 0], [0, step[1]]])).T))
    lon, lat = np.degrees(angles * globe.axis_info[0].unit_conversion_factor)
    return np.array(globe.get_geod().inv(lon[[0, 0]], lat[[0, 0]], lon[1:], lat[1:])[2])
