"""map.png: the world from above, two insets, and the way's profile."""

from typing import Any

import numpy as np
import xarray as xr
from PIL import Image

from pipeline import Files, stage
from pipeline.stages.export.map.from_above import Roofs
from pipeline.stages.export.map.ground import INSET, city_corners
from pipeline.stages.pictures.canvas import ACCENT, FAINT, INK, PAPER, WHITE, Canvas, png, write
from pipeline.stages.pictures.frame import Frame, round_step

HAIRPIN, SPUR, STREET, BUILDING = (250, 190, 40), (112, 66, 168), (24, 100, 160), (92, 56, 38)
EARTH, SKY = (222, 214, 192), (243, 245, 245)

LEFT, TOP, GAP, PROFILE = 76, 104, 28, 120  # pixels
NUMBERED = 12  # more hairpins than this are marked but not numbered


@stage(target="map")
def map_file(
    map_ground: xr.Dataset,
    map_overview: xr.Dataset,
    world_markers: xr.Dataset,
    relax_heights: xr.Dataset,
    emit_boxes: xr.Dataset,
) -> Files:
    markers, views = world_markers.attrs["markers"], map_ground.attrs["views"]
    across, down = views["main"]["size"]
    image = Image.new("RGB", (LEFT + across + GAP + INSET + GAP, TOP + down + 72 + PROFILE + 50), PAPER)
    side, roofs = LEFT + across + GAP, Roofs(emit_boxes)

    def view(name: str, corner: tuple[int, int]) -> Canvas:
        canvas = Canvas(image, Frame(*views[name]["frame"]), corner, tuple(views[name]["size"]))
        canvas.paste(map_ground[name].values)
        return canvas

    main = view("main", (LEFT, TOP))
    roofs.draw(main, ["city"])
    _draw_world(main, markers, roofs)
    main.axes()
    town = view("town", (side, TOP))
    _draw_close_up(town, "The town" if markers["buildings"] else "The end of the way", roofs)
    below = side, TOP + INSET + 40
    if "start" in views:
        _draw_close_up(view("start", below), "The start", roofs)
    else:
        _draw_overview(image, below, map_overview, main.frame, markers)
    _draw_legend(image, (side, below[1] + INSET + 30), markers)
    _draw_profile(image, (LEFT, TOP + down + 72), (across + GAP + INSET, PROFILE), markers, relax_heights)
    write(image, (LEFT, 34), markers["town"]["name"], 28, width=across + INSET, otherwise="The town")
    write(image, (LEFT, 66), _summary(relax_heights.attrs["figures"]), 15, FAINT)
    return {"map.png": png(image)}


def _summary(figures: dict[str, Any]) -> str:
    drop, hairpins = figures["drop_m"], figures["hairpins"]
    return (
        f"{figures['length_m']:,.0f} m of way, {abs(drop):,.0f} m {'down' if drop >= 0 else 'up'}, "
        f"{hairpins} hairpin{'' if hairpins == 1 else 's'}, at most {figures['max_height_m']:.1f} m over the ground"
    )


def _plan(way: dict[str, Any]) -> np.ndarray:
    return np.array(way["points"])[:, ::2]


def _draw_world(canvas: Canvas, markers: dict[str, Any], roofs: Roofs) -> None:
    way, plan = markers["way"], _plan(markers["way"])
    width = max(2.2, way["width"] * canvas.scale[0])
    roofs.draw(canvas, ["deck", "town"])
    if canvas.scale[0] < 0.25:  # too small to show at their own size
        for building in markers["buildings"]:
            canvas.dot(building["at"][::2], 1.6, BUILDING, rim=BUILDING)
    if "spur" in markers:
        canvas.line(_plan(markers["spur"]), SPUR, width, casing=WHITE)
    canvas.line(plan[: way["street"] + 1], ACCENT, width, casing=WHITE)
    canvas.line(plan[way["street"] :], STREET, width)
    for number, (first, last) in enumerate(way["landings"], 1):
        middle = plan[first : last + 1].mean(axis=0)
        if len(way["landings"]) <= NUMBERED:
            # The badge stands off the outside of the turn, so that the turn itself shows.
            outward = _unit(plan[first + 1] - plan[first])
            canvas.dot(middle + outward * (12 + width) / canvas.scale[0], 8, HAIRPIN, text=str(number), rim=INK)
        else:
            canvas.dot(middle, 2.2, HAIRPIN, rim=INK)
    if "city" in markers:
        corners = city_corners(markers["city"])
        canvas.label([corners[:, 0].mean(), corners[1, 1]], "City", 15, offset=(0, 6))
    canvas.dot(plan[0], 4.5, INK)
    ahead = plan[min(len(plan) - 1, 8)]
    canvas.label(plan[0], "Start", 15, offset=tuple(10 * _unit(plan[0] - ahead)))
    onward = _unit(plan[-1] - plan[max(0, min(way["street"], len(plan) - 3))])
    canvas.label(plan[-1], markers["town"]["name"], 16, offset=tuple(14 * onward), otherwise="Town")


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.hypot(*vector)), 1e-9)


def _draw_close_up(canvas: Canvas, caption: str, roofs: Roofs) -> None:
    roofs.draw(canvas, ["deck", "town", "city"])
    _finish_inset(canvas, caption)


def _draw_overview(
    image: Image.Image, corner: tuple[int, int], overview: xr.Dataset, shown: Frame, markers: dict[str, Any]
) -> None:
    picture = overview["picture"].values
    canvas = Canvas(image, Frame(*overview.attrs["frame"]), corner, (picture.shape[1], picture.shape[0]))
    canvas.paste(picture)
    middle = np.add(shown[:2], shown[2:]) / 2
    half = np.maximum(np.divide(shown.size, 2), 5 / canvas.scale)
    canvas.line(middle + half * [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]], INK, 1.2)
    canvas.line(_plan(markers["way"]), ACCENT, 1.6)
    _finish_inset(canvas, "The whole terrain")


def _finish_inset(canvas: Canvas, caption: str) -> None:
    """A border, a caption and a scale bar."""
    canvas.border()
    write(canvas.image, (canvas.corner[0], canvas.corner[1] - 14), caption, 14)
    length = round_step(max(canvas.frame.size), 8)
    left = np.array([canvas.frame.x0, canvas.frame.z1]) + np.array([10, -12]) / canvas.scale
    right = left + np.array([length, 0])
    canvas.line([left, right], INK, 2, casing=WHITE)
    canvas.label(right, f"{length:,.0f} m", 12, offset=(4, 0))


def _draw_legend(image: Image.Image, corner: tuple[int, int], markers: dict[str, Any]) -> None:
    way = markers["way"]
    entries = [
        ("Way", ACCENT, True),
        ("Street", STREET, way["street"] < len(way["points"]) - 1),
        ("Spur to the city", SPUR, "spur" in markers),
        ("Hairpin", HAIRPIN, bool(way["landings"])),
    ]
    canvas = Canvas(image, Frame(0, 0, INSET, 160), corner, (INSET, 160))
    for row, (name, colour) in enumerate((name, colour) for name, colour, shown in entries if shown):
        middle = 10 + 26 * row
        if colour == HAIRPIN:
            canvas.dot([18, middle], 5, colour, rim=INK)
        else:
            canvas.line([[3, middle], [33, middle]], colour, 3)
        write(image, (corner[0] + 46, corner[1] + middle), name, 14)
    canvas.polygons([[[262, 24], [271, 56], [262, 49], [253, 56]]], INK)
    write(image, (corner[0] + 262, corner[1] + 11), "N", 14, anchor="mm")


def _draw_profile(
    image: Image.Image, corner: tuple[int, int], size: tuple[int, int], markers: dict[str, Any], way: xr.Dataset
) -> None:
    points, ground = way["points"].values, way["ground"].values
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(points[:, ::2], axis=0).T))])
    low, high = float(np.nanmin(ground)), float(points[:, 1].max())
    pad = max(0.1 * (high - low), 2.0)
    canvas = Canvas(image, Frame(0, high + pad, max(along[-1], 1.0), low - pad), corner, size)
    image.paste(SKY, (*corner, corner[0] + size[0], corner[1] + size[1]))
    skyline = np.column_stack([along, ground])[np.isfinite(ground)]
    canvas.polygons([np.vstack([skyline, [[along[-1], low - pad], [0, low - pad]]])], EARTH)
    deck, street = np.column_stack([along, points[:, 1]]), markers["way"]["street"]
    canvas.line(deck[: street + 1], ACCENT, 1.5)
    canvas.line(deck[street:], STREET, 1.5)
    for first, _ in markers["way"]["landings"]:
        canvas.dot(deck[first], 2.6, HAIRPIN, rim=INK)
    canvas.axes("along the way (m)", "y (m)")
