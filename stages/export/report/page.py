"""report.html: one file that opens offline."""

import base64
from pathlib import Path
from typing import Annotated, Any

import xarray as xr

from pipeline import Files, Key, Range, stage
from pipeline.stages.export.pages.markup import Markup, figure_label, figure_text, page, table, tag
from pipeline.stages.export.report.profile import profile
from pipeline.stages.export.report.town import building_table, place, town_plan
from pipeline.stages.model.heightfield import Heightfield


@stage(target="report", assets=["report.css", "../pages/page.css"], gathers=["extra_markers", "extra_boxes"])
def report_file(
    terrain: Heightfield,
    site: xr.Dataset,
    route: xr.Dataset,
    relax_heights: xr.Dataset,
    plan_town: xr.Dataset,
    extra_markers: dict[str, xr.Dataset],
    extra_boxes: dict[str, xr.Dataset],
    emit_boxes: xr.Dataset,
    relax_quads: xr.Dataset,
    world_markers: xr.Dataset,
    check_rules: xr.Dataset,
    map_file: Files,
    city_picture: xr.Dataset,
    quad_grid_picture: xr.Dataset,
    *,
    grade: Annotated[float, Key("grade"), Range(gt=0)],
) -> Files:
    markers = world_markers.attrs["markers"]
    extras = [*extra_markers.values(), *extra_boxes.values()]
    told = [each.attrs for each in (site, route, relax_heights, plan_town, *extras, emit_boxes, relax_quads)]
    figures = {name: value for attrs in told for name, value in attrs.get("figures", {}).items()}
    notes = dict.fromkeys([*terrain.notes, *(note for attrs in told for note in attrs.get("notes", ()))])
    no_street = tag("p", "This way has no street.", class_="faint")
    sections = {
        "Map": _image(map_file["map.png"], "The world from above"),
        "Profile": profile(terrain, relax_heights, emit_boxes, grade),
        "Town": [town_plan(markers), building_table(markers)] if markers["buildings"] else no_street,
        "City": _captioned(city_picture),
        "Grid": _captioned(quad_grid_picture),
        "Rules": _rules(check_rules.attrs["rules"]),
    }
    shown = {name: tag("section", tag("h2", name), body, id=name.lower()) for name, body in sections.items()}
    town = markers["town"]["name"]
    document = page(
        f"{town}: world report",
        tag("header", tag("h1", town), tag("nav", (tag("a", name, href=f"#{name.lower()}") for name in shown))),
        tag("dl", (_figure(name, value) for name, value in figures.items()), id="figures"),
        (tag("p", note, class_="note") for note in notes),
        [shown[name] for name in ("Map", "Profile", "Town")],
        tag("div", shown["City"], shown["Grid"], class_="pair"),
        shown["Rules"],
        style=Path(__file__).with_name("report.css"),
    )
    return {"report.html": document}


def _figure(name: str, value: Any) -> Markup:
    return tag("div", tag("dt", figure_label(name)), tag("dd", figure_text(name, value)))


def _image(png: bytes, description: str) -> Markup:
    return tag("img", src=f"data:image/png;base64,{base64.b64encode(png).decode()}", alt=description)


def _captioned(picture: xr.Dataset) -> list[Markup]:
    caption = picture.attrs["caption"]
    return [tag("p", caption, class_="faint"), _image(picture["png"].values.tobytes(), caption)]


def _rules(rules: list[dict[str, Any]]) -> list[Markup]:
    def row(rule: dict[str, Any]) -> list[Any]:
        limit, worst, margin = (f"{rule[name]:g} {rule['unit']}".strip() for name in ("limit", "worst", "margin"))
        share = max(rule["margin"], 0) / (max(abs(rule["limit"]), abs(rule["worst"])) or 1)
        bar = tag("span", tag("span", style=f"width:{min(share, 1):.0%}"), class_="room")
        return [rule["rule"], rule["on"], limit, worst, [bar, margin], place(rule["at"])]

    return [
        tag(
            "p", "The world keeps every rule. The margin is how far its worst place is from the limit.", class_="faint"
        ),
        table(["Rule", "On", "Limit", "Worst", "Margin", "At x, y, z (m)"], map(row, rules)),
    ]
