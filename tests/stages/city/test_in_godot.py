"""The city's scene and look-ups, as Godot reads them."""

import json

import numpy as np
import pytest

from pipeline import from_dataset
from pipeline.stages.city.aims import descend
from pipeline.stages.city.cells import kind
from pipeline.stages.city.lookups import lookup_files
from pipeline.stages.city.parts import city_parts
from pipeline.stages.city.results import CityPlan
from pipeline.stages.export.godot.city_scene import city_reader_files, city_scene_files
from pipeline.stages.export.godot.own_art import OwnArt
from tests.godot import ask_godot
from tests.stages.city.cities import City

READER = 'var city = load("res://godot/world/city/lookups.gd").new()\n'


def reader_files(city):
    return city_reader_files(city.run(lookup_files, city.plan, city.floods, city.aims, city.lanes, city.population))


@pytest.mark.godot
def test_the_reader_gives_every_distance_aim_lane_and_spawn(tmp_path):
    city = City("city.size=48", "+city.movers.wide={mask:1,width:2}", cells=City("city.size=48").cells[:, :45].copy())
    script = """
var found = {"floods": [], "cells": [], "spawns": [], "names": city.destinations()}
for row in city.size.y:
    for col in city.size.x:
        var cell = Vector2i(col, row)
        var near = city.street(cell)
        found.cells.append([city.kind(cell), near.direction.z, near.centre.x, near.centre.z, near.count,
            near.lane_width, int(near.junction)])
        for mover in ["drive", "walk", "wide"]:
            var aim = city.aim("centre", mover, cell) - cell
            found.floods.append([city.distance("centre", mover, cell), aim.x, aim.y])
for spawn in city.spawns():
    var lanes = [0, 1].map(func(lane): return city.lane_point(spawn.position, spawn.heading, lane))
    var off = lanes.map(func(point): return point.distance_to(spawn.position)).min()
    found.spawns.append([spawn.position.x, spawn.position.z, spawn.heading.x, spawn.heading.z, off])
var point = Vector3(-50, 1, -50)
for hop in 100:
    point = city.aim_point("centre", "wide", point)
found.wide = [point.x, point.y, point.z]
found.outside = city.distance("centre", "walk", Vector2i(-1, 0))
return found
"""
    found = ask_godot(tmp_path, READER + script, reader_files(city))
    assert sorted(found["names"]) == sorted(city.floods["destination"].values)
    floods = np.reshape(found["floods"], (48, 45, 3, 3)).transpose(2, 0, 1, 3)
    assert np.array_equal(floods[..., 0], city.floods["distance"].sel(destination="centre"))
    assert np.array_equal(floods[..., 1:], city.aims["aim"].sel(destination="centre"))
    lanes = [city.lanes[name].values for name in ("direction", "centre", "count", "lane_width", "junction")]
    assert np.allclose(np.reshape(found["cells"], (48, 45, 7)), np.dstack([kind(city.cells), *lanes]))
    spawns = np.array(found["spawns"])
    assert np.allclose(spawns[:, :4], np.hstack([city.population["at"], city.population["heading"]]), atol=1e-3)
    assert np.allclose(spawns[city.population["type"] != "person", 4], 0)
    col, row = city.floods["goal"].sel(destination="centre", mover="wide").values
    assert found["wide"] == [(col + 1) * 3, 1, (row + 1) * 3]
    assert found["outside"] == -1


@pytest.mark.godot
def test_the_reader_gives_distances_too_long_for_16_bits(tmp_path):
    cells = np.zeros((259, 260), np.uint8)
    cells[1::4, :-1] = cells[3::4, 1:] = 3
    script = 'return city.distance("north_west", "walk", Vector2i(0, 258))'
    assert ask_godot(tmp_path, READER + script, reader_files(City(cells=cells))) == (cells == 0).sum() - 1


@pytest.mark.godot
def test_a_stock_character_crosses_the_kerbs_by_the_aims_alone(tmp_path):
    city = City("city.size=64", "city.park_share=0.5")
    steps = city.floods["distance"].sel(destination="north_west", mover="walk").values
    start = np.argwhere((city.cells == 2) & (steps == steps[city.cells == 2].max()))[0, ::-1]
    assert set(city.cells[tuple(descend(steps, start).T[::-1])]) == {0, 1, 2}
    script = """
var scene = load("res://godot/world/city.tscn").instantiate()
root.add_child(scene)
var body = CharacterBody3D.new()
var shape = CollisionShape3D.new()
shape.shape = CapsuleShape3D.new()
shape.shape.radius = 0.4
shape.shape.height = 1.8
body.floor_max_angle = deg_to_rad(42)
body.add_child(shape)
body.position = Vector3(1.5, 1.0, 1.5)
root.add_child(body)
for tick in 6000:
    await physics_frame
    var to = city.aim_point("park", "walk", body.position) - body.position
    if to.length() < 0.5:
        break
    body.velocity = to.normalized() * 5 + Vector3.UP * (0.0 if body.is_on_floor() else body.velocity.y - 9.8 / 60)
    body.move_and_slide()
return [body.position.x, body.position.y, body.position.z, scene.get_node("Solid").get_child_count()]
"""
    city = City(*city.overrides, f"+city.destinations.park={json.dumps(start.tolist())}")
    x, y, z, shapes = ask_godot(
        tmp_path,
        READER + script,
        reader_files(city) | city_scene_files(city_parts(from_dataset(CityPlan, city.plan), city.boxes), art=OwnArt()),
    )
    assert [x, z] == pytest.approx((start + 0.5) * 3, abs=0.5)
    assert y == pytest.approx(0.9 + 0.08, abs=0.01)
    assert shapes == city.boxes.sizes["box"]


@pytest.mark.godot
def test_a_large_city_loads_as_districts_that_hold_every_box(tmp_path):
    city = City("city.size=400")
    script = """
var scene = load("res://godot/world/city.tscn").instantiate()
root.add_child(scene)
return scene.get_children().map(func(district): return district.get_node("Solid").get_child_count())
"""
    shapes = ask_godot(
        tmp_path, script, city_scene_files(city_parts(from_dataset(CityPlan, city.plan), city.boxes), art=OwnArt())
    )
    assert len(shapes) == 4 and sum(shapes) == city.boxes.sizes["box"]
