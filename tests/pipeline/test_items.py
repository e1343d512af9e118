import re
from collections import Counter

import pytest
import xarray as xr

from pipeline import BuildError, InputError, Watcher
from pipeline.config.jobs import Request
from pipeline.graph.plan import make_plan
from pipeline.run import builder
from tests.pipeline.toy import DEFAULTS, contents

ITEMS = "plugins=[toy_map]", "targets=[atlas]"


def test_items_run_over_what_a_stage_has_found(toy):
    world = toy.build(*ITEMS)
    assert (toy.out / "atlas.txt").read_text() == "road[a,b] 30\nroad[b,c] 60\nsea 7"
    assert list(world["town"]) == ["a", "b", "c"]
    assert world["town"]["b"]["outline"].values.tolist() == [20, 21]


def test_changing_one_item_reruns_that_item_and_what_needs_it(toy):
    toy.build(*ITEMS)
    assert toy.ran(*ITEMS, "towns.sizes.a=5") == {"towns", "town[a]", "gate[a]", "roads", "road[a,b]", "atlas"}
    assert toy.reasons()["road[a,b]"] == "gate[a] changed"
    toy.build(*ITEMS, "towns.sizes.a=5", "out=clean", "cache=own")
    assert contents(toy.out) == contents("clean")


def test_an_empty_list_of_items_gives_empty_inputs(toy):
    world = toy.build(*ITEMS, "towns.least=1000")
    assert (toy.out / "atlas.txt").read_text() == "sea 7"
    assert world["town"] == {}


def test_adding_or_removing_an_item_reruns_no_other(toy):
    toy.build(*ITEMS)
    assert toy.ran(*ITEMS, "+towns.sizes.d=50") == {"towns", "town[d]", "gate[d]", "roads", "road[c,d]", "atlas"}
    assert toy.ran(*ITEMS, "towns.least=11") == {"towns", "roads", "atlas"}


def test_an_edit_to_the_lister_alone_reruns_no_item(toy):
    toy.build(*ITEMS)
    assert toy.ran(*ITEMS, "towns.least=1") == {"towns"}


def test_a_reason_names_the_part_of_the_item_that_changed(toy):
    toy.build(*ITEMS)
    toy.build(*ITEMS, "towns.sizes.a=5")
    assert toy.reasons()["town[a]"] == "item.size: 10 → 5"


def verdicts(outcome):
    rows = [re.split(r"\s{2,}", line.strip()) for line in outcome.output.splitlines()[:-1]]
    return {row[0]: row[1] for row in rows if row[1] != "cached"}


def test_explain_names_the_items_that_would_rerun_and_stores_nothing(toy):
    toy.build(*ITEMS)
    before = contents(toy.cache)
    outcome = toy.cli("explain", *ITEMS, "towns.sizes.a=5")
    assert verdicts(outcome) == {"towns": "will run", "town[a]": "will run"} | dict.fromkeys(
        ["gate[a]", "roads", "road[a,b]", "road[b,c]", "atlas"], "may run"
    )
    assert "(item.size: 10 → 5)" in outcome.output
    assert "(if its item in roads or gate[a] changes)" in outcome.output
    assert contents(toy.cache) == before
    assert verdicts(toy.cli("explain", *ITEMS)) == {}
    assert verdicts(toy.cli("explain", *ITEMS, "towns.least=13"))["towns"] == "will fail"


def test_explain_shows_every_stage_before_any_item_is_known(toy):
    outcome = toy.cli("explain", *ITEMS)
    assert verdicts(outcome).keys() == {"towns", "town", "gate", "roads", "road", "sea", "atlas"}
    assert "for each item that towns lists" in outcome.output


def statuses(toy):
    return {stage["name"]: stage["status"] for stage in toy.record()["stages"]}


def test_a_failed_item_is_named_and_stops_only_what_needs_it(toy):
    with pytest.raises(BuildError, match=r"^town\[b\], town\[c\]: 13 houses are unlucky.$"):
        toy.build(*ITEMS, "towns.sizes.b=13", "towns.sizes.c=13")
    assert {name for name, status in statuses(toy).items() if status == "ran"} == {"towns", "town[a]", "gate[a]", "sea"}
    assert [statuses(toy)[name] for name in ("town[b]", "gate[b]", "road", "atlas")] == ["failed", *["skipped"] * 3]


def test_a_failed_lister_skips_the_stages_over_it(toy):
    assert "13 is unlucky" in toy.cli(*ITEMS, "towns.least=13").output
    assert statuses(toy) == {"towns": "failed", "sea": "ran"} | dict.fromkeys(
        ["town", "gate", "roads", "road", "atlas"], "skipped"
    )


def test_each_item_keeps_its_own_figures(toy):
    assert toy.build(*ITEMS).figures == {"houses[a]": 10, "houses[b]": 20, "houses[c]": 40}


@pytest.mark.slow
def test_hundreds_of_items_make_a_short_report(toy):
    sizes = "+towns.sizes={" + ",".join(f"t{size}:{size}" for size in range(100, 250)) + "}"
    output = toy.cli(*ITEMS, sizes).output
    assert len(output.splitlines()) < 80
    assert re.search(r"town ×153 .*\n(.*\n)* +houses ×153 +10 to 249", output)
    assert len(toy.record()["stages"]) == 153 * 2 + 152 + 4
    assert len(toy.cli("explain", *ITEMS, sizes, "towns.sizes.a=5").output.splitlines()) < 15


@pytest.mark.parametrize("scheduler", ["threads", pytest.param("processes", marks=pytest.mark.slow)])
def test_a_sweep_runs_an_item_once_for_all_the_jobs_that_list_it(toy, scheduler):
    assert toy.cli("-m", *ITEMS, "towns.sizes.a=5,13,6", f"scheduler={scheduler}", "workers=2").status == 1
    ran = Counter(stage["name"] for stage in toy.record()["stages"] if stage["status"] == "ran")
    assert [ran[name] for name in ("towns", "town[a]", "town[b]", "road[a,b]", "road[b,c]")] == [3, 2, 1, 2, 1]
    toy.build(*ITEMS, "towns.sizes.a=6", "out=single", "cache=own")
    assert contents(toy.out / "2") == contents("single")


def test_a_long_sweep_writes_its_first_jobs_before_it_begins_its_last(toy, monkeypatch):
    monkeypatch.setattr(builder, "JOBS_A_WORKER", 2)
    plan = make_plan(Request([*DEFAULTS, *ITEMS, "towns.sizes.a=1,2,3,4,5", "workers=1"], sweep=True))
    events = []
    watcher = Watcher()
    watcher.started = lambda task: events.append(task.name)
    builder.carry_out(plan, watcher, lambda done: events.append(done.job.number))
    assert sorted(each for each in events if isinstance(each, int)) == [0, 1, 2, 3, 4]
    assert events[: events.index(0)].count("towns") < 5


def test_progress_counts_items_as_they_are_found(toy):
    *_, last = re.findall(r"\[(\d+)/(\d+)\]", toy.cli(*ITEMS).output)
    assert last == ("12", "12")


HEAD = """
import xarray as xr
from pipeline import Item, stage

def holding(value):
    return xr.Dataset({"value": ((), value)})

def total(results):
    return sum(int(each["value"]) for each in results.values())
"""


def build(toy, source, *overrides):
    toy.write("toy_more.py", HEAD + source)
    return toy.build("plugins=[toy_more]", *overrides)


def test_an_item_may_need_others_of_its_own_stage_and_neighbours_of_another(toy):
    source = """
@stage
def cells():
    return [Item(n, 10**n, {"running": [n - 1] if n else [], "cell": [n, (n + 1) % 3]}) for n in (2, 0, 1)]
@stage(over="cells")
def cell(*, item): return holding(item)
@stage(over="cells")
def running(running, cell): return holding(total(running) + total(cell))
"""
    world = build(toy, source, "targets=[running]")
    assert {key: int(each["value"]) for key, each in world["running"].items()} == {0: 11, 1: 121, 2: 222}
    assert xr.open_zarr(toy.out / "world.zarr", group="running/2")["value"] == 222


def test_explain_looks_past_one_small_stage_to_name_a_listers_items_and_no_further(toy):
    source = """
@stage
def first(*, n: int = 1): return holding(n)
@stage
def second(first, *, n: int = 1): return holding(n)
@stage
def listed(second): return [Item("a", int(second["value"])), Item("b", 0)]
@stage(over="listed")
def item(*, item): return holding(item)
"""
    build(toy, source, "targets=[item]")
    before, explain = contents(toy.cache), ("explain", "plugins=[toy_more]", "targets=[item]")
    assert verdicts(toy.cli(*explain, "second.n=2")) == {
        "second": "will run",
        "listed": "may run",
        "item[a]": "will run",
    }
    assert verdicts(toy.cli(*explain, "first.n=2"))["item[b]"] == "may run"
    assert contents(toy.cache) == before


def test_needs_choose_among_the_members_of_a_collection_and_their_items(toy):
    source = """
@stage
def letters(): return [Item("x"), Item("y")]
@stage(over="letters", joins="bits")
def letter(*, key): return holding(1)
@stage(joins="bits")
def plain(): return holding(2)
@stage
def picks():
    return [Item("all"), Item("y", needs={"letter": ["y"]}), Item("plain", needs={"bits": ["plain"]})]
@stage(over="picks", gathers="bits")
def flat(bits: dict[str, xr.Dataset]): return xr.Dataset(attrs={"got": list(bits)})
@stage(gathers="bits")
def nested(bits): return holding(total(bits["letter"]) + int(bits["plain"]["value"]))
"""
    world = build(toy, source, "targets=[flat,nested]")
    assert {key: each.attrs["got"] for key, each in world["flat"].items()} == {
        "all": ["letter[x]", "letter[y]", "plain"],
        "y": ["letter[y]", "plain"],
        "plain": ["plain"],
    }
    assert world["nested"]["value"] == 4


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ("[Item('a'), Item('a')]", "listed lists two items with the key a"),
        ("[Item(1), Item('1')]", "two items with the key 1"),
        ("[Item(None)]", "key must be a number, a string or a tuple of them, got None"),
        ("[Item('a', object())]", "listed cannot be stored: it holds a object"),
        ("[Item('a', needs={'first': 'a'})]", "must be lists of keys"),
        ("[Item('a', needs={'frist': ['a']})]", r"listed\[a\] needs frist, which no stage .* Did you mean first"),
        ("[Item('oak', needs={'first': ['oaks']})]", r"second\[oak\] needs first\[oaks\], .* Did you mean oak"),
        ("[Item('a', needs={'whole': ['a']})]", "whole does not fan out"),
        ("[Item(1, needs={'second': [2]}), Item(2, needs={'second': [1]})]", r"cycle: second\[1\] → second\[2\] →"),
        ("holding(1)", "runs over listed, which lists no items"),
    ],
)
def test_a_faulty_list_of_items_fails_the_build_and_says_why(toy, items, message):
    source = f"""
@stage
def listed(): return {items}
@stage
def whole(): return holding(1)
@stage(over="listed")
def first(): return holding(1)
@stage(over="listed")
def second(first, second, whole): return holding(1)
"""
    for _ in ("fresh", "cached"):
        with pytest.raises(BuildError, match=message):
            build(toy, source, "targets=[second]")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@stage(over='lsted')\ndef item(): ...", "runs over lsted, but no stage has that name. Did you mean listed"),
        ("@stage(over='item')\ndef item(): ...", "cycle: item → item"),
        ("@stage(over='listed')\ndef item(*, size: int = 'big'): ...", "item.size"),
    ],
)
def test_stages_and_config_are_checked_before_any_lister_runs(toy, source, message):
    with pytest.raises(InputError, match=message):
        build(toy, "@stage\ndef listed(): return []\n" + source, "targets=[item]")
    assert not toy.cache.exists()
