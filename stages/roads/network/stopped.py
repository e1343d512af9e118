"""Roads that cannot be laid. Each is a result, so that a draft can go on without it and mark where it was stopped."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pipeline import BuildError, InputError
from pipeline.stages.geometry.ground import ground_at
from pipeline.stages.model.finding import Finding, Findings, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.roads.network.ways import Laid, Link, Stopped

if TYPE_CHECKING:
    from pipeline.stages.roads.network.minding import Surroundings


def laid_or_stopped(lay: Callable[[], Laid], terrain: Heightfield, link: Link, around: Surroundings) -> Laid:
    def stopped(how: Stopped) -> Laid:
        return Laid(link.id, "", link.named, (), np.zeros((0, 3)), stopped=how)

    for name in link.pin.needed("roads") if link.pin else link.ends:
        if name in around.earlier and (first := around.earlier[name].stopped):
            why = f"roads.{link.id} cannot be laid without roads.{name}, which it joins."
            return stopped(replace(first, why=why, files={}))
    from pipeline.stages.roads.network.refusal import NotLaid

    try:
        return lay()
    except InputError:
        raise
    except BuildError as error:
        start, end = (_middle(name, around) for name in link.ends)
        x, z = map(float, error.at if isinstance(error, NotLaid) else start[::2])
        y = float(np.nan_to_num(ground_at(terrain, x, z), nan=start[1]))
        short = max(math.dist((x, z), end[::2]), 1.0)
        files = {name: np.frombuffer(data, np.uint8) for name, data in error.files.items()}
        return stopped(Stopped(str(error), (x, y, z), short, files))


def _middle(end: str, around: Surroundings) -> np.ndarray:
    if end in around.places:
        return np.array(around.places[end].at)
    route = around.earlier[end].route
    return np.asarray(route[len(route) // 2])


def refuse_stopped(links: Sequence[Laid]) -> None:
    if stops := [laid.stopped for laid in links if laid.stopped]:
        files = {name: data.tobytes() for stop in stops for name, data in stop.files.items()}
        raise BuildError("\n  ".join(stop.why for stop in stops), files)


def faults_of(links: Sequence[Laid]) -> Findings:
    return Findings(
        tuple(
            Finding(
                Rule("road laid", "it is left out, with {} still to go", stop.why),
                limit=0.0,
                worst=round(stop.short),
                margin=-stop.short,
                at=list(stop.at),
                on=laid.id,
            )
            for laid in links
            if (stop := laid.stopped)
        )
    )
