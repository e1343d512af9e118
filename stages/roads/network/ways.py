"""What is asked of one road, and what laying it adds to the network."""

from dataclasses import dataclass, field

import numpy as np

from pipeline.stages.model.pins import RoadPin
from pipeline.stages.model.road import Road, Span
from pipeline.stages.roads.alignment.request import Sway
from pipeline.stages.roads.deck.link import Linking


@dataclass(frozen=True)
class Via:
    """A point that a later road of this class must pass, and that earlier roads therefore leave free."""

    at: tuple[float, float]
    road_class: str


@dataclass(frozen=True, eq=False)
class Link:
    """A road to lay between two `ends`, each a place or an earlier link, in the first of `classes` that fits.

    `sharing` is what a metre of existing road costs it. It stays between the corners `bounds`.
    An `optional` link that does not fit is left out, as is one whose ends are already `needless_within` so many
    metres by road.
    """

    id: str
    ends: tuple[str, str]
    classes: tuple[str, ...]
    via: tuple[tuple[float, float], ...]
    sway: Sway
    sharing: float
    named: bool
    optional: bool = False
    needless_within: float = 0.0
    bounds: tuple[tuple[float, float], tuple[float, float]] = ((0.0, 0.0), (0.0, 0.0))
    reserved: tuple[Via, ...] = ()
    deck: Linking | None = None  # only a deck carries these keys, so that they rerun no other road
    pin: RoadPin | None = None
    pinned_later: tuple[str, ...] = ()  # pinned links whose turn would have come after this one's


@dataclass(frozen=True, eq=False)
class Stopped:
    """A link was stopped `at` (x, y, z), `short` metres from its end. `files` are the bytes of any picture of that."""

    why: str
    at: tuple[float, float, float]
    short: float
    files: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Way:
    """An unbroken run of new road. Where it meets another, the two have one point in common, to the last bit."""

    link: str
    road_class: str
    width: float
    points: np.ndarray
    spans: tuple[Span, ...] = ()
    landings: tuple[tuple[int, int], ...] = ()

    def as_road(self) -> Road:
        """With its nodes unnamed."""
        return Road(self.link, self.road_class, self.width, "", "", self.points, self.spans, landings=self.landings)


@dataclass(frozen=True, eq=False)
class Laid:
    """A link's new `ways`, and the points of its whole `route`, which also runs on the links that it `uses`.

    It ends at or passes through `places`.
    """

    id: str
    road_class: str
    named: bool
    ways: tuple[Way, ...]
    route: np.ndarray
    uses: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    stopped: Stopped | None = None


def point_ids(points: np.ndarray) -> np.ndarray:
    """One number for each (x, y, z), equal only for points at the same place in plan."""
    return np.asarray(points[..., 0] + 1j * points[..., 2])
