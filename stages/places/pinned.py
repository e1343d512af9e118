"""How pins bear on where places stand, and which keys contradict them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches

from pipeline.stages.model.pins import PlacePin, contradiction, orphan
from pipeline.stages.places.keys import PlaceKeys


def check_pinned_places(given: Mapping[str, PlaceKeys], pins: Mapping[str, PlacePin], chosen: bool = False) -> None:
    """A key that is left out asks for nothing. Places that are `chosen` automatically have no keys of the user's."""
    for name, pin in pins.items():
        if name not in given:
            raise orphan(f"places.{name}", [f"places.{each}" for each in get_close_matches(name, given, cutoff=0)])
        for key, how in _contradictions(PlaceKeys(given[name].kind) if chosen else given[name], pin):
            raise contradiction(f"places.{name}.{key}", f"places.{name}", how)


def _contradictions(keys: PlaceKeys, pin: PlacePin) -> Iterator[tuple[str, str]]:
    if keys.kind != pin.kind:
        yield "kind", f"is a {pin.kind}"
    if keys.at not in ("auto", pin.sought, pin.at):
        yield "at", f"stands at [{pin.at[0]:g},{pin.at[1]:g}]"
    radius = pin.plan.clearing and pin.plan.clearing.radius
    for key, held in (("seed", pin.seed), ("buildings", pin.buildings), ("size", pin.size), ("radius", radius)):
        if getattr(keys, key) not in (None, held):
            yield key, f"was built with {key}={held}"
    built = Counter(each.form for each in pin.plan.village.buildings) if pin.plan.village else Counter()
    for form, count in (keys.forms or {}).items():
        if built[form] != count:
            yield f"forms.{form}", f"has {built[form]}"


def as_pinned(keys: PlaceKeys, pin: PlacePin) -> PlaceKeys:
    return replace(keys, seed=pin.seed, buildings=pin.buildings, size=pin.size)
