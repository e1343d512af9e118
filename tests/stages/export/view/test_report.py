import re
from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr

from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.export.pages.markup import figure_label, figure_text, tag
from pipeline.stages.export.report.profile import LEFT, profile
from pipeline.stages.model.heightfield import Heightfield
from tests.stages.export.view.hill import save_hill

NAME = "</title><script>alert(1)</script> & 東京"
SIGN = "<img src=x onerror=alert(2)>"


def test_strings_stay_text_in_children_and_attributes():
    made = tag("p", "<b>", [tag("i", "&"), None, 0], title='"><x', class_="a", data_at=None)
    assert str(made) == '<p title="&quot;&gt;&lt;x" class="a">&lt;b&gt;<i>&amp;</i>0</p>'


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [("max_height_m", 1234.5, "max height: 1,234.5 m"), ("bend_deg", 3, "bend: 3°"), ("s", "x", "s: x")],
)
def test_a_figure_takes_its_unit_from_its_name(name, value, shown):
    assert f"{figure_label(name)}: {figure_text(name, value)}" == shown


def test_the_profile_draws_each_pier_of_the_way_at_its_distance_and_height_and_no_other():
    terrain = Heightfield(np.zeros((11, 11)), 10.0)
    way = xr.Dataset(
        {"points": (("joint", "xyz"), [[0.0, 10, 20], [100, 0, 20]]), "landings": (("l", "e"), np.zeros((0, 2), int))},
        attrs={"street": 1, "width": 4.0},
    )
    tall, short, elsewhere = [20, 3.5, 20], [60, 1.5, 20], [50, 2, 90]
    boxes = make_boxes([tall, short, elsewhere], [[1, 9, 1], [1, 5, 1], [1, 6, 1]], tag="under", material="pier")
    drawing = ElementTree.fromstring(str(profile(terrain, way, boxes, 0.1)))

    def lines(style):
        found = drawing.findall(f"polyline[@class='{style}']")
        return [np.array(re.split("[ ,]", line.get("points")), float).reshape(-1, 2) for line in found]

    (deck, grade, _), (first, second) = lines("way"), lines("pier")
    assert (np.array([first[0, 0], second[0, 0]]) - LEFT) / np.ptp(deck[:, 0]) == pytest.approx([0.2, 0.6], abs=0.002)
    assert np.ptp(first[:, 1]) / np.ptp(second[:, 1]) == pytest.approx(8 / 4, abs=0.02)
    assert grade[:, 1] == pytest.approx(lines("limit")[0][:, 1])


def test_the_report_opens_alone_and_shows_the_world_with_its_names_as_text(bake, page, tmp_path):
    world = bake("targets=[report]", f"town.name={NAME}", f"town.buildings.2.sign={SIGN}")
    page.goto((world.out / "report.html").rename(tmp_path / "alone.html").as_uri())
    assert page.inner_text("h1") == NAME
    assert page.title().startswith(NAME)
    assert SIGN in page.inner_text("#town table")
    assert page.locator("script").count() == 0
    for section in ("map", "city", "grid"):
        assert page.locator(f"#{section} img").evaluate("image => image.naturalWidth") > 500
    assert page.locator("#town .building").count() == world.figures["buildings"]
    assert page.locator("#profile .hairpin").count() == world.figures["hairpins"]
    assert page.locator("#profile .pier").count() > 10
    shown = dict(zip(*(page.locator(f"#figures {part}").all_inner_texts() for part in ("dt", "dd")), strict=True))
    assert shown == {figure_label(name): figure_text(name, value) for name, value in world.figures.items()}
    rows = [row.split("\t") for row in page.locator("#rules tbody tr").all_inner_texts()]
    rules = world["check_rules"].attrs["rules"]
    assert [(row[0], float(row[4].split()[0])) for row in rows] == [(rule["rule"], rule["margin"]) for rule in rules]


def test_a_new_grade_redraws_neither_the_city_nor_the_grid(bake):
    before, after = bake("targets=[report]"), bake("targets=[report]", "grade=0.2375")
    statuses = {stage["name"]: stage["status"] for stage in after.stages}
    assert (statuses["report_file"], statuses["city_picture"], statuses["quad_grid_picture"]) == (
        "ran",
        "cached",
        "cached",
    )
    assert (before.out / "thumbnail.jpg").read_bytes() != (after.out / "thumbnail.jpg").read_bytes()


def test_a_file_terrain_with_no_street_has_a_report(bake, tmp_path):
    text = (bake("targets=[report]", *save_hill(tmp_path / "hill.npy")).out / "report.html").read_text("utf-8")
    assert "This way has no street." in text
    assert "nan" not in re.sub('src="[^"]*"', "", text)
