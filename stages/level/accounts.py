"""What the stages behind the scene have to tell the report."""

import xarray as xr

from pipeline import stage
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Account, Scene


def account_of(title: str, *results: xr.Dataset) -> Account:
    return Account(
        title,
        {name: value for result in results for name, value in result.attrs.get("figures", {}).items()},
        tuple(note for result in results for note in result.attrs.get("notes", ())),
    )


@stage(joins="parts")
def terrain_account(terrain: Heightfield) -> Scene:
    return Scene(accounts=(Account("The terrain", notes=terrain.notes),))


@stage(joins="parts", when={"places": None})
def way_accounts(
    site: xr.Dataset, route: xr.Dataset, relax_heights: xr.Dataset, emit_boxes: xr.Dataset, plan_town: xr.Dataset
) -> Scene:
    way = account_of("The way", route, relax_heights, emit_boxes)
    return Scene(accounts=(way, account_of("The town", site, plan_town)))


@stage(joins="parts", gathers=["layouts"])
def layout_accounts(places: xr.Dataset, place: dict[str, xr.Dataset], layouts: dict[str, xr.Dataset]) -> Scene:
    accounts = [account_of("Places", places), account_of("The network", *layouts.values())]
    return Scene(accounts=(*accounts, *(account_of(result.attrs["title"], result) for result in place.values())))
