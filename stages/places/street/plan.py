"""Where each building of a street stands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import shapely

from pipeline import BuildError, InputError, Key, Range
from pipeline.stages.deck.boxes import yaw_of
from pipeline.stages.deck.falls import drops
from pipeline.stages.deck.shape import Rules, left_of
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.character import CharacterConfig
from pipeline.stages.model.place import Building
from pipeline.stages.model.road import Point
from pipeline.stages.model.scene import Marker
from pipeline.stages.places.street.allot import allot
from pipeline.stages.places.street.buildings import BuildingKeys, Fabric, FabricConfig, Form, forms_of, ids_of
from pipeline.stages.places.street.forms import sign_board
from pipeline.stages.places.street.plots import Frontage, Plots, survey_plots
from pipeline.stages.places.street.street import SIDES, StreetConfig, beside, spaced
from pipeline.stages.roads.way.land import place_text

GROUND_STEP = 0.5  # m between the samples under an apron
APRON_VERGE = 0.2  # m by which an apron is wider than its doorway on each side
SWAP_SIDES = 60.0  # m that a building would sooner slide than cross the street
FOOTING_PRICE = 4.0  # m that it would sooner slide than stand on 1 m more of footing, past the first two
RAMP_SPARE = 0.98  # keeps an apron under the limit when a file rounds its rotation
LONGEST_POST = 8.0  # m that a rail reaches down into water or a void


@dataclass(frozen=True)
class Spacing:
    first_door: Annotated[float, Range(ge=0)]
    door_spacing: Annotated[float, Range(gt=0)]
    gap: Annotated[float, Range(ge=0)]


@dataclass(frozen=True)
class Planning:
    forms: dict[str, Form]
    spacing: Annotated[Spacing, Key("town")]
    fabric: FabricConfig
    street: StreetConfig
    character: CharacterConfig


PlanningConfig = Annotated[Planning, Key("town")]


@dataclass(frozen=True)
class Lot:
    """A building, and what else its boxes need. `lowest` is the ground under it.

    `rails` are on its apron's -x and +x sides: how far the posts must reach down, or None for no rail.
    """

    building: Building
    form: Form
    lowest: float
    street_slope: float
    rails: tuple[float | None, ...]
    safe_house: bool


def plan_street(
    front: Frontage, buildings: list[BuildingKeys], planning: Planning, place: str, key: str
) -> tuple[tuple[Lot, ...], tuple[str, ...]]:
    """Each building on its plot, and notes on those that slid. `key` is the street's section of the config."""
    street, character, rules = front.street, planning.character, front.street.rules
    ids = ids_of(buildings)
    # On a steep street, the parapet beside an apron leans over it.
    elbow = max(APRON_VERGE, street.deck.wall_height * math.sin(math.atan(rules.ramp_limit)) - APRON_VERGE / 2)
    # One who stands in a doorway may still be on its apron, a little over the sill.
    doorway = (2 * (character.radius + elbow), rules.clear_height + character.radius * rules.ramp_limit)
    forms = forms_of(buildings, planning.forms, doorway, planning.fabric, rules.ramp_limit)
    plots = {form: plots_for(front, form, forms[form], rules) for form in forms}
    chosen = choose_plots(front, buildings, forms, plots, planning.spacing, key)
    lots, notes = [], []
    for keys, its_id, (side, door) in zip(buildings, ids, chosen.tolist(), strict=True):
        lot = stand(front, replace(keys, id=its_id), forms[keys.form], plots[keys.form], side, door, place)
        lots.append(signed(lot, planning.fabric) if keys.sign else lot)
        if keys.along is not None and abs(front.doors[door] - keys.along) > street.piece:
            notes.append(f"{its_id} slid from {keys.along:g} to {front.doors[door]:.0f} m up the street.")
    return tuple(lots), tuple(notes)


def safe_houses(lots: Sequence[Lot], prefix: str = "") -> list[Marker]:
    safe = [lot.building for lot in lots if lot.safe_house]
    return [
        Marker(f"{prefix}safe_house" + f"_{number}" * (number > 1), each.at, each.yaw, {"building": each.id})
        for number, each in enumerate(safe, 1)
    ]


def apron_width(form: Form) -> float:
    return form.door[0] + 2 * APRON_VERGE


def plots_for(front: Frontage, name: str, form: Form, rules: Rules) -> Plots:
    if apron_width(form) > front.street.stations[1]:
        raise InputError(
            f"The {apron_width(form):g} m apron of a {name} is wider than a piece of the street. "
            f"Narrow town.forms.{name}.door or character.radius, or lengthen street.piece."
        )
    return survey_plots(front, form.across, form.deep, apron_width(form), rules.ramp_limit * RAMP_SPARE, GROUND_STEP)


def choose_plots(
    front: Frontage,
    buildings: list[BuildingKeys],
    forms: dict[str, Form],
    plots: dict[str, Plots],
    spacing: Spacing,
    key: str,
) -> np.ndarray:
    """Each building's (side, door). They would like to alternate from the east side, evenly spaced, in their order."""
    street, rules = front.street, front.street.rules
    widths = np.array([forms[building.form].across + spacing.gap for building in buildings])
    if widths.sum() > 2 * (street.length - street.first_plot + spacing.gap):
        raise BuildError(
            f"{key}.buildings need {widths.sum():g} m of frontage, which a street of {street.length:g} m does not "
            "have. Lengthen street.length, or list fewer."
        )
    step = min(spacing.door_spacing, max(street.length - spacing.first_door, 0) / len(buildings))
    east = int(left_of(front.heading)[0] < 0)
    costs = np.empty((len(buildings), len(SIDES), len(front.doors)))
    for index, building in enumerate(buildings):
        plot = plots[building.form]
        wanted = spacing.first_door + index * step if building.along is None else building.along
        slide = np.abs(front.doors - wanted) * (1 if building.along is None else SWAP_SIDES)
        # The square shares a slide among neighbours and so keeps them in order.
        cost = slide + slide**2 / street.length + FOOTING_PRICE * np.maximum(plot.floor - plot.lowest - 2, 0)
        side = (east + index) % 2 if building.side is None else list(SIDES).index(building.side)
        cost[1 - side] += SWAP_SIDES if building.side is None else np.inf
        costs[index] = np.where(plot.fits, cost, np.inf)

    chosen = allot(costs, front.doors, widths)
    if chosen is None:
        homeless = [str(index) for index, cost in enumerate(costs) if np.isinf(cost).all()]
        which = f"town.buildings.{homeless[0]}" if homeless else f"all {len(buildings)} buildings"
        raise BuildError(
            f"The street at {key}.at={place_text(front.at)} has no room for {which}: a plot must be dry and free, "
            f"with an apron no steeper than {rules.ramp_limit:.2f} (which follows grade). Move {key}.at "
            f"(`survey` ranks the sites), lengthen street.length or street.apron, or list fewer {key}.buildings."
        )
    return chosen


def stand(front: Frontage, keys: BuildingKeys, form: Form, plots: Plots, side: int, door: int, place: str) -> Lot:
    street, rules, left = front.street, front.street.rules, list(SIDES.values())[side]
    floor, street_height, slope = plots.floor[side, door], front.door_heights[door], front.slopes[door]

    def point(out: float, y: float) -> Point:
        x, z = beside(front.at, front.heading, front.doors[door], left * out)
        return float(x), float(y), float(z)

    # The building faces its own +z, so its own +x runs down the street on the left side and up it on the right.
    facing = -left * left_of(front.heading)
    x_along = float(np.sign(left_of(facing) @ front.heading))
    share = spaced(0, street.apron, GROUND_STEP) / street.apron
    rails = []
    for edge in (-x_along, x_along):
        along = edge * apron_width(form) / 2
        x, z = beside(
            front.at, front.heading, front.doors[door] + along, left * (street.width / 2 + share * street.apron)
        ).T
        y = street_height + share * (floor - street_height) + (1 - share) * along * slope
        falls = drops(
            front.land.terrain,
            np.stack([x, y, z], axis=1),
            edge * rules.margin * np.insert(front.heading, 1, 0.0)[None],
        )
        rails.append(float(np.nan_to_num(falls.max(), posinf=LONGEST_POST)) if falls.max() > rules.edge_limit else None)
    at, yaw = point(street.frontage + form.deep / 2, floor), float(yaw_of(facing))
    building = Building(
        id=keys.id or "",
        form=keys.form,
        sign=keys.sign or "",
        at=at,
        yaw=yaw,
        size=(form.across, form.walls, form.deep),
        door=point(street.frontage, floor),
        apron=point(street.width / 2, street_height),
        place=place,
        footprint=shapely.get_coordinates(Area(at[::2], size=(form.across, form.deep), yaw=yaw).shape)[:-1],
        doorway=form.door[0],
    )
    return Lot(building, form, float(plots.lowest[side, door]), float(slope * x_along), tuple(rails), keys.safe_house)


def signed(lot: Lot, fabric: Fabric) -> Lot:
    """With where a game should write the sign: the middle and the size of its board's face."""
    (_, up, out), (across, high, thick) = sign_board(lot.form, fabric)[:2]
    out += thick / 2
    at = np.add(lot.building.at, [out * np.sin(lot.building.yaw), up, out * np.cos(lot.building.yaw)])
    return replace(lot, building=replace(lot.building, sign_at=tuple(at.tolist()), sign_size=(across, high)))
