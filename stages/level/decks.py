"""Every deck of a level as boxes, and the earth that is moved for those among dug ground."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import shapely
import xarray as xr

from pipeline import InputError, Key, stage
from pipeline.stages.deck.lay import deck_boxes
from pipeline.stages.deck.piers import is_pier, without_blocking_piers
from pipeline.stages.deck.runs import Run, runs_of
from pipeline.stages.deck.shape import Deck, DeckConfig, RulesConfig, landing_rectangles
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.level.extras import checked_openings
from pipeline.stages.model.earthwork import Bed, Earthworks, Pad
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.level import Level
from pipeline.stages.model.road import DECK, Opening
from pipeline.stages.model.scene import Part, Scene

ELBOW_ROOM = 0.2  # m beside the character, since parapets lean into a bend on a ramp
STEP_UP = 0.04  # m from the bank that leads to a deck up to its top
UNDER = 0.15  # m under a deck's top to which the ground is cut, where other earthworks or resampling raise it
TUCKED = 1.5  # cells by which a bank runs on under the deck, so that its brink is not sampled short of it
SPARE = 1.0  # m to each side of a deck that the earthworks take in


@dataclass(frozen=True)
class Decks:
    """The boxes of each deck, and every opening that their parapets leave."""

    boxes: dict[str, xr.Dataset]
    openings: tuple[Opening, ...] = ()


@stage(gathers=["extra_boxes"])
def decks(
    ground: Heightfield, level: Level, extra_boxes: dict[str, xr.Dataset], *, deck: DeckConfig, rules: RulesConfig
) -> Decks:
    runs = runs_of(level.roads)
    if runs and deck.width <= (needed := 2 * (deck.radius + ELBOW_ROOM + deck.parapet_thickness)):
        raise InputError(
            f"deck.width={deck.width:g} leaves no room for the character between the parapets. Make it over "
            f"{needed:g}, or lower character.radius or deck.parapet_thickness."
        )
    openings = [opening for run in runs for opening in (*run.openings, *_mouths(run, deck))]
    openings += [opening for name, boxes in extra_boxes.items() for opening in checked_openings(name, boxes)]
    boxes = {
        run.name: deck_boxes(
            run.points, run.landings, ground, deck, rules, openings=openings, close_end=not len(run.after)
        )
        for run in runs
    }
    return Decks(boxes, tuple(openings))


def _mouths(run: Run, deck: Deck) -> list[Opening]:
    """Where it leaves the floors at its ends."""
    ends = run.points[[0, -1] if len(run.after) else [0]]
    return [Opening(tuple(at), deck.between_parapets) for at in ends.tolist()]


@stage(joins="parts")
def deck_parts(decks: Decks, dug_level: Level, *, deck: DeckConfig) -> Scene:
    """No pier stands on a road that a deck passes over."""
    under = [road for road in dug_level.roads if road.road_class != DECK]
    parts = []
    for run in runs_of(dug_level.roads):
        boxes = without_blocking_piers(decks.boxes[run.name], deck)
        lines = [shapely.LineString(road.points[:, ::2]) for road in under]
        reach = np.array([road.width / 2 + deck.pier_size for road in under])
        piers = np.flatnonzero(is_pier(boxes))
        on_road = shapely.dwithin(shapely.points(boxes["center"].values[piers, None, ::2]), lines, reach).any(axis=1)
        parts.append(Part(f"Decks/{run.name}", "deck", boxes.drop_isel(box=piers[on_road])))
    return Scene(tuple(parts))


@stage(joins="earthworks")
def deck_earthworks(
    dug_level: Level, *, deck: DeckConfig, rules: RulesConfig, cell: Annotated[float | None, Key("ground.cell")]
) -> Earthworks:
    """A bank up to each end, and no ground through the deck. A street's place levels its own ground."""
    beds, pads = [], []
    width = deck.width + 2 * rules.margin + SPARE
    for run in (run for run in runs_of(dug_level.roads) if run.street is None):
        for name, approach, built in (("start", run.before, run.points), ("end", run.after[::-1], run.points[::-1])):
            if len(approach) and not _on_a_deck(approach[0], dug_level, run):
                inward = np.insert(Polyline(built[:2]).headings[0], 1, 0.0) * TUCKED * (cell or 1.0)
                line = np.vstack([approach, built[0], built[0] + inward])
                beds.append(Bed(f"{run.name}_{name}", line - [0, STEP_UP, 0], width))
        under = run.points - [0, UNDER, 0]
        under[[0, 1, -2, -1], 1] += UNDER - STEP_UP
        ends = np.r_[0, run.landings.ravel(), len(run.points) - 1].reshape(-1, 2)
        beds += [
            Bed(f"{run.name}_{first}", under[first : last + 1], width, cut_only=True) for first, last in ends.tolist()
        ]
        slabs = landing_rectangles(run.points[:, ::2], run.landings, deck.width, rules.margin + SPARE / 2)
        corners = [
            slabs.at(along, side * slabs.half)
            for along, side in ((slabs.back, 1), (slabs.ahead, 1), (slabs.ahead, -1), (slabs.back, -1))
        ]
        pads += [
            Pad(f"{run.name}_landing_{joint}", outline, float(run.points[joint, 1]) - UNDER, cut_only=True)
            for joint, outline in zip(slabs.joint.tolist(), np.stack(corners, axis=1), strict=True)
        ]
    return Earthworks(tuple(beds), tuple(pads))


def _on_a_deck(node: np.ndarray, level: Level, run: Run) -> bool:
    return any((node == other.points).all(axis=1).any() for other in runs_of(level.roads) if other.name != run.name)
