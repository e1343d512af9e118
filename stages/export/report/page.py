"""report.html: one file that opens offline."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pipeline import Files, Key, Range, command_line, stage
from pipeline.stages.export.map.ground import Frames, MapGround
from pipeline.stages.export.pages.markup import Markup, copyable, figure_label, figure_text, page, table, tag
from pipeline.stages.export.profiles import Profile, profile_of, way_of
from pipeline.stages.export.report.backdrops import Backdrop
from pipeline.stages.export.report.drawing import data_url, jpeg_url, place, wide
from pipeline.stages.export.report.earth import earth_picture
from pipeline.stages.export.report.plan import Setting, building_table, plan_of
from pipeline.stages.export.report.roads import by_place, class_table, road_charts, road_table
from pipeline.stages.export.report.rules import rule_table
from pipeline.stages.export.report.way import way_profile
from pipeline.stages.export.sights import Sight, added_parts, counted, sights_of, summary_of, title_of
from pipeline.stages.export.strokes import Style, styles_of
from pipeline.stages.model.earthwork import Ground
from pipeline.stages.model.finding import Findings
from pipeline.stages.model.scene import Part, Scene
from pipeline.stages.pictures.exhibit import Exhibit


@stage(
    target="report",
    writes=["report.html"],
    assets=["report.css", "../pages/page.css"],
    gathers=["findings", "exhibits"],
)
def report_file(
    scene: Scene,
    ground: Ground,
    findings: dict[str, Findings],
    map_frames: Frames,
    map_ground: MapGround,
    map_file: Files,
    plan_backdrop: dict[str, Backdrop],
    exhibits: dict[str, Exhibit],
    *,
    grade: Annotated[float, Key("grade"), Range(gt=0)],
    overrides: Annotated[list[str] | None, Key("report.overrides")] = None,
) -> Files:
    sections: dict[str, Any] = {"Map": wide(_image(data_url(map_file["map.png"]), "The world from above"))}
    setting = Setting(scene, plan_backdrop)
    if broken := [finding for each in findings.values() for finding in each.findings if finding.broken]:
        faults = tag("ol", (tag("li", finding.sentence()) for finding in broken), class_="note")
        sections = {"Faults of this draft": faults} | sections
    if way := way_of(scene):
        sections["Profile"] = way_profile(profile_of(way, ground), scene, ground, grade)
        sections["Town"] = _town(setting)
    else:
        sections |= _level(scene, ground, map_ground, setting)
    for exhibit in exhibits.values():
        if exhibit.of is None or exhibit.of in scene.sections:
            picture = _image(data_url(exhibit.png.tobytes()), exhibit.caption)
            sections[exhibit.title] = [sections.get(exhibit.title), _aside(exhibit.caption), picture]
    if added := added_parts(scene):
        sections["Other parts"] = _part_table(added)
    sections["Rules"] = [
        [_figures(None, each.figures) for each in findings.values() if each.figures],
        rule_table(finding for each in findings.values() for finding in each.findings),
    ]

    notes = [*(note for account in scene.accounts for note in account.notes), *map_frames.notes]
    links = (tag("a", name, href=f"#{_anchor(name)}") for name in sections)
    document = page(
        f"{title_of(scene)}: world report",
        tag("header", tag("h1", title_of(scene)), tag("nav", links)),
        _aside(summary_of(scene)),
        copyable(
            command_line([*(overrides or ()), *["draft=true"] * bool(broken)]),
            id="command",
            title="The command that builds this world",
        ),
        tag("div", (_figures(each.title, each.figures) for each in scene.accounts if each.figures), id="figures"),
        tag("ul", (tag("li", note) for note in dict.fromkeys(notes)), class_="note") if notes else None,
        (tag("section", tag("h2", name), body, id=_anchor(name)) for name, body in sections.items()),
        style=Path(__file__).with_name("report.css"),
    )
    return {"report.html": document}


def _town(setting: Setting) -> list[Markup]:
    for town in sights_of(setting.scene):
        if town.buildings:
            return [plan_of(town, setting), building_table(town, setting)]
    return [_aside("This way has no street.")]


def _level(scene: Scene, ground: Ground, map_ground: MapGround, setting: Setting) -> dict[str, Any]:
    sections: dict[str, Any] = {}
    styles, profiles = styles_of(scene), [profile_of(road, ground) for road in scene.roads]
    streets = by_place(profiles)
    if profiles:
        sections["Network"] = [class_table(profiles, styles)]
    if between := streets.get(""):
        key = "Height against distance, in metres. Cut is red, fill is blue, a bridge is black and a wall is grey."
        sections["Network"] += [tag("h3", "Roads between places"), road_table(between, styles)]
        sections["Profiles"] = [_aside(key), road_charts(between, styles)]
    if any(ground.figures.values()):
        picture = _image(jpeg_url(earth_picture(ground, map_ground.main)), "Where earth was cut and filled")
        sections["Earth moved"] = [_figures(None, ground.figures), wide(picture)]
    if sights := sights_of(scene):
        rows = [(each.id, each.title, each.kind, len(each.buildings), place(each.at.tolist())) for each in sights]
        sections["Places"] = [
            wide(table(["Place", "Title", "Kind", "Buildings", "At x, y, z (m)"], rows)),
            [_place(sight, streets.get(sight.id, []), styles, setting) for sight in sights],
        ]
    return sections


def _place(sight: Sight, streets: Sequence[Profile], styles: dict[str, Style], setting: Setting) -> list[Markup]:
    shown = []
    if sight.buildings:
        listed = tag("summary", counted(len(sight.buildings), "building")), building_table(sight, setting)
        shown += [plan_of(sight, setting), tag("details", listed)]
    if streets:
        heading = tag("summary", counted(len(streets), "street"))
        shown.append(tag("details", heading, road_table(streets, styles), road_charts(streets, styles)))
    return [tag("h3", sight.title), *shown] if shown else []


def _part_table(parts: Sequence[Part]) -> Markup:
    def held(part: Part) -> str:
        counts = {
            "boxes": part.box_count,
            "triangles": sum(len(mesh.triangles) for mesh in part.meshes),
            "instances": sum(len(each.at) for each in part.instances),
            **{name: len(getattr(part, name)) for name in ("paths", "areas", "markers", "labels")},
        }
        return ", ".join(f"{name}: {count:,}" for name, count in counts.items() if count)

    return wide(table(["Part", "Layer", "Holds"], [(part.id, part.layer, held(part)) for part in parts]))


def _figures(title: str | None, figures: dict[str, Any]) -> Markup:
    cards = (
        tag("div", tag("dt", figure_label(name)), tag("dd", figure_text(name, value)))
        for name, value in figures.items()
    )
    return tag("div", title and tag("h3", title), tag("dl", cards), class_="figures")


def _anchor(name: str) -> str:
    return re.sub(r"\W", "-", name.lower())


def _aside(words: str) -> Markup:
    return tag("p", words, class_="faint")


def _image(url: str, description: str) -> Markup:
    return tag("img", src=url, alt=description)
