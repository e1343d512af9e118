"""map.png: the world from above, two insets, and the profile of its way or of its longest road."""

import numpy as np
from PIL import Image

from pipeline import Files, stage
from pipeline.stages.export.map.features import BUILDING, HAIRPIN, draw_names, draw_network, junctions_of
from pipeline.stages.export.map.from_above import draw_roofs
from pipeline.stages.export.map.ground import INSET, MapGround, Shaded
from pipeline.stages.export.map.plants import draw_plants
from pipeline.stages.export.profiles import Profile, profile_of, way_of
from pipeline.stages.export.sights import Sight, sights_of, summary_of, title_of
from pipeline.stages.export.strokes import BRIDGE, STREET, WAY, bridges_of, strokes_of, styles_of
from pipeline.stages.geometry.polyline import Polyline
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.scatter import Scatter, Species
from pipeline.stages.model.scene import Scene
from pipeline.stages.pictures.canvas import FAINT, INK, PAPER, WHITE, Canvas, png, write
from pipeline.stages.pictures.frame import Frame, round_step

EARTH, SKY = (222, 214, 192), (243, 245, 245)
FAULT, UNMARKED = (214, 16, 140), Scene()
LEFT, TOP, GAP, PROFILE = 76, 104, 28, 120  # pixels
LEGEND_ROWS, ROW = 7, 24


@stage(target="map", writes=["map.png"])
def map_file(
    map_ground: MapGround,
    map_overview: Shaded,
    scene: Scene,
    ground: Ground,
    scatter: Scatter,
    species: dict[str, Species],
    fault_marks: Scene = UNMARKED,
) -> Files:
    across, down = map_ground.main.view.size
    image = Image.new("RGB", (LEFT + across + GAP + INSET + GAP, TOP + down + 72 + PROFILE + 50), PAPER)
    side, sights = LEFT + across + GAP, {each.id: each for each in sights_of(scene)}

    main = _canvas(image, map_ground.main, (LEFT, TOP))
    draw_plants(main, scatter, species)
    draw_network(main, scene)
    draw_names(main, scene, list(sights.values()))
    for number, fault in enumerate(fault_marks.markers, 1):
        main.dot(fault.at[::2], 9, FAULT, text=str(number))
        main.label(fault.at[::2], fault.metadata["rule"], 13, offset=(13, 0))
    main.axes()

    corners = [(side, TOP), (side, TOP + INSET + 40)]
    for corner, close_up in zip(corners, map_ground.close_ups, strict=False):
        draw_plants(inset := _canvas(image, close_up, corner), scatter, species)
        draw_roofs(inset, scene.parts)
        sight = sights[close_up.view.sight or ""]
        _finish_inset(inset, _caption(sight, scene), sight.id)
    if len(map_ground.close_ups) < len(corners):
        _draw_overview(_canvas(image, map_overview, corners[len(map_ground.close_ups)]), main.frame, scene)
    _draw_legend(image, (side, TOP + 2 * INSET + 62), scene)

    summary = "DRAFT: " * bool(fault_marks.parts) + summary_of(scene)
    if road := way_of(scene) or max(scene.roads, key=lambda each: Polyline(each.points).length, default=None):
        profile = profile_of(road, ground)
        _draw_profile(image, (LEFT, TOP + down + 72), (across + GAP + INSET, PROFILE), profile, scene)
        summary += f", at most {profile.over.max():.1f} m over the ground" * ("way" in scene.sections)
    write(image, (LEFT, 34), title_of(scene), 28, width=across + INSET, otherwise="The world")
    write(image, (LEFT, 66), summary, 15, FAINT)
    return {"map.png": png(image)}


def _canvas(image: Image.Image, shaded: Shaded, corner: tuple[int, int]) -> Canvas:
    canvas = Canvas(image, shaded.view.frame, corner, shaded.view.size)
    canvas.paste(shaded.picture)
    return canvas


def _caption(sight: Sight, scene: Scene) -> str:
    if "way" not in scene.sections:
        return sight.title
    return "The start" if sight.kind == "start" else "The town" if sight.buildings else "The end of the way"


def _draw_overview(canvas: Canvas, shown: Frame, scene: Scene) -> None:
    middle = np.add(shown[:2], shown[2:]) / 2
    half = np.maximum(np.divide(shown.size, 2), 5 / canvas.scale)
    canvas.line(middle + half * [[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]], INK, 1.2)
    canvas.lines([stroke.points[:, ::2] for stroke in strokes_of(scene)], WAY.colour, 1.4)
    _finish_inset(canvas, "The whole terrain")


def _finish_inset(canvas: Canvas, caption: str, otherwise: str = "") -> None:
    """A border, a caption and a scale bar."""
    canvas.border()
    write(canvas.image, (canvas.corner[0], canvas.corner[1] - 14), caption, 14, width=INSET, otherwise=otherwise)
    length = round_step(max(canvas.frame.size), 8)
    left = np.array([canvas.frame.x0, canvas.frame.z1]) + np.array([10, -12]) / canvas.scale
    right = left + np.array([length, 0])
    canvas.line([left, right], INK, 2, casing=WHITE)
    canvas.label(right, f"{length:,.0f} m", 12, offset=(4, 0))


def _draw_legend(image: Image.Image, corner: tuple[int, int], scene: Scene) -> None:
    styles = dict.fromkeys(stroke.style for stroke in [*strokes_of(scene)[::-1], *bridges_of(scene)])
    way = scene.sections.get("way")
    dots = [
        ("Hairpin", HAIRPIN, way and way["landings"]),
        ("Junction", WHITE, len(junctions_of(scene))),
        ("Building", BUILDING, not way and scene.layer("buildings")),
    ]
    entries = [(style.name, style.colour, max(style.least, 3.0 * (style is BRIDGE))) for style in styles]
    entries += [(name, colour, 0.0) for name, colour, shown in dots if shown]
    canvas = Canvas(image, Frame(0, 0, INSET, LEGEND_ROWS * ROW), corner, (INSET, LEGEND_ROWS * ROW))
    room = INSET if len(entries) <= LEGEND_ROWS else INSET // 2 - 15
    for index, (name, colour, width) in enumerate(entries[: 2 * LEGEND_ROWS]):
        left, middle = index // LEGEND_ROWS * room, 10 + index % LEGEND_ROWS * ROW
        if width:
            canvas.line([[left + 3, middle], [left + 33, middle]], colour, width + 0.8)
        else:
            canvas.dot([left + 18, middle], 4, colour, rim=INK)
        write(image, (corner[0] + left + 44, corner[1] + middle), name, 14, width=room - 46, otherwise="Other")
    canvas.polygons([[[266, 24], [275, 56], [266, 49], [257, 56]]], INK)
    write(image, (corner[0] + 266, corner[1] + 11), "N", 14, anchor="mm")


def _draw_profile(
    image: Image.Image, corner: tuple[int, int], size: tuple[int, int], profile: Profile, scene: Scene
) -> None:
    along, road, way = profile.along, profile.road, scene.sections.get("way")
    heights = np.r_[profile.ground, profile.points[:, 1]]
    low, high = float(heights.min()), float(heights.max())
    pad = max(0.1 * (high - low), 2.0)
    canvas = Canvas(image, Frame(0, high + pad, max(along[-1], 1.0), low - pad), corner, size)
    image.paste(SKY, (*corner, corner[0] + size[0], corner[1] + size[1]))
    skyline = np.column_stack([along, profile.ground])
    canvas.polygons([np.vstack([skyline, [[along[-1], low - pad], [0, low - pad]]])], EARTH)
    line = np.column_stack([profile.line.stations, road.points[:, 1]])
    if way:
        canvas.line(line[: way["street"] + 1], WAY.colour, 1.5)
        canvas.line(line[way["street"] :], STREET.colour, 1.5)
        for first, _ in way["landings"]:
            canvas.dot(line[first], 2.6, HAIRPIN, rim=INK)
    else:
        for bridge in profile.stretches("bridge"):
            canvas.line(np.column_stack([along, profile.points[:, 1]])[bridge], BRIDGE.colour, 4.5)
        canvas.line(line, styles_of(scene)[road.metadata["class"]].colour, 1.5)
    canvas.axes("along the way (m)" if way else f"along the longest road, {road.name} (m)", "y (m)")
