from tests.pipeline.toy import contents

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
