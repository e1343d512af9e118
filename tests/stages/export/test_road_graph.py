import json

import numpy as np
import pytest

from pipeline.stages.export.road_graph import godot_road_graph_files, road_graph_file
from pipeline.stages.model.scene import Area, Part, Path, Scene
from tests.godot import ask_godot

NODES = {"port": (0, 0), "fork": (100, 0), "mine": (200, 0), "camp": (100, 80), "back": (20, -40), "top": (200, 50)}


def road(start, end, width, carries="cars"):
    points = np.insert(np.linspace(NODES[start], NODES[end], 11), 1, 0, axis=1)
    return Path(f"{start}_{end}", points, width, {"class": "any", "carries": carries, "from": start, "to": end})


ROADS = road("port", "fork", 6), road("fork", "mine", 6), road("fork", "camp", 3.5), road("fork", "back", 6)
SCENE = Scene(
    (
        Part("Roads", "roads", paths=(*ROADS, road("mine", "top", 2, "walkers"))),
        Part("Sites", "places", areas=(Area("port", (0, 0, 0), (9, 9, 9)),)),
    )
)


def graph(side="right", scene=SCENE):
    document = json.loads(road_graph_file(scene, side=side)["road_graph.json"])
    return {name: {each["id"]: each for each in document[name]} for name in ("nodes", "roads", "lanes")}


@pytest.mark.parametrize(("side", "south"), [("right", 1.5), ("left", -1.5)])
def test_each_direction_keeps_to_its_side_and_stops_short_of_a_junction(side, south):
    lanes = graph(side)["lanes"]
    east, west = lanes["port_fork:forward"]["points"], lanes["port_fork:back"]["points"]
    assert (east[0], east[-1]) == ([0, 0, south], [97, 0, south])
    assert (west[0], west[-1]) == ([97, 0, -south], [0, 0, -south])


def test_a_narrow_road_is_shared():
    lanes = graph()["lanes"]
    assert lanes["fork_camp:forward"]["points"] == lanes["fork_camp:back"]["points"][::-1]
    assert (lanes["fork_camp:back"]["shared"], lanes["port_fork:back"]["shared"]) == (True, False)


def test_a_car_takes_no_path_or_sharp_turn_and_turns_round_at_a_dead_end():
    found = graph()
    assert found["lanes"]["port_fork:forward"]["next"] == ["fork_mine:forward", "fork_camp:forward"]
    assert found["lanes"]["fork_mine:forward"]["next"] == ["fork_mine:back"]
    assert found["nodes"]["mine"]["lanes"] == ["fork_mine:back", "mine_top:forward"]
    assert (found["nodes"]["port"]["kind"], found["nodes"]["fork"]["kind"]) == ("place", "junction")
    assert found["roads"]["fork_camp"]["length"] == 80


def test_a_world_with_no_roads_has_an_empty_graph():
    assert graph(scene=Scene()) == {"nodes": {}, "roads": {}, "lanes": {}}


@pytest.mark.godot
def test_a_game_searches_it(tmp_path):
    to_camp, to_back, by_car, on_foot = ask_godot(
        tmp_path,
        """
        var roads = load("res://godot/world/road_graph.gd").new()
        var lines = ["camp", "back", "top"].map(func(goal): return roads.drive(roads.nodes.port, roads.nodes[goal]))
        lines.append(roads.walk(roads.nodes.port, roads.nodes.top))
        return lines.map(func(line): return Array(line).map(func(point): return [point.x, point.z]))
        """,
        godot_road_graph_files(road_graph_file(SCENE, side="right")),
    )
    assert to_camp == [[x, 1.5] for x in (*range(0, 91, 10), 97)] + [[100, z] for z in (3, *range(8, 81, 8))]
    assert [100, 80] in to_back  # It goes on, and comes back by a turn that it can make.
    assert (by_car[-1], on_foot[-1]) == ([200, 1.5], [200, 50])
