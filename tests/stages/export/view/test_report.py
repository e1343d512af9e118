import re
from xml.etree import ElementTree

import numpy as np
import pytest

from pipeline.stages.deck.boxes import make_boxes
from pipeline.stages.export.pages.markup import figure_label, figure_text, tag
from pipeline.stages.export.profiles import profile_of, way_of
from pipeline.stages.export.report.drawing import LEFT
from pipeline.stages.export.report.rules import room_left
from pipeline.stages.export.report.way import way_profile
from pipeline.stages.model.finding import Rule
from pipeline.stages.model.scene import Part, Scene
from tests.stages.export.scenes import SIGNS, level_ground, report_of, small_level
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
    ground = level_ground(11, 10.0)
    way = {"points": [[0.0, 10, 20], [100, 0, 20]], "landings": [], "street": 1, "width": 4.0}
    tall, short, elsewhere = [20, 3.5, 20], [60, 1.5, 20], [50, 2, 90]
    boxes = make_boxes([tall, short, elsewhere], [[1, 9, 1], [1, 5, 1], [1, 6, 1]], tag="under", material="pier")
    scene = Scene((Part("Deck", "deck", boxes, sections={"way": way}),))
    drawing = ElementTree.fromstring(str(way_profile(profile_of(way_of(scene), ground), scene, ground, 0.1)))[0]

    def lines(style):
        found = drawing.findall(f"polyline[@class='{style}']")
        return [np.array(re.split("[ ,]", line.get("points")), float).reshape(-1, 2) for line in found]

    (deck, grade, _), (first, second) = lines("way"), lines("pier")
    assert (np.array([first[0, 0], second[0, 0]]) - LEFT) / np.ptp(deck[:, 0]) == pytest.approx([0.2, 0.6], abs=0.002)
    assert np.ptp(first[:, 1]) / np.ptp(second[:, 1]) == pytest.approx(8 / 4, abs=0.02)
    assert grade[:, 1] == pytest.approx(lines("limit")[0][:, 1])


@pytest.mark.slow
@pytest.mark.browser
def test_the_report_opens_alone_and_shows_the_world_with_its_names_as_text(bake, page, tmp_path):
    world = bake("targets=[report]", f"town.name={NAME}", f"town.buildings.2.sign={SIGN}")
    page.goto((world.out / "report.html").rename(tmp_path / "alone.html").as_uri())
    assert page.inner_text("h1") == NAME
    assert page.title().startswith(NAME)
    assert SIGN in page.inner_text("#town table")
    assert page.locator("script").count() == 0
    for section in ("map", "city"):
        assert page.locator(f"#{section} img").evaluate("image => image.naturalWidth") > 500
    assert page.locator("#town .building").count() == world.figures["buildings"]
    assert page.locator("#profile .hairpin").count() == world.figures["hairpins"]
    assert page.locator("#profile .pier").count() > 10
    shown = dict(zip(*(page.locator(f"#figures {part}").all_inner_texts() for part in ("dt", "dd")), strict=True))
    assert shown == {figure_label(name): figure_text(name, value) for name, value in world.figures.items()}
    assert page.locator("#figures .figures", has_text="The way").get_by_text("hairpins").count() == 1
    assert "quads" not in page.inner_text("body")
    rows = [row.split("\t") for row in page.locator("#rules tbody tr").all_inner_texts()]
    rules = world["check_rules"].attrs["rules"]
    assert [(row[0], float(row[4].split()[0])) for row in rows] == [(rule["rule"], rule["margin"]) for rule in rules]


@pytest.mark.slow
def test_a_new_grade_does_not_redraw_the_city(bake):
    before, after = bake("targets=[report]"), bake("targets=[report]", "grade=0.2375")
    statuses = {stage["name"]: stage["status"] for stage in after.stages}
    assert (statuses["report_file"], statuses["city_picture"]) == ("ran", "cached")
    assert (before.out / "thumbnail.jpg").read_bytes() != (after.out / "thumbnail.jpg").read_bytes()


@pytest.mark.slow
def test_a_file_terrain_with_no_street_has_a_report(bake, tmp_path):
    text = (bake("targets=[report]", *save_hill(tmp_path / "hill.npy")).out / "report.html").read_text("utf-8")
    assert "This way has no street." in text
    assert 'id="city"' not in text
    assert "nan" not in re.sub('(src|href)="[^"]*"', "", text)


@pytest.mark.parametrize(
    ("kind", "limit", "worst", "share"),
    [
        ("at_least", 0, 0.004, 0.004),
        ("at_least", 0, 3, 1),
        ("at_least", 12, 15, 0.25),
        ("at_most", 0.08, 0.02, 0.75),
        ("at_most", 0, 0, 0),
    ],
)
def test_the_margins_bar_is_full_only_where_there_is_ample_room(kind, limit, worst, share):
    (finding,) = getattr(Rule("rule", "", ""), kind)(limit, np.array([worst]), np.zeros((1, 3)))
    assert room_left(finding) == pytest.approx(share)


@pytest.fixture(scope="module")
def level_report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    path.write_bytes(report_of(*small_level()))
    return path.as_uri()


@pytest.mark.slow
@pytest.mark.browser
def test_a_levels_report_measures_each_road_against_the_ground_before_digging(page, level_report):
    page.goto(level_report)
    rows = {row.split("\t")[0]: row.split("\t")[-6:] for row in page.locator("#network tbody tr").all_inner_texts()}
    # The bridge stands 10 m high, which is not fill.
    assert rows["west"] == ["200", "0.0%", "2.0", "0.0", "0", "0"]
    assert rows["east"] == ["200", "10.0%", "0.0", "0.0", "200", "0"]
    assert rows["All"][0] == "650"
    assert page.locator("#profiles svg").count() == 3
    assert page.locator("#profiles .bridge").count() == 1
    assert "4,000 m³" in page.inner_text("#earth-moved")
    assert page.locator("#places .building").count() == 40
    assert page.locator("#city, #grid, #town, script").count() == 0


@pytest.mark.slow
@pytest.mark.browser
def test_no_two_labels_of_a_villages_plan_collide(page, level_report):
    page.goto(level_report)
    plan = page.locator("#places svg").first
    assert plan.locator(".sign").count() == len(SIGNS)
    boxes = np.array(
        plan.locator("text").evaluate_all("all => all.map(e => e.getBBox()).map(b => [b.x, b.y, b.width, b.height])")
    )
    low, high = boxes[:, :2] + 1.5, boxes[:, :2] + boxes[:, 2:] - 1.5  # a text's box has a margin above and below
    meet = ((low[:, None] < high) & (low < high[:, None])).all(axis=2)
    assert meet.sum() == len(boxes) > len(SIGNS) + 30


@pytest.mark.slow
@pytest.mark.browser
def test_on_a_phone_no_word_or_number_is_broken_and_charts_can_be_read(page, level_report):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(level_report)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    lines = """all => all.map(cell => {
        const range = new Range();
        range.selectNode(cell.lastChild || cell);
        return range.getClientRects().length;
    })"""
    assert max(page.locator("td:visible, dd").evaluate_all(lines)) == 1
    scales = page.locator("svg:visible").evaluate_all("all => all.map(e => e.getScreenCTM().a)")
    assert 12 * min(scales) >= 8.9
