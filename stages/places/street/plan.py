"""The `plan_town` stage: where each building stands, and the town's markers and places."""

import math
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
import xarray as xr

from pipeline import BuildError, InputError, Key, Range, stage
from pipeline.stages.deck.boxes import yaw_of
from pipeline.stages.deck.falls import drops
from pipeline.stages.deck.shape import DeckConfig, Rules, RulesConfig, left_of, runs_and_headings
from pipeline.stages.geometry.areas import Area
from pipeline.stages.model.character import CharacterConfig
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.places.seeds.results import Way, WorldSite
from pipeline.stages.places.street.allot import allot
from pipeline.stages.places.street.buildings import Building, Fabric, FabricConfig, Form, forms_of, ids_of
from pipeline.stages.places.street.forms import sign_board
from pipeline.stages.places.street.plots import Frontage, Plots, survey_plots
from pipeline.stages.places.street.street import SIDES, StreetConfig, beside, spaced
from pipeline.stages.places.street.volumes import mouth_place, street_place
from pipeline.stages.roads.way.land import Land, place_text

GROUND_STEP = 0.5  # m between the samples under an apron
APRON_VERGE = 0.2  # m by which an apron is wider than its doorway on each side
SWAP_SIDES = 60.0  # m that a building would sooner slide than cross the street
FOOTING_PRICE = 4.0  # m that it would sooner slide than stand on 1 m more of footing, past the first two
RAMP_SPARE = 0.98  # keeps an apron under the limit when a file rounds its rotation
LONGEST_POST = 8.0  # m that a rail reaches down into water or a void
WAY_CLEARANCE = 1.0  # m between a plot and the way that leads to the street


@dataclass(frozen=True)
class Spacing:
    first_door: Annotated[float, Range(ge=0)]
    door_spacing: Annotated[float, Range(gt=0)]
    gap: Annotated[float, Range(ge=0)]


@stage(config="town", when={"places": None})
def plan_town(
    terrain: Heightfield,
    site: WorldSite,
    relax_heights: Way,
    *,
    name: str,
    buildings: list[Building],
    forms: dict[str, Form],
    spacing: Annotated[Spacing, Key("town")],
    fabric: FabricConfig,
    street: StreetConfig,
    deck: DeckConfig,
    rules: RulesConfig,
    character: CharacterConfig,
) -> xr.Dataset:
    points, first = relax_heights.points, relax_heights.street
    at, yard = site.street[0], site.yard
    spawn = {"name": "spawn", "at": [yard.center[0], yard.level, yard.center[1]], "yaw": yard.yaw}
    attrs: dict[str, Any] = {"name": name, "at": at.tolist(), "buildings": [], "plots": [], "aprons": [], "places": []}
    attrs |= {"markers": [spawn], "figures": {"buildings": len(buildings)}, "notes": []}

    if buildings:
        ids = ids_of(buildings)
        # On a steep street, the parapet beside an apron leans over it.
        elbow = max(APRON_VERGE, deck.wall_height * math.sin(math.atan(rules.ramp_limit)) - APRON_VERGE / 2)
        # One who stands in a doorway may still be on its apron, a little over the sill.
        doorway = (2 * (character.radius + elbow), rules.clear_height + character.radius * rules.ramp_limit)
        forms = forms_of(buildings, forms, doorway, fabric, rules.ramp_limit)
        heading = np.array(site.street_heading)
        way = way_areas(points[: first + 1, ::2], at, heading, street.first_plot, street.width)
        front = Frontage(Land(terrain, [*site.no_plots, *way]), street, at, heading, points[first:, 1])
        plots = {form: plots_for(front, form, forms[form], rules) for form in forms}
        chosen = choose_plots(front, buildings, forms, plots, spacing, rules)
        for building, its_id, (side, door) in zip(buildings, ids, chosen.tolist(), strict=True):
            entry, plot = stand(front, forms[building.form], plots[building.form], side, door, rules)
            attrs["buildings"].append({"id": its_id, "form": building.form, "sign": building.sign or "", **entry})
            attrs["plots"].append(plot)
            if building.sign:
                attrs["buildings"][-1] |= sign_face(forms[building.form], fabric, entry)
            attrs["aprons"].append(
                {"id": its_id, "sill": entry["door"], "street": entry["apron"], "width": plot["apron_width"]}
            )
            if building.safe_house:
                number = len(attrs["markers"])  # the spawn is first
                label = "safe_house" if number == 1 else f"safe_house_{number}"
                marker = {"name": label, "at": entry["at"], "yaw": entry["yaw"], "building": its_id}
                attrs["markers"].append(marker)
            if building.along is not None and abs(front.doors[door] - building.along) > street.piece:
                attrs["notes"].append(
                    f"{its_id} slid from {building.along:g} to {front.doors[door]:.0f} m up the street."
                )
        attrs["places"].append(street_place(front, attrs["buildings"]))
    if site.mouth:
        attrs["places"].append(mouth_place(Land(terrain), site.mouth))
    return xr.Dataset(attrs=attrs)


def way_areas(plan: np.ndarray, at: np.ndarray, heading: np.ndarray, first_plot: float, width: float) -> list[Area]:
    """The ground that the way takes, where it comes level with the plots."""
    runs, headings = runs_and_headings(plan)
    along = (plan - at) @ heading
    radius = width / 2 + WAY_CLEARANCE
    return [
        Area(tuple((plan[i] + plan[i + 1]) / 2), radius, (0.0, runs[i]), float(yaw_of(headings[i])))
        for i in np.flatnonzero(np.maximum(along[:-1], along[1:]) + radius > first_plot)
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
    buildings: list[Building],
    forms: dict[str, Form],
    plots: dict[str, Plots],
    spacing: Spacing,
    rules: Rules,
) -> np.ndarray:
    """Each building's (side, door). They would like to alternate from the east side, evenly spaced, in their order."""
    street = front.street
    widths = np.array([forms[building.form].across + spacing.gap for building in buildings])
    if widths.sum() > 2 * (street.length - street.first_plot + spacing.gap):
        raise BuildError(
            f"town.buildings need {widths.sum():g} m of frontage, which a street of {street.length:g} m does not have. "
            "Lengthen street.length, or list fewer."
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
            f"The street at town.at={place_text(front.at)} has no room for {which}: a plot must be dry and free, "
            f"with an apron no steeper than {rules.ramp_limit:.2f} (which follows grade). Move town.at "
            "(`survey` ranks the sites), lengthen street.length or street.apron, or list fewer town.buildings."
        )
    return chosen


def stand(
    front: Frontage, form: Form, plots: Plots, side: int, door: int, rules: Rules
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A building on its plot: its entry in markers.json, and what else its boxes need."""
    street, left = front.street, list(SIDES.values())[side]
    floor, street_height, slope = plots.floor[side, door], front.door_heights[door], front.slopes[door]

    def point(out: float, y: float) -> list[float]:
        x, z = beside(front.at, front.heading, front.doors[door], left * out)
        return [float(x), float(y), float(z)]

    # The building faces its own +z, so its own +x runs down the street on the left side and up it on the right.
    facing = -left * left_of(front.heading)
    x_along = float(np.sign(left_of(facing) @ front.heading))
    share = spaced(0, street.apron, GROUND_STEP) / street.apron
    rails = []  # on its -x and +x sides: how far the posts must reach down, or None for no rail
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
    entry = {
        "yaw": float(yaw_of(facing)),
        "at": point(street.frontage + form.deep / 2, floor),
        "size": [form.across, form.walls, form.deep],
        "door": point(street.frontage, floor),
        "apron": point(street.width / 2, street_height),
    }
    return entry, {
        "form": asdict(form) | {"door": list(form.door)},
        "lowest": float(plots.lowest[side, door]),
        "apron_width": apron_width(form),
        "street_slope": float(slope * x_along),
        "rails": rails,
    }


def sign_face(form: Form, fabric: Fabric, building: dict[str, Any]) -> dict[str, Any]:
    """Where a game should write the sign: the middle and the size of its board's face."""
    (_, up, out), (across, high, thick) = sign_board(form, fabric)[:2]
    out += thick / 2
    offset = [out * np.sin(building["yaw"]), up, out * np.cos(building["yaw"])]
    return {"sign_at": np.add(building["at"], offset).tolist(), "sign_size": [across, high]}
