"""The editor's acts, its history and its files, with no browser."""

import json
from pathlib import Path

import numpy as np
import pytest

from pipeline import BuildError, ConfigFiles, InputError, build, configure
from pipeline.cli.main import main
from pipeline.stages.export.live.document import Document
from pipeline.stages.export.live.editor import KEEP_OUT, PLACE, ROAD, SELECT, VIA, Editor
from pipeline.stages.export.live.picking import Ray
from pipeline.stages.export.live.things import Thing, Things
from pipeline.stages.model.finding import Finding, Rule
from pipeline.stages.model.heightfield import Heightfield
from pipeline.stages.model.scene import Scene
from pipeline.stages.serve import pinner
from tests.stages.export.view.hill import save_hill

pytest.importorskip("ruamel.yaml", reason="the view extra is not installed")


class Designer:
    def __init__(self, session, display):
        self.session, self.display, self.editor = session, display, Editor(session, pinner)
        self.look()

    def look(self):
        """Waits for the next world, and returns its markers."""
        world = self.display.latest_world()
        self.editor.things = Things.of(world, world.read("scene", Scene), world.read("ground", Heightfield))
        return json.loads((world.out / "markers.json").read_bytes())

    def click(self, *points, tool=None):
        if tool:
            self.editor.take(tool)
        for x, z in points:
            self.editor.click(Ray.of([x, 250, z], [0, -1, 0]))


def opened(*overrides, files=None):
    document = Document(["out=out", *overrides], files or ConfigFiles())
    document.read()
    return document


def edit(document, **keys):
    document.do(document.step_to("Edit", document.config | keys))


def passes(markers, at):
    return min(np.linalg.norm(np.array(road["points"])[:, ::2] - at, axis=1).min() for road in markers["roads"]) < 3


@pytest.mark.slow
def test_a_level_is_laid_out_by_clicks_and_each_is_undone_and_redone(live, level_file):
    designer = Designer(*live(files=level_file))
    editor, session, start = designer.editor, designer.session, designer.session.document.config
    designer.click((380, 20))
    assert (editor.selected, session.to_undo) == (None, None)
    designer.click((200, 340), tool=PLACE)
    assert (editor.selected, editor.tool) == (Thing("place", "spot_1"), SELECT)
    designer.look()
    editor.road_class = "path"
    designer.click((200, 340), (330, 240), tool=ROAD)
    assert editor.config["roads"]["spot_1_to_east"] == {"from": "spot_1", "to": "east", "class": "path"}
    designer.look()
    designer.click((330, 320), tool=VIA)
    designer.click((260, 370), tool=VIA)
    assert editor.config["roads"]["spot_1_to_east"]["via"] == [[260, 370], [330, 320]]
    editor.move(editor.selected, (265, 360))
    designer.click((20, 20), (90, 20), (60, 80), (20, 20), tool=KEEP_OUT)
    assert editor.config["route"]["keep_out"] == [{"polygon": [[20, 20], [90, 20], [60, 80]]}]
    while not editor.things.areas:
        markers = designer.look()
    assert passes(markers, (265, 360))
    designer.click((380, 20), (55, 40))
    assert editor.selected == Thing("area", "0")

    designer.click((70, 220))
    editor.delete()
    assert list(editor.config["roads"]) == ["spot_1_to_east"]
    session.reset()
    configs = []
    while session.to_undo:
        configs.append(editor.config)
        session.undo()
    assert (len(configs), configs[0], editor.config) == (8, start, start)
    for config in reversed(configs):
        session.redo()
        assert editor.config == config


@pytest.mark.slow
def test_the_new_road_is_told_before_any_ground_is_dug(live, level_file):
    designer = Designer(*live(files=level_file))
    designer.editor.move(Thing("place", "top"), (213, 97))
    designer.look()
    [(level, stages)] = designer.display.sketches
    assert any(np.allclose(road.points[end, ::2], (213, 97)) for road in level.roads for end in (0, -1))
    assert any(name.startswith("link") for name in stages)
    assert not any(name.startswith(("ground_tile", "terrain_detail", "scene")) for name in stages)


@pytest.mark.slow
def test_of_several_quick_edits_only_the_one_that_cannot_be_built_is_taken_back(live, level_file):
    designer = Designer(*live(files=level_file))
    display, editor = designer.display, designer.editor
    display.free.clear()
    editor.assign(Thing("place", "west"), "title", "First")
    display.next("shown")
    editor.assign(Thing("place", "east"), "title", "Second")
    editor.move(Thing("place", "top"), (900, 110))
    editor.assign(Thing("place", "top"), "title", "Third")
    display.free.set()
    assert display.next("refused").startswith("Move top: places.top.at=[900,110] is off the map")
    assert [place["title"] for place in designer.look()["places"]] == ["First", "Second", "Third"]
    assert len(designer.session.document.tuning.done) == 3


@pytest.mark.slow
def test_a_building_is_picked_turned_moved_and_removed_and_a_reroll_drops_its_edits(live, level_file):
    designer = Designer(
        *live("places={v:{kind:village,at:[200,330],buildings:4}}", "places.v.seed=1", files=level_file)
    )
    editor, building = designer.editor, next(iter(designer.editor.things.buildings.values()))
    name, (x, _, z) = building["id"], building["at"]
    designer.click((x, z))
    assert (editor.selected, editor.owner) == (Thing("building", name), Thing("place", "v"))
    editor.move(Thing("front", name), editor.grips[Thing("front", name)][::2])
    assert editor.config["buildings"][name]["yaw"] == pytest.approx(np.angle(np.exp(1j * building["yaw"])), abs=1e-3)
    designer.look()
    editor.move(Thing("building", name), (2, 2))
    assert f"buildings.{name}" in designer.display.next("refused")
    editor.delete()
    assert name not in [each["id"] for each in designer.look()["buildings"]]
    editor.selected = Thing("place", "v")
    editor.reroll()
    assert (editor.config["places"]["v"]["seed"], editor.config["buildings"]) == (2, {})


@pytest.mark.slow
def test_automatic_places_are_written_out_where_they_stand_when_one_is_edited(live, level_file):
    designer = Designer(*live("~roads.main", "~roads.climb", "places=auto", files=level_file))
    before = designer.editor.things
    designer.editor.assign(Thing("place", "camp"), "title", "Base")
    designer.look()
    after = designer.editor.things
    assert after.config["places"]["camp"]["title"] == "Base"
    assert (after.buildings, after.roads.keys()) == (before.buildings, before.roads.keys())
    road = next(iter(after.roads))
    designer.editor.selected = Thing("road", road)
    with pytest.raises(BuildError, match="no other road"):
        designer.editor.delete()
    designer.editor.reroll()
    designer.look()
    assert designer.editor.things.config["roads"] == {road: {"seed": 1}}


@pytest.mark.slow
def test_a_pin_is_undone_and_redone_and_goes_with_a_level_that_is_saved_under_a_new_name(
    live, level_file, shared_cache
):
    given = ["terrain=file", "terrain.path=hill.npy", "terrain.cell=4", "places={a:{at:[70,220]},b:{at:[330,240]}}"]
    designer = Designer(*live(*given))
    editor, session = designer.editor, designer.session
    designer.click((70, 220))
    for act, is_pinned in (
        (editor.toggle_pin, True),
        (session.undo, False),
        (session.redo, True),
        (session.save, True),
    ):
        act()
        designer.look()
        assert editor.is_pinned == is_pinned
    assert Path("levels/level.pins.json").is_file()
    assert main(["check", "-cd", "levels", "-cn", "level", "out=out", f"cache={shared_cache}"]) == 0


@pytest.mark.slow
def test_undo_is_not_offered_for_a_failure_that_a_saved_file_caused(live, level_file):
    session, display = live(files=level_file)
    display.world()
    session.change("Title", {"places.top.title": "Top of all"})
    display.world()
    text = Path("level.yaml").read_text()
    for broken in (text + "places: [", text.replace("[70, 220]", "[-70, 220]")):
        Path("level.yaml").write_text(broken)
        display.next("failed")
        assert session.to_undo is None
    Path("level.yaml").write_text(text)
    assert display.world().config["places"]["top"]["title"] == "Top of all"
    assert session.to_undo.label == "Title"


@pytest.mark.slow
def test_another_build_into_out_is_noticed_until_the_files_are_written_again(live, level_file, shared_cache):
    session, display = live(files=level_file)
    ours = (display.world().out / "markers.json").read_bytes()
    build(
        "out=out",
        f"cache={shared_cache}",
        "targets=[markers]",
        "places.top.title=X",
        config_dir=".",
        config_name="level",
    )
    assert display.next("replaced")
    session.writer.write_again()
    assert (display.next("written").out / "markers.json").read_bytes() == ours


@pytest.mark.slow
def test_a_place_added_to_the_seeds_world_begins_a_level_and_deleting_it_ends_that(live, tmp_path):
    designer = Designer(*live(*save_hill(tmp_path / "hill.npy")[:-1], "town.at=null"))
    designer.click((400, 100), tool=PLACE)
    assert [place["name"] for place in designer.look()["places"]] == ["spot_1"]
    designer.editor.delete()
    assert "way" in designer.look()


@pytest.mark.slow
def test_a_refusal_is_marked_at_each_point_that_it_names_but_not_at_the_maps_edge(live, level_file):
    pytest.importorskip("viser", reason="the view extra is not installed")
    from pipeline.stages.export.live.overlay import faults_in

    designer = Designer(*live(files=level_file))
    designer.editor.move(Thing("place", "top"), (900, 110))
    assert faults_in(designer.display.next("refused"), designer.editor.things) == []
    designer.editor.selected = Thing("road", "main")
    designer.click((200, 112), tool=VIA)
    broken = Finding(Rule("grade", "it is {}", ""), 0.1, 0.2, -0.1, [30.0, 11.0, 40.0], "main").sentence()
    faults = faults_in(f"{designer.display.next('refused')}\n{broken}", designer.editor.things)
    assert [(at[::2].tolist(), words) for at, words in faults] == [([200, 112], "refused"), ([30, 40], "grade")]


def test_tuning_and_history_are_resumed_by_the_same_command_alone_and_hold_no_password(level_file):
    first = opened("seed=2", "cache=s3://me:hunter2@team")
    edit(first, grade=0.2)
    edit(first, grade=0.21)
    first.undo()
    again = opened("seed=2")
    assert (again.tuning, again.config["grade"]) == (first.tuning, 0.2)
    assert b"hunter2" not in again.journal.path.read_bytes()
    other = opened("seed=3")
    assert (other.config["grade"], other.journal.others) == (0.25, [first.tuning])


def test_two_editors_of_one_level_keep_a_file_each(level_file):
    edit(opened(), grade=0.2)
    first, second = opened(), opened()
    edit(first, grade=0.21)
    edit(second, grade=0.22)
    third = opened()
    assert {each.patch["grade"] for each in (third.tuning, *third.journal.others)} == {0.21, 0.22}


def test_a_damaged_journal_is_named_and_left(level_file):
    edit(document := opened(), grade=0.2)
    document.journal.path.write_text("{")
    with pytest.raises(InputError, match=document.journal.path.name):
        opened()


@pytest.mark.slow
def test_a_new_level_is_saved_beside_any_other_and_resumed_by_either_command(level_file):
    Path("levels").mkdir()
    Path("levels/level.yaml").write_text("mine")
    edit(document := opened("town=B"), grade=0.2)
    assert document.save() == Path("levels/level2.yaml")
    assert configure(config_dir="levels", config_name="level2") == configure("town=B", "grade=0.2")
    edit(document, seed=4)
    for again in (opened("town=B"), opened(files=ConfigFiles("levels", "level2"))):
        assert again.config == document.config
        assert again.starting_config["seed"] == 0


@pytest.mark.slow
def test_a_saved_deletion_can_be_undone_to_the_same_order_of_places(level_file):
    document = opened(files=level_file)
    start = document.config
    edit(document, places={name: keys for name, keys in start["places"].items() if name != "west"})
    document.save()
    document.undo()
    assert list(document.resolved["places"].items()) == list(start["places"].items())


def test_a_place_that_the_user_deletes_from_the_file_is_not_brought_back_by_its_tuning(level_file):
    document = opened(files=level_file)
    edit(document, places=document.config["places"] | {"top": {"at": [1, 2]}})
    Path("level.yaml").write_text(Path("level.yaml").read_text().replace("  top: {at: [200, 110]}\n", ""))
    document.read()
    assert list(document.resolved["places"]) == ["west", "east"]
