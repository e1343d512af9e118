import pytest
import xarray as xr

from pipeline import BuildError, InputError

HEAD = """
from dataclasses import dataclass
from typing import Annotated
import xarray as xr
from pipeline import BuildError, Key, stage

def holding(value):
    return xr.Dataset({"value": ((), value)})
"""


def build(toy, source, *overrides):
    toy.write("toy_more.py", HEAD + source)
    return toy.build("plugins=[toy_way,toy_city,toy_more]", *overrides)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@stage\ndef a(b): ...\n@stage\ndef b(c): ...\n@stage\ndef c(b): ...", "cycle: b → c → b"),
        ("@stage\ndef a(scaeld): ...", "toy_more.a takes scaeld, but no stage has that name. Did you mean scaled?"),
        ("@stage\ndef scaled(): ...", "Two stages are named scaled: toy_way.scaled and toy_more.scaled"),
        ("@stage\ndef a(*, b: set[int]): ...", "a.b: config cannot hold"),
        ("def a(): ...", "toy_more declares no stage"),
        ("def a(:", "toy_more.py is not valid Python"),
        ("import absent_library", "toy_more cannot be imported"),
    ],
)
def test_a_plug_in_that_cannot_work_is_refused_with_the_cause(toy, source, message):
    with pytest.raises(InputError) as refusal:
        build(toy, source)
    assert message in str(refusal.value)


def test_a_missing_plug_in_gets_the_nearest_name(toy):
    with pytest.raises(InputError, match="Did you mean toy_way"):
        toy.build("plugins=[toy_wya]")


@pytest.mark.slow
def test_an_installed_plug_in_is_found_by_its_entry_point(toy, monkeypatch):
    toy.write("site/toy_addon-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy-addon\nVersion: 1.0\n")
    toy.write("site/toy_addon-1.0.dist-info/entry_points.txt", "[worldbake.plugins]\naddon = toy_addon\n")
    toy.write("site/toy_addon.py", HEAD + "@stage\ndef addon(*, n: int = 1):\n    return holding(n)\n")
    monkeypatch.syspath_prepend(toy.folder / "site")
    assert toy.build("addon.n=4")["addon"]["value"] == 4


def test_a_stage_that_no_target_needed_is_built_when_it_is_asked_for(toy):
    world = toy.build("targets=[sign]")
    assert world["scaled"]["value"][0] == 22
    assert not (toy.out / "world.zarr").exists()
    with pytest.raises(KeyError, match="Did you mean scaled"):
        world["scaeld"]


def test_a_dataclass_reads_only_its_own_keys(toy):
    source = """
@dataclass(frozen=True)
class Size:
    radius: float
    seed: Annotated[int, Key("seed")]
@stage
def sized(*, size: Annotated[Size, Key("character")]):
    return holding(size.radius + size.seed)
"""
    assert build(toy, source, "targets=[sized]", "character.radius=0.5", "seed=2")["sized"]["value"] == 2.5
    stages = build(toy, source, "targets=[sized]", "character.radius=0.5", "seed=2", "character.jump=0.5").stages
    assert [stage["status"] for stage in stages] == ["cached"]


def test_a_stage_cannot_change_its_input_for_others(toy):
    world = build(toy, "@stage\ndef a(scaled):\n    scaled.attrs['figures'].clear()\n    return scaled", "targets=[a]")
    assert world["scaled"].attrs["figures"] == {"total": 100}
    with pytest.raises(BuildError, match="read-only"):
        build(toy, "@stage\ndef a(scaled):\n    scaled['value'].values[0] = 0\n    return scaled", "targets=[a]")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@stage\ndef a():\n    return 1", "not an xarray.Dataset"),
        ("@stage\ndef a():\n    return holding({})", "holds object"),
        ("@stage\ndef a():\n    return xr.Dataset(attrs={'s': {1}})", "hold a set"),
        ("@stage(target='t')\ndef a():\n    return {'../x': b''}", "not a plain path"),
        ("@stage\ndef a():\n    return 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_stage_that_misbehaves_is_named(toy, source, message):
    with pytest.raises(BuildError, match=message):
        build(toy, source, "targets=[a]")


def test_a_collection_holds_every_stage_that_joins_it(toy):
    source = """
@stage(joins="pile")
def b(): return holding(2)
@stage(joins="pile")
def a(): return holding(1)
@stage(gathers=["pile", "empty"])
def heap(pile, empty): return xr.Dataset(attrs={"pile": {k: int(v["value"]) for k, v in pile.items()}, "empty": empty})
"""
    assert build(toy, source, "targets=[heap]")["heap"].attrs == {"pile": {"a": 1, "b": 2}, "empty": {}}


def test_a_guard_keeps_what_it_guards_from_being_written(toy):
    source = "@stage(guards=['scaled'])\ndef guard(scaled):\n    raise BuildError('refused')"
    with pytest.raises(BuildError, match="refused"):
        build(toy, source)
    assert [path.name for path in toy.out.iterdir()] == ["build.json"]
    assert build(toy, source, "targets=[sign]").changes.written == ["sign.txt"]


FAN_OUT = """
def row(*, count: Annotated[int, Key("tile.count")] = 2): return [(i, 0) for i in range(count)]
@stage(each=row)
def tile(*, key): return holding(key[0] + 1)
@stage(each=row)
def doubled(tile, *, key): return tile * 2
@stage
def summed(doubled): return holding(sum(int(each["value"]) for each in doubled.values()))
"""


def test_a_stage_fans_out_over_keys_and_growing_them_builds_only_the_new(toy):
    assert build(toy, FAN_OUT, "targets=[summed]")["summed"]["value"] == 6
    world = build(toy, FAN_OUT, "targets=[summed,tile]", "tile.count=3")
    assert {stage["name"] for stage in world.stages if stage["status"] == "ran"} == {
        "tile[2,0]",
        "doubled[2,0]",
        "summed",
    }
    assert list(world["tile"]) == [(0, 0), (1, 0), (2, 0)]
    assert xr.open_zarr(toy.out / "world.zarr", group="tile/2,0")["value"] == 3


def test_an_attribute_named_coordinates_is_refused_before_it_is_stored(toy):
    with pytest.raises(BuildError, match="attribute coordinates"):
        build(toy, "@stage\ndef a():\n    return xr.Dataset(attrs={'coordinates': 'local frame'})", "targets=[a]")


def test_a_type_alias_stands_for_its_value(toy):
    source = "from pipeline import Range\ntype Count = Annotated[int, Range(ge=1)]\n"
    source += "@stage\ndef a(*, n: Annotated[Count, Key('seed')]):\n    return holding(n)"
    assert build(toy, source, "seed=3")["a"]["value"] == 3
    with pytest.raises(InputError, match="at least 1"):
        build(toy, source, "seed=0")
