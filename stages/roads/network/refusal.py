"""Why a road cannot be laid, and what would help."""

from collections.abc import Callable, Mapping

import numpy as np

from pipeline import BuildError
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.place import Footing
from pipeline.stages.model.road import RoadClass
from pipeline.stages.roads.alignment.find import NoStretch
from pipeline.stages.roads.network.ways import Link


class Stuck(Exception):
    """No road of the class `name` was found on this `leg` of a link, which ran into the lower roads `crossed`."""

    def __init__(self, name: str, leg: int, why: NoStretch, crossed: list[str]) -> None:
        super().__init__()
        self.name, self.leg, self.why, self.crossed = name, leg, why, crossed


class NotLaid(BuildError):
    """A road was stopped `at` this (x, z)."""

    def __init__(self, message: str, at: np.ndarray) -> None:
        super().__init__(message)
        self.at = at


def point_text(at: np.ndarray | tuple[float, float]) -> str:
    return f"[{at[0]:.0f},{at[1]:.0f}]"


def refusal(
    terrain: Heightfield,
    link: Link,
    stuck: Stuck,
    classes: Mapping[str, RoadClass],
    places: Mapping[str, Footing],
    fits: Callable[[str], bool],
) -> BuildError:
    """Another class is offered only if it was tried, and `fits`."""
    name, why, kind = stuck.name, stuck.why, classes[stuck.name]
    ends = [(end, f"places.{end}.at" if end in places else f"roads.{end}.via") for end in link.ends]
    vias = [(f"the via point {point_text(at)}", f"roads.{link.id}.via") for at in link.via]
    leg = [ends[0], *vias, ends[1]][stuck.leg : stuck.leg + 2]
    between = f"from {link.ends[0]} to {link.ends[1]}"
    lead = f"roads.{link.id} cannot be laid {between}" if link.named else f"No road can be laid {between} ({link.id})"
    moves = " or ".join(dict.fromkeys(key for _, key in leg))

    if why.end is not None:
        (where, moves), blocked = leg[why.end], "Its ground is too steep or wet, or other roads and areas hem it in"
        reason = f"no {name} can leave {where}. {blocked}"
        if where in places and not any(name in gate.classes for gate in places[where].gates):
            reason = f"{where} stands on ground so steep or wet that it has no gate for a {name}"
        elif where in link.ends and where not in places:
            reason = f"roads.{where} is nowhere level and open enough for a {name} to join it"
        remedies = [f"move {moves}"]
    elif why.cut_off:
        reason = f"water, a void, a keep-out area or another road cuts {leg[0][0]} off from {leg[1][0]}"
        remedies = [f"move {moves}", "shrink route.keep_out"]
        remedies += ["raise network.search.longest_bridge"] * (terrain.sea_level is not None or bool(terrain.lakes))
    else:
        limits = f"a grade of {kind.max_grade:g}, {kind.max_cut:g} m of cut and {kind.max_fill:g} m of fill"
        reason = (
            f"no {name} with {limits} gets from {leg[0][0]} to {leg[1][0]}. It is stopped near {point_text(why.at)}"
        )
        remedies = [f"move {moves}", f"raise road_classes.{name}.max_grade, .max_cut and .max_fill"]

    if stuck.crossed:
        reason += f", and has to cross {' and '.join(stuck.crossed)} at a near-level junction"
        remedies.insert(0, f"set roads.{stuck.crossed[0]}.class={name} or roads.{stuck.crossed[0]}.seed")
    # A steeper class may get through, and one that cuts deeper may get out of a place.
    others = sorted(classes, key=lambda each: -classes[each].width)
    steeper = [each for each in others if classes[each].max_grade > kind.max_grade]
    deeper = [each for each in others[::-1] if classes[each].max_cut > kind.max_cut and why.end is not None]
    if link.named and not why.cut_off and (other := next(filter(fits, (*steeper, *deeper)), None)):
        remedies.insert(0, f"set roads.{link.id}.class={other}, which fits")
    advice = "; or ".join(remedies)
    return NotLaid(f"{lead}: {reason}. {advice[0].upper()}{advice[1:]}.", why.at)
