"""What the stages behind the scene have to tell the report."""

from dataclasses import dataclass, field
from typing import Any

from pipeline import stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Account, Scene


@dataclass(frozen=True)
class Told:
    """As much of any stage's result as the report shows."""

    title: str = ""
    figures: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def account_of(title: str, *results: Told | Scene) -> Account:
    return Account(
        title,
        {name: value for result in results for name, value in result.figures.items()},
        tuple(note for result in results for note in result.notes),
    )


@stage(joins="parts")
def terrain_account(terrain: Heightfield) -> Scene:
    return Scene(accounts=(Account("The terrain", notes=terrain.notes),))


@stage(joins="parts", when={"places": None})
def way_accounts(site: Told, route: Told, relax_heights: Told, emit_boxes: Told, plan_town: Told) -> Scene:
    way = account_of("The way", route, relax_heights, emit_boxes)
    return Scene(accounts=(way, account_of("The town", site, plan_town)))


@stage(joins="parts", gathers=["layouts"])
def layout_accounts(places: Told, place: dict[str, Told], layouts: dict[str, Told]) -> Scene:
    accounts = [account_of("Places", places), account_of("The network", *layouts.values())]
    return Scene(accounts=(*accounts, *(account_of(result.title, result) for result in place.values())))
