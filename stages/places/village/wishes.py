"""One village's own keys: counts of forms, signs, a palette, and edits to its buildings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

from pipeline import InputError, did_you_mean
from pipeline.stages.model.materials import material_of
from pipeline.stages.model.place import Site
from pipeline.stages.places.village.edits import Edit
from pipeline.stages.places.village.house import House
from pipeline.stages.places.village.settings import FEWEST, HOUSE, MOST, Palette, Setting, Village


@dataclass(frozen=True)
class Wishes:
    forms: dict[str, int] = field(default_factory=dict)
    signs: Sequence[str] = ()
    palette: Palette = field(default_factory=Palette)
    edits: dict[str, Edit] = field(default_factory=dict)

    @classmethod
    def of(cls, site: Site, config: Village) -> Wishes:
        key, options = f"places.{site.id}", site.options
        edits = {name: Edit(**given) for name, given in options.get("edits", {}).items()}
        wishes = cls(options.get("forms", {}), options.get("signs", ()), Palette(**options.get("palette", {})), edits)
        if not FEWEST <= site.buildings <= MOST:
            raise InputError(f"{key}.buildings: a village has from {FEWEST} to {MOST}, got {site.buildings}.")
        for name in wishes.forms:
            if name not in config.forms:
                raise InputError(
                    f"{key}.forms.{name}: expected one of {', '.join(config.forms)}." + did_you_mean(name, config.forms)
                )
        for what, count in (("forms", sum(wishes.forms.values())), ("signs", len(wishes.signs))):
            if count > site.buildings:
                raise InputError(f"{key}.{what} asks for {count} buildings, and {key}.buildings is {site.buildings}.")
        if HOUSE in wishes.forms and sum(wishes.forms.values()) != site.buildings:
            raise InputError(
                f"{key}.forms counts {sum(wishes.forms.values())} buildings, and {key}.buildings is {site.buildings}."
                f" Leave out {HOUSE}, and houses make up the rest."
            )
        _check_colours(f"{key}.palette", wishes.palette, may_be_empty=True)
        for setting, palette in config.palettes.items():
            _check_colours(f"village.palettes.{setting}", palette, may_be_empty=False)
        return wishes

    def colours(self, config: Village, setting: Setting) -> Palette:
        return replace(config.palettes[setting], **{name: own for name, own in vars(self.palette).items() if own})

    def signed(self, houses: Sequence[House], config: Village) -> list[House]:
        """Signs go to halls, inns and shops in the order of `village.forms`, then to houses from the middle out."""

        def rank(index: int) -> tuple[bool, bool]:
            form = config.forms[houses[index].form]
            return form.steeple or form.near == "edge", houses[index].form == HOUSE

        signs = dict(zip(sorted(range(len(houses)), key=rank), self.signs, strict=False))
        return [replace(house, sign=signs.get(index, "")) for index, house in enumerate(houses)]


def _check_colours(key: str, palette: Palette, *, may_be_empty: bool) -> None:
    for name in (each.name for each in fields(palette)):
        if not getattr(palette, name) and not may_be_empty:
            raise InputError(f"{key}.{name}: expected at least one colour.")
        for colour in getattr(palette, name):
            try:
                material_of(colour)
            except KeyError:
                raise InputError(f'{key}.{name}: expected a colour as "#rrggbb" or a material, got {colour}.') from None
