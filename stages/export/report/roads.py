"""The network: its length by class, a row a road, and each road's profile."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from pipeline.stages.export.pages.markup import Markup, table, tag
from pipeline.stages.export.profiles import Profile
from pipeline.stages.export.report.drawing import Panel, css, padded, shape, svg, wide
from pipeline.stages.export.strokes import Style

CHART = 590  # pixels wide; two stand side by side
MEASURES = ["Length (m)", "Steepest", "Deepest cut (m)", "Highest fill (m)", "Bridged (m)", "Walled (m)"]


def class_table(profiles: Sequence[Profile], styles: dict[str, Style]) -> Markup:
    classes = {name: [each for each in profiles if each.road.metadata["class"] == name] for name in styles}
    rows = [[_swatch(name, styles), len(group), *_measures(group)] for name, group in classes.items() if group]
    return wide(table(["Class", "Roads", *MEASURES], [*rows, ["All", len(profiles), *_measures(profiles)]]))


def road_table(profiles: Sequence[Profile], styles: dict[str, Style]) -> Markup:
    def row(profile: Profile) -> list[Any]:
        facts = profile.road.metadata
        ends = (facts.get(end, "") for end in ("from", "to"))
        serves = ", ".join(facts.get("serves", ()))
        return [profile.road.name, _swatch(facts["class"], styles), *ends, serves, *_measures([profile])]

    return wide(table(["Road", "Class", "From", "To", "Serves", *MEASURES], map(row, profiles)))


def _swatch(name: str, styles: dict[str, Style]) -> list[Any]:
    return [tag("span", class_="swatch", style=f"background:{css(styles[name].colour)}"), name]


def _measures(profiles: Sequence[Profile]) -> list[str]:
    dug = np.concatenate([each.dug for each in profiles])
    bridged, walled = (
        sum(np.ptp(each.along[stretch]) for each in profiles for stretch in each.stretches(kind))
        for kind in ("bridge", "wall")
    )
    return [
        f"{sum(each.line.length for each in profiles):,.0f}",
        f"{max(np.abs(each.line.grades).max() for each in profiles):.1%}",
        *(f"{max(0.0, depth):.1f}" for depth in (-dug.min(), dug.max())),
        *(f"{length:,.0f}" for length in (bridged, walled)),
    ]


def road_charts(profiles: Sequence[Profile], styles: dict[str, Style]) -> Markup:
    return tag("div", (_chart(each, styles[each.road.metadata["class"]]) for each in profiles), class_="pair")


def _chart(profile: Profile, style: Style) -> Markup:
    along, levels, ground, dug = profile.along, profile.points[:, 1], profile.ground, profile.dug
    both = np.r_[levels, ground]
    panel = Panel(30, 130, profile.line.length, *padded(both.min(), both.max()), width=CHART)
    road = panel.pixels(along, levels)
    name = profile.road.name if len(profile.road.name) <= 64 else f"{profile.road.name[:63]}…"
    return svg(
        190,
        f"The profile of {profile.road.name}",
        panel.axes(name),
        panel.area(along, ground, panel.low, "earth"),
        panel.area(along, ground + np.maximum(dug, 0), ground, "fill"),
        panel.area(along, ground + np.minimum(dug, 0), ground, "cut"),
        [shape("polyline", road[stretch], kind) for kind in ("wall", "bridge") for stretch in profile.stretches(kind)],
        shape("polyline", road, "road", stroke=css(style.colour)),
        panel.distances(),
        width=CHART,
    )


def by_place(profiles: Sequence[Profile]) -> dict[str, list[Profile]]:
    """Streets by their village. Roads between places are under ""."""

    def place(profile: Profile) -> str:
        return str(profile.road.metadata.get("place") or "")

    return {name: list(group) for name, group in groupby(sorted(profiles, key=place), key=place)}
