"""Applies a user's edits to a village's buildings. Each changes its own building and no other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import shapely

from pipeline import BuildError, InputError, did_you_mean
from pipeline.stages.geometry.chance import seed_for
from pipeline.stages.places.village.allot import OVERLAP, STEEPLE, clash
from pipeline.stages.places.village.edits import GROWN, Edit
from pipeline.stages.places.village.house import Apron, Block, House, Measures, Seat
from pipeline.stages.places.village.network import Network
from pipeline.stages.places.village.plan import Plan
from pipeline.stages.places.village.plane import unit, xz
from pipeline.stages.places.village.seating import Aprons, Subsoil, opens_freely
from pipeline.stages.places.village.settings import HOUSE, Form

ADDED = (6.4, 5.4)  # m across, for each face that its form takes, and deep
KERB = 0.4  # m, at least, from a street's edge to a wall


def edited(
    houses: Sequence[House], edits: Mapping[str, Edit], plan: Plan, forms: Mapping[str, Form], measures: Measures
) -> list[House]:
    standing, moved = {house.id: house for house in houses}, []
    leaving = {name for name, edit in edits.items() if edit.removed or edit.at is not None or edit.yaw is not None}
    staying = [house for house in houses if house.id not in leaving]
    for name, edit in edits.items():
        if edit.form is not None and edit.form not in forms:
            raise InputError(
                f"buildings.{name}.form: expected one of {', '.join(forms)}." + did_you_mean(edit.form, forms)
            )
        house = standing.get(name) or _added(name, edit, [house.id for house in houses], forms, measures)
        if edit.removed:
            standing.pop(name, None)
            continue
        if edit.form is not None:
            storeys = forms[edit.form].storeys
            main = replace(house.blocks[0], storeys=int(np.clip(house.blocks[0].storeys, *storeys)))
            wings = (replace(wing, storeys=min(wing.storeys, main.storeys)) for wing in house.blocks[1:])
            house = replace(house, form=edit.form, blocks=(main, *wings))
        if edit.at is not None or edit.yaw is not None:
            house = _moved(house, edit, name not in standing, staying, plan, measures)
            moved.append(name)
        standing[name] = replace(house, sign=house.sign if edit.sign is None else edit.sign, scene=edit.scene)
    for name in moved:
        if other := clash(standing[name].seat, [house for house in standing.values() if house.id != name], measures):
            at, key = standing[name].seat.at, f"buildings.{other.id}"
            raise BuildError(
                f"buildings.{name}: at x={at.real:.1f} z={at.imag:.1f} it overlaps {other.id}, or one of them stands in"
                f" the other's way in or undermines it. Change buildings.{name}.at or .yaw, or give {key}.removed=true."
            )
    return list(standing.values())


def _added(name: str, edit: Edit, known: list[str], forms: Mapping[str, Form], measures: Measures) -> House:
    """A plain rectangle at the origin, for an id that is new and not a slip for an old one."""
    slip = GROWN.fullmatch(name) or (edit.form is None and get_close_matches(name, known, cutoff=0.85))
    if edit.at is None or slip:
        raise InputError(
            f"buildings.{name}: there is no such building. The nearest ids are"
            f" {', '.join(get_close_matches(name, known, cutoff=0))}."
            " To add a building, give it an id of your own, at and form."
        )
    form = forms[edit.form or HOUSE]
    across, deep = (STEEPLE, STEEPLE) if form.steeple else (ADDED[0] * (1 + 0.7 * (form.faces - 1)), ADDED[1])
    ring = np.array([-across - 1j * deep, across - 1j * deep, across + 1j * deep, -across + 1j * deep]) / 2
    room = across - 2 * measures.wall, deep - 2 * measures.wall
    unseated = Seat(ring, 0.0, 0.5j * deep, 1j, 0j, room, Apron(0j, (0.0, 0.0), 0, 0j, 0.0), 0.0, 0.0)
    block = Block(ring, int(np.clip(2, *form.storeys)), 1)
    return House(name, edit.form or HOUSE, (block,), unseated, seed_for(0, name))


def _moved(house: House, edit: Edit, new: bool, staying: Sequence[House], plan: Plan, measures: Measures) -> House:
    """With no `yaw`, it looks the way that it did if it can, and else toward the nearest street."""
    old, network = house.seat, plan.network
    at = old.at if edit.at is None else complex(*edit.at)
    if edit.yaw is not None:
        facings = [1j * np.exp(-1j * edit.yaw)]
    else:
        facings = [old.facing] * (not new) + [unit(network.points[network.nearest(np.array(at))[1]] - at) or 1j]
    faults = []
    for facing in facings:
        turn = complex(facing / old.facing)
        footprint, door = at + (old.footprint - old.at) * turn, at + (old.door - old.at) * turn
        placed = replace(old, footprint=footprint, door=door, facing=complex(facing), at=at)
        hit = [other.id for other in staying if placed.shape.intersection(other.seat.shape).area > OVERLAP]
        seated = f"it overlaps {' and '.join(hit)}" if hit else _seated(placed, plan, measures)
        if isinstance(seated, Seat):
            blocks = (
                Block(at + (each.ring - old.at) * turn, each.storeys, each.along * turn, (-np.inf,) * len(each.ring))
                for each in house.blocks
            )
            return replace(house, blocks=tuple(blocks), seat=seated)
        faults.append(seated)
    key = f"buildings.{house.id}"
    raise BuildError(f"{key}: at x={at.real:.1f} z={at.imag:.1f} {faults[-1]}. Change {key}.at or .yaw.")


def _seated(placed: Seat, plan: Plan, measures: Measures) -> Seat | str:
    """With a floor and an apron for where it now stands, or else what is wrong."""
    network = plan.network
    if (gap := float(network.nearest(np.array(placed.door))[0])) > measures.reach - 0.05:
        return f"its door is {gap:.1f} m from the nearest street, and village.door_reach is {measures.reach:g}"
    if _on_a_street(placed.shape, network) or (plan.harbour and placed.shape.intersects(plan.harbour.shape)):
        return "it stands on a street, or on the ground that is kept beside one"
    if not (soil := Subsoil.under(placed.footprint, network, measures)).free:
        return "it stands by water, on a cliff or on ground to keep out of"
    near = network.within(placed.door, 1.5 * measures.reach)
    aprons = Aprons(
        np.array(placed.door), np.array(placed.facing), near, np.zeros(len(near)), soil.least, network, measures
    )
    fault = "no apron from its door can meet a street: the door looks away, or the ramp would be too steep"
    for index in np.flatnonzero(aprons.fit)[np.argsort((aprons.run / aprons.square_on**2)[aprons.fit], kind="stable")]:
        if (floor := soil.floor(aprons[index], measures)) is None:
            fault = "its floor would pass village.max_footing or village.max_burial"
            continue
        seated = replace(placed, floor=floor, apron=aprons[index], lowest=soil.lowest, highest=soil.highest)
        if opens_freely(seated, measures):
            return seated
    return fault


def _on_a_street(shape: shapely.Polygon, network: Network) -> bool:
    return bool(shapely.dwithin(shape, shapely.points(xz(network.points)), network.halves + KERB).any())
