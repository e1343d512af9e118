"""The town in plan, turned so that its street runs from left to right, and a table of its buildings."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pipeline.stages.export.pages.markup import Markup, table, tag
from pipeline.stages.export.report.drawing import WIDTH, shape, svg, text
from pipeline.stages.pictures.frame import round_step

MARGIN, TALLEST = 60, 380  # pixels
LETTER = 7.5  # pixels; about the width of one


def town_plan(markers: dict[str, Any]) -> Markup:
    way, buildings = markers["way"], markers["buildings"]
    plan = np.array(way["points"])[:, ::2]
    street = plan[way["street"] :]
    dx, dz = (street[-1] - street[0]) / np.hypot(*(street[-1] - street[0]))
    turn = np.array([[dx, -dz], [dz, dx]])
    footprints = [_footprint(building) for building in buildings]
    turned = np.vstack([street, *footprints]) @ turn
    span, middle = np.ptp(turned, axis=0), (turned.min(axis=0) + turned.max(axis=0)) / 2
    scale = min((WIDTH - 2 * MARGIN) / span[0], (TALLEST - 2 * MARGIN) / span[1])
    height = span[1] * scale + 2 * MARGIN

    def pixels(points: ArrayLike) -> np.ndarray:
        return (np.asarray(points) @ turn - middle) * scale + [WIDTH / 2, height / 2]

    safe = {marker.get("building") for marker in markers["markers"]}
    parts = [
        tag("rect", width=WIDTH, height=f"{height:.0f}", class_="land"),
        shape("polyline", pixels(plan), "deck", stroke_width=f"{way['width'] * scale:.1f}"),
        shape("polyline", pixels(street), "street"),
    ]
    for number, (building, footprint) in enumerate(zip(buildings, footprints, strict=True), 1):
        corners, apron = pixels(footprint), pixels([building["door"][::2], building["apron"][::2]])
        x, y = corners.mean(axis=0)
        behind = corners[:, 1].min() - 12 if y < apron[1, 1] else corners[:, 1].max() + 12
        style = "building safe" if building["id"] in safe else "building"
        parts += [
            shape("polyline", apron, "apron", stroke_width=f"{1.6 * scale:.1f}"),
            shape("polygon", corners, style, tag("title", building["id"])),
            text(x, y, str(number), style="name"),
            text(x, behind, _cut(building["sign"], int(2.5 * np.ptp(corners[:, 0]) / LETTER)), style="name"),
        ]
    bar, north, rose = round_step(WIDTH / scale, 14), np.array([0, -1]) @ turn, np.array([WIDTH - 34, 34])
    aside = north[::-1] * [1, -1]
    parts += [
        shape("polyline", [[16, height - 16], [16 + bar * scale, height - 16]], "scale"),
        text(24 + bar * scale, height - 16, f"{bar:g} m", "start", "name"),
        shape("polygon", rose + np.array([8 * north, 6 * aside - 14 * north, -6 * aside - 14 * north]), "arrow"),
        text(rose[0] + 19 * north[0], rose[1] + 19 * north[1], "N", style="name"),
    ]
    return svg(height, "The town's plan", parts)


def building_table(markers: dict[str, Any]) -> Markup:
    safe = {marker.get("building") for marker in markers["markers"]}
    rows = [
        (
            number,
            each["id"] + " (safe house)" * (each["id"] in safe),
            each["form"],
            each["sign"],
            " × ".join(f"{side:g}" for side in each["size"]),
            place(each["at"]),
        )
        for number, each in enumerate(markers["buildings"], 1)
    ]
    return table(["", "Building", "Form", "Sign", "Across × walls × deep (m)", "Floor at x, y, z (m)"], rows)


def place(point: list[float]) -> str:
    return ", ".join(f"{value:.1f}" for value in point)


def _footprint(building: dict[str, Any]) -> np.ndarray:
    cos, sin = np.cos(building["yaw"]), np.sin(building["yaw"])
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * building["size"][::2] / 2
    return corners @ [[cos, -sin], [sin, cos]] + building["at"][::2]


def _cut(words: str, most: int) -> str:
    return words if len(words) <= most else words[:most] + "…"
