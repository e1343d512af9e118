import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from pipeline import InputError
from pipeline.stages.city.cells import ROAD, WALK, passable
from pipeline.stages.city.traffic.run import stillness, traffic
from tests.stages.city.cities import City, arguments, drawn

BRIEF = "traffic.seconds=20"


@pytest.mark.slow
def test_across_fifty_seeds_trips_arrive_and_nothing_is_stuck_for_good():
    settings, figures = arguments(traffic)["settings"], []
    for seed in range(50):
        city = City(BRIEF, seed=seed)
        run = city.run(traffic, city.plan, city.lanes, city.population, settings=replace(settings, seed=seed))
        figures.append([run.attrs["figures"][name] for name in ("trips", "trips_arrived", "stuck")])
    trips, arrived, stuck = np.sum(figures, axis=0)
    assert trips > 50 * 100 and arrived >= 0.99 * trips
    assert stuck == 0


@pytest.mark.parametrize(("keep_to", "hand"), [("right", 1), ("left", -1)])
def test_cars_hold_their_side_of_the_road_and_nothing_enters_a_building(keep_to, hand):
    city = City(BRIEF, f"city.keep_to={keep_to}")
    at, yaw = city.traffic["at"].values, city.traffic["yaw"].values
    present = ~np.isnan(at[..., 0])
    assert passable(city.cells, WALK)[city.under(at[present])].all()
    cars = present & (city.traffic["type"].values != "person")
    under = city.under(at[cars])
    assert (city.cells[under] == ROAD).mean() > 0.99
    right = np.stack([-np.cos(yaw[cars]), np.sin(yaw[cars])], axis=1)
    offset = ((at[cars] - city.lanes["centre"].values[under]) * right).sum(axis=1) * hand
    offset = offset[~city.lanes["junction"].values[under]]
    assert (offset > 0.5).mean() > 0.9


def test_a_trip_counts_as_arrived_only_at_its_goal():
    run = City(BRIEF).traffic
    just_before = run["at"].sel(time=run["trip_arrived"] - 0.5).isel(mover=run["trip_car"])
    assert np.hypot(*(just_before - run["trip_goal"]).values.T).max() < 20
    assert (run["trip_arrived"] - run["trip_began"]).median() > 10


def test_cars_that_cannot_drive_are_reported_stuck_and_late():
    run = City(
        "city.size=48", "traffic.driving.cruise=0.01", "traffic.driving.corner=0.01", BRIEF, "traffic.overtime=5"
    ).traffic
    cars = (run["type"] != "person").sum()
    assert run.attrs["figures"]["stuck"] == cars and run.attrs["figures"]["trips_arrived"] == 0
    assert "Mover 0 (" in run.attrs["notes"][0] and "is stuck at [" in run.attrs["notes"][0]
    assert "did not reach" in run.attrs["notes"][-1]


def test_stillness_counts_jitter_as_standing_still():
    at = [np.array([[x, 0]], np.float32) for x in (0, 1, -1, 1, 5, 5)]
    assert stillness(at, 2.0)[:, 0].tolist() == [0, 1, 2, 3, 0, 1]


def test_cars_turn_round_in_dead_ends_between_walls():
    cells = np.full((40, 40), 3, np.uint8)
    cells[18:21, :] = cells[:, 8:11] = cells[:, 28:31] = ROAD
    figures = City("traffic.seconds=60", cells=cells).traffic.attrs["figures"]
    assert figures["trips_arrived"] == figures["trips"] > 16


@pytest.mark.parametrize("picture", [".", "-", '""', "--------------- ---------------"])
def test_a_city_with_no_cars_has_no_trips(picture):
    assert City("traffic.seconds=1", cells=drawn(picture)).traffic.attrs["figures"]["trips"] == 0


def test_the_same_seed_gives_the_same_traffic_and_another_does_not():
    first, again, other = (City("city.size=48", BRIEF, f"traffic.seed={seed}").traffic for seed in (1, 1, 2))
    assert first.identical(again) and not first["trip_goal"].equals(other["trip_goal"])


def test_too_much_traffic_is_refused():
    with pytest.raises(InputError, match=r"at most 50,000 movers.*traffic\.seconds"):
        _ = City("traffic.seconds=3600", "traffic.samples_per_second=30").traffic


@pytest.mark.slow
def test_a_build_writes_a_line_a_second_and_an_animation(bake):
    world = bake("city.size=48", "traffic.seconds=10", "traffic.animation.seconds=4", "targets=[trace,animation]")
    run = world["traffic"]
    lines = (world.out / "traffic.log").read_text().splitlines()
    assert [line.split()[0] for line in lines] == [f"t={second}" for second in range(int(run["time"][-1]) + 1)]
    assert "x={:.1f} z={:.1f}".format(*run["at"].sel(time=2).values[0]) in lines[2]
    assert Image.open(io.BytesIO((world.out / "traffic.gif").read_bytes())).n_frames == 9
    assert run.attrs["top_speeds"] == {name: v["top_speed"] for name, v in world.config["traffic"]["vehicles"].items()}


def test_cars_find_their_way_along_diagonal_streets_with_no_pavement():
    rows, cols = np.indices((70, 70))
    road = (
        ((rows + cols) % 34 < 7)
        | ((rows - cols) % 34 < 7)
        | (np.minimum(rows, cols) < 3)
        | (np.maximum(rows, cols) > 66)
    )
    figures = City("traffic.seconds=60", cells=np.where(road, 0, 3).astype(np.uint8)).traffic.attrs["figures"]
    assert figures["trips_arrived"] == figures["trips"] > 100
