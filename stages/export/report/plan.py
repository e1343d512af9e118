"""A place in plan, with its streets and numbered buildings, and a table of those buildings."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from pipeline.stages.export.pages.markup import Markup, table, tag
from pipeline.stages.export.report.backdrops import Backdrop, Sheet
from pipeline.stages.export.report.drawing import WIDTH, css, place, shape, svg, text, wide
from pipeline.stages.export.sights import Sight
from pipeline.stages.export.strokes import Stroke, strokes_of
from pipeline.stages.model.scene import Scene
from pipeline.stages.pictures.frame import Frame, round_step
from pipeline.stages.pictures.room import Room

NARROW, WIDE, LINE = 9.0, 15.0, 18.0  # pixels that a letter may take, an East Asian or a wide one, and a line
LONGEST_SIGN = 28  # letters


@dataclass(frozen=True, eq=False)
class Setting:
    """What all plans draw on."""

    scene: Scene
    backdrops: dict[str, Backdrop]

    @cached_property
    def safe_houses(self) -> list[Any]:
        return [marker.metadata["building"] for marker in self.scene.markers if "building" in marker.metadata]

    @cached_property
    def _strokes(self) -> tuple[list[Stroke], shapely.STRtree]:
        strokes = strokes_of(self.scene)
        return strokes, shapely.STRtree([shapely.LineString(stroke.points[:, ::2]) for stroke in strokes])

    def strokes_in(self, frame: Frame) -> list[Stroke]:
        strokes, tree = self._strokes
        return [strokes[index] for index in sorted(tree.query(shapely.box(*frame), "intersects"))]


def plan_of(sight: Sight, setting: Setting) -> Markup:
    footprints = [np.array(building["footprint"]) for building in sight.buildings]
    sheet = Sheet.round(sight)
    near, room = setting.strokes_in(sheet.frame), Room((0, 0), sheet.size)
    parts: list[Any] = [_backdrop(sheet, setting.backdrops[sight.id])]
    lines = [sheet.pixels(stroke.points[:, ::2]) for stroke in near]
    for stroke, line in zip(near, lines, strict=True):
        parts.append(shape("polyline", line, "deck", stroke_width=f"{stroke.width * sheet.scale:.1f}"))
    parts += [
        shape("polyline", line, "road", stroke=css(each.style.colour)) for each, line in zip(near, lines, strict=True)
    ]
    for building, footprint in zip(sight.buildings, footprints, strict=True):
        apron = sheet.pixels([building["door"][::2], building["apron"][::2]])
        style = "building safe" if building["id"] in setting.safe_houses else "building"
        parts += [
            shape("polyline", apron, "deck", stroke_width=f"{1.4 * sheet.scale:.1f}"),
            shape("polygon", sheet.pixels(footprint), style, tag("title", building["id"])),
        ]
    parts += [_scale_and_north(sheet, room), _lettering(sight.buildings, sheet, room)]
    return svg(sheet.size[1], f"The plan of {sight.title}", parts)


def _backdrop(sheet: Sheet, backdrop: Backdrop) -> Markup:
    frame = sheet.frame
    matrix = " ".join(f"{value:.6g}" for value in (*(sheet.turn * sheet.scale).ravel(), *sheet.pixels(frame[:2])))
    placed = {"width": f"{frame.size[0]:.2f}", "height": f"{frame.size[1]:.2f}", "transform": f"matrix({matrix})"}
    return tag("image", href=backdrop.url, preserveAspectRatio="none", **placed)


def _lettering(buildings: Sequence[dict[str, Any]], sheet: Sheet, room: Room) -> list[Markup]:
    """Numbers on the buildings, and signs beside them. What finds no room is left to the table."""
    parts, middles = [], sheet.pixels([building["at"][::2] for building in buildings])
    numbered = sorted(enumerate(buildings), key=lambda each: not each[1]["sign"])
    for index, _ in numbered:
        if room.claim(middles[index], (7.0 * len(str(index + 1)), 13.0)) is not None:
            parts.append(text(middles[index, 0], middles[index, 1], str(index + 1), style="number"))
    for index, building in numbered:
        sign = " ".join(building["sign"].split())
        sign = sign if len(sign) <= LONGEST_SIGN else f"{sign[: LONGEST_SIGN - 1]}…"
        width = sum(WIDE if unicodedata.east_asian_width(c) in "WF" or c in "MWmw@%…" else NARROW for c in sign)
        gap = max(building["size"][::2]) / 2 * sheet.scale
        if sign and (spot := room.find(middles[index], (width + 6, LINE), tries=16, gap=gap)):
            toward = (spot.edge - middles[index]) / np.linalg.norm(spot.edge - middles[index])
            parts.append(shape("polyline", [middles[index] + min(gap, 10) * toward, spot.edge], "leader"))
            # The text is set from the leader's end, since its width is a generous guess.
            side = int(np.sign(round(spot.middle[0] - spot.edge[0])))
            parts.append(text(spot.edge[0] + 3 * side, spot.middle[1], sign, ("middle", "start", "end")[side], "sign"))
    return parts


def _scale_and_north(sheet: Sheet, room: Room) -> list[Markup]:
    bar, north, rose = round_step(WIDTH / sheet.scale, 14), np.array([0, -1]) @ sheet.turn, np.array([WIDTH - 34, 34])
    aside, low, end = north[::-1] * [1, -1], sheet.size[1] - 16, 16 + bar * sheet.scale
    room.take(rose, (60, 60))
    room.take(((end + 70) / 2, low), (end + 70, LINE))
    return [
        shape("polyline", [[16, low], [end, low]], "scale"),
        text(end + 8, low, f"{bar:g} m", "start", "name"),
        shape("polygon", rose + np.array([8 * north, 6 * aside - 14 * north, -6 * aside - 14 * north]), "arrow"),
        text(rose[0] + 19 * north[0], rose[1] + 19 * north[1], "N", style="name"),
    ]


def building_table(sight: Sight, setting: Setting) -> Markup:
    rows = [
        (
            number,
            each["id"] + " (safe house)" * (each["id"] in setting.safe_houses),
            each["form"],
            each["sign"],
            " × ".join(f"{round(side, 1):g}" for side in each["size"]),
            place(each["at"]),
        )
        for number, each in enumerate(sight.buildings, 1)
    ]
    return wide(table(["", "Building", "Form", "Sign", "Across × walls × deep (m)", "Floor at x, y, z (m)"], rows))
