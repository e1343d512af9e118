"""A building's boxes in its own frame: the origin is the middle of the floor, and the door faces +z."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pipeline.stages.deck.boxes import rotation_of
from pipeline.stages.places.street.buildings import Fabric, Form

FLOOR_THICKNESS = 0.2  # m
LEDGE = 0.1  # m that a footing or a flat roof stands out past the walls
TRIM = 0.14  # m: the width of a door's frame and of the lit strip
RELIEF = 0.06  # m that trim, shutters and signs stand out from a wall
SHUTTER = (0.9, 1.1)  # m across and high
SHUTTER_SPACING = 3.2  # m
SIGN_HEIGHT = 0.6  # m


class Box(NamedTuple):
    center: Sequence[float] | np.ndarray
    size: Sequence[float] | np.ndarray
    tag: str
    material: str
    rotation: Sequence[float] | np.ndarray = (0.0, 0.0, 0.0, 1.0)


def between(x: Sequence[float], y: Sequence[float], z: Sequence[float], tag: str, material: str) -> Box:
    """An upright box from its two bounds on each axis, in either order."""
    return Box([(a + b) / 2 for a, b in (x, y, z)], [abs(b - a) for a, b in (x, y, z)], tag, material)


def building_boxes(form: Form, fabric: Fabric, over_ground: float, signed: bool) -> Iterator[Box]:
    """`over_ground` is how far the floor stands over the lowest ground under it."""
    x, z = form.across / 2, form.deep / 2
    yield between((-x, x), (-FLOOR_THICKNESS, 0), (-z, z), "floor", form.skin if form.lit else "boards")
    depth = FLOOR_THICKNESS + over_ground + fabric.footing
    yield between((-x - LEDGE, x + LEDGE), (-depth, -FLOOR_THICKNESS), (-z - LEDGE, z + LEDGE), "under", "footing")
    yield from walls(form, fabric.wall_thickness)
    if form.pitch:
        yield from pitched_roof(form, fabric)
        yield from gables(form, fabric.wall_thickness)
    else:
        top = (form.walls, form.walls + fabric.roof_thickness)
        yield between((-x - LEDGE, x + LEDGE), top, (-z - LEDGE, z + LEDGE), "roof", form.roof)
    yield from door_trim(form)
    yield from lit_strip(form) if form.lit else shutters(form)
    if signed:
        yield sign_board(form, fabric)


def walls(form: Form, thickness: float) -> Iterator[Box]:
    x, z, door, high = form.across / 2, form.deep / 2, form.door[0] / 2, (0, form.walls)
    yield between((-x, x), high, (-z, thickness - z), "wall", form.skin)
    for side in (-1, 1):
        yield between((side * x, side * (x - thickness)), high, (thickness - z, z - thickness), "wall", form.skin)
        yield between((side * door, side * x), high, (z - thickness, z), "wall", form.skin)
    yield between((-door, door), (form.door[1], form.walls), (z - thickness, z), "wall", form.skin)


def on_slope(
    form: Form, side: int, x: Sequence[float], over: Sequence[float], up: Sequence[float], tag: str, material: str
) -> Box:
    """A box that lies `over` one slope of the roof and `up` it from the wall's top. `side` is 1 for the front."""
    pitch = math.radians(form.pitch)
    sin, cos = math.sin(pitch), math.cos(pitch)
    (across, above, along), size = between(x, over, up, tag, material)[:2]
    center = [across, form.walls + along * sin + above * cos, side * (form.deep / 2 - along * cos + above * sin)]
    return Box(center, size, tag, material, rotation_of(0.0, -side * pitch))


def pitched_roof(form: Form, fabric: Fabric) -> Iterator[Box]:
    """Two slabs, sunk a little into the walls so that no light leaks, and run on until their tops meet."""
    pitch, sunk = math.radians(form.pitch), fabric.roof_thickness / 5
    top = fabric.roof_thickness - sunk
    up = (-fabric.eaves / math.cos(pitch), form.deep / 2 / math.cos(pitch) + top * math.tan(pitch))
    x = form.across / 2 + fabric.eaves
    for side in (-1, 1):
        yield on_slope(form, side, (-x, x), (-sunk, top), up, "roof", form.roof)


def gables(form: Form, thickness: float) -> Iterator[Box]:
    """Each triangle is filled by bands that hang under the slopes. What they have to spare is hidden in the wall."""
    pitch = math.radians(form.pitch)
    depth = form.deep / 2 * math.sin(pitch)
    bands = math.ceil(depth * math.cos(pitch) / form.walls)
    for end, side, band in product((-1, 1), (-1, 1), range(bands)):
        x = (end * form.across / 2, end * (form.across / 2 - thickness))
        hang = depth * band / bands
        up = (hang / math.tan(pitch), form.deep / 2 / math.cos(pitch) - hang * math.tan(pitch))
        yield on_slope(form, side, x, (-hang, -hang - depth / bands), up, "wall", form.skin)


def door_trim(form: Form) -> Iterator[Box]:
    """A frame round the doorway, or on a lit form a strip down each side of it."""
    door, height, face = form.door[0] / 2, form.door[1], (form.deep / 2, form.deep / 2 + RELIEF)
    for side in (-1, 1):
        yield between(
            (side * door, side * (door + TRIM)), (0, height), face, "wall", "strip" if form.lit else form.roof
        )
    if not form.lit:
        yield between((-door - TRIM, door + TRIM), (height, height + TRIM), face, "wall", form.roof)


def lit_strip(form: Form) -> Iterator[Box]:
    x, z, high = form.across / 2, form.deep / 2, (form.walls - 2.5 * TRIM, form.walls - 1.5 * TRIM)
    for side in (-1, 1):
        yield between((-x - RELIEF, x + RELIEF), high, (side * z, side * (z + RELIEF)), "wall", "strip")
        yield between((side * x, side * (x + RELIEF)), high, (-z, z), "wall", "strip")


def shutters(form: Form) -> Iterator[Box]:
    """Shut windows, evenly spaced on each side of the door, which give the front its scale."""
    door = form.door[0] / 2 + TRIM
    span = form.across / 2 - door
    count = round(span / SHUTTER_SPACING)
    for side in (-1, 1):
        for index in range(count):
            x = side * (door + span * (index + 0.5) / count)
            center = [x, form.door[1] - 0.2 - SHUTTER[1] / 2, form.deep / 2 + RELIEF / 2]
            yield Box(center, [*SHUTTER, RELIEF], "wall", "boards")


def sign_board(form: Form, fabric: Fabric) -> Box:
    """Over the door: on the wall, or on the roof's edge where the eaves would hide it."""
    pitch = math.radians(form.pitch)
    x, z, bottom = min(form.door[0], form.across / 2 - TRIM), form.deep / 2, form.door[1] + 1.5 * TRIM
    eaves_height = form.walls - fabric.eaves * math.tan(pitch)
    if bottom + SIGN_HEIGHT > eaves_height:
        z += fabric.eaves + fabric.roof_thickness / 2 * math.sin(pitch) if pitch else LEDGE
        bottom = max(bottom, min(eaves_height, form.walls - TRIM))
    return between((-x, x), (bottom, bottom + SIGN_HEIGHT), (z, z + 2 * RELIEF), "wall", "boards")
