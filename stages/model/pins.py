"""What stays as it was built. With `kept_plans`, these records are format 1 of the pins file, field for field.

Rename none, and give any new field a default. A pin that is not `asked` for is there because a pinned road needs it.
"""

from dataclasses import dataclass, field
from typing import Literal

from pipeline import InputError
from pipeline.stages.model.kept_plans import Flat, Index, KeptPlan, Length, Sounded
from pipeline.stages.model.place import Kind


@dataclass(frozen=True)
class PlacePin:
    """It stands `at` a point, and the config's key for that was `sought`. `room` is the radius that it may fill."""

    asked: bool
    kind: Kind
    sought: Flat | Literal["summit", "auto"]
    at: Flat
    seed: Index
    room: Length
    buildings: Index
    plan: KeptPlan
    size: Index | None = None


@dataclass(frozen=True)
class KeptWay:
    """An unbroken run of road. `bridges` and a deck's `landings` are by index, both ends included."""

    points: tuple[Sounded, ...]
    bridges: tuple[tuple[Index, Index], ...] = ()
    landings: tuple[tuple[Index, Index], ...] = ()


@dataclass(frozen=True)
class Stretch:
    """Points of one of a pinned road's ways, in either direction."""

    road: str
    way: Index
    first: Index
    last: Index

    @property
    def indices(self) -> list[int]:
        step = 1 if self.first <= self.last else -1
        return list(range(self.first, self.last + step, step))


@dataclass(frozen=True)
class RoadPin:
    """`ways` are what it added to the network, and its `route` runs along stretches of them and through places.

    It `needs` other pins to stay put. It is `named` by the config, or else joins two places by itself. At `junctions`
    it stays near level. `seed` is the config's key, and only a deck has a `width` that is not its class's.
    """

    asked: bool
    named: bool
    from_: str
    to: str
    class_: str
    needs: tuple[str, ...]
    route: tuple[Stretch | str, ...]
    ways: tuple[KeptWay, ...]
    junctions: tuple[Flat, ...] = ()
    seed: Index | None = None
    width: Length | None = None

    def needed(self, section: Literal["places", "roads"]) -> list[str]:
        return [name.removeprefix(f"{section}.") for name in self.needs if name.startswith(f"{section}.")]


@dataclass(frozen=True)
class Pins:
    places: dict[str, PlacePin] = field(default_factory=dict)
    roads: dict[str, RoadPin] = field(default_factory=dict)

    @property
    def by_id(self) -> dict[str, PlacePin | RoadPin]:
        """By ids such as places.port and roads.main."""
        places: dict[str, PlacePin | RoadPin] = {f"places.{name}": pin for name, pin in self.places.items()}
        return places | {f"roads.{name}": pin for name, pin in self.roads.items()}

    @property
    def ids(self) -> list[str]:
        return list(self.by_id)


def release(pinned: str) -> str:
    return f"run `unpin {pinned}`"


def contradiction(key: str, pinned: str, how: str) -> InputError:
    return InputError(f"{key} contradicts the pin of {pinned}, which {how}. Take the key back, or {release(pinned)}.")


def orphan(pinned: str, nearest: list[str]) -> InputError:
    offer = f" The nearest ids are {', '.join(nearest)}." if nearest else ""
    return InputError(f"{pinned} is pinned, but the config has no such id.{offer} Put it back, or {release(pinned)}.")
