"""What a user says about the town's buildings."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pipeline import InputError, Key, Range, did_you_mean
from pipeline.stages.model.materials import MATERIALS, material_of

Length = Annotated[float, Range(gt=0, le=100)]
MOST_BUILDINGS = 100  # sharing out plots grows faster than the list does
DOOR_SURROUND = 0.5  # m of wall, at least, over a doorway and on each side of it


@dataclass(frozen=True)
class BuildingKeys:
    form: str = "house"
    sign: str | None = None
    side: Literal["left", "right"] | None = None
    along: Annotated[float, Range(ge=0)] | None = None
    safe_house: bool = False
    id: str | None = None


@dataclass(frozen=True)
class Form:
    across: Annotated[float, Range(ge=2, le=100)]
    deep: Annotated[float, Range(ge=2, le=100)]
    walls: Length
    door: tuple[Length, Length]
    pitch: Annotated[float, Range(ge=0, le=45)]
    skin: str
    roof: str
    lit: bool


@dataclass(frozen=True)
class Fabric:
    wall_thickness: Annotated[float, Range(gt=0.02, le=0.5)]
    roof_thickness: Annotated[float, Range(gt=0, le=1)]
    eaves: Annotated[float, Range(ge=0, le=1)]
    footing: Annotated[float, Range(gt=0)]


FabricConfig = Annotated[Fabric, Key("town")]


def ids_of(buildings: list[BuildingKeys]) -> list[str]:
    """The given id, or the form and its count: house_1, house_2, hall_1. No sign, seed or site changes them."""
    seen: Counter[str] = Counter()
    ids: list[str] = []
    for index, building in enumerate(buildings):
        seen[building.form] += 1
        chosen = building.id or f"{building.form}_{seen[building.form]}"
        if chosen in ids or chosen == "city":
            raise InputError(f"town.buildings.{index}.id: the id {chosen} is taken. Give each building its own.")
        ids.append(chosen)
    return ids


def forms_of(
    buildings: list[BuildingKeys], forms: dict[str, Form], doorway: tuple[float, float], fabric: Fabric, ramp: float
) -> dict[str, Form]:
    """The forms in use, with their doors grown to the least `doorway`, and walls to keep the eaves as high."""
    used = {}
    for index, building in enumerate(buildings):
        if building.form not in forms:
            raise InputError(
                f"town.buildings.{index}.form: expected one of {', '.join(forms)}, got {building.form}."
                + did_you_mean(building.form, forms)
            )
        form, key = forms[building.form], f"town.forms.{building.form}"
        for field, material in (("skin", form.skin), ("roof", form.roof)):
            try:
                material_of(material)
            except KeyError:
                raise InputError(
                    f"{key}.{field}: expected a colour as #rrggbb or one of {', '.join(MATERIALS)}, got {material}."
                ) from None
        width, height = max(form.door[0], doorway[0]), max(form.door[1], doorway[1])
        if width + 2 * DOOR_SURROUND > form.across:
            raise InputError(f"{key}.across: {form.across:g} m is too narrow for a doorway {width:g} m wide.")
        # The eaves come down, and an apron may climb toward them.
        under_eaves = fabric.eaves * (math.tan(math.radians(form.pitch)) + ramp) + fabric.roof_thickness / 4
        walls = max(form.walls, height + max(DOOR_SURROUND, under_eaves))
        used[building.form] = replace(form, door=(width, height), walls=walls)
    return used
