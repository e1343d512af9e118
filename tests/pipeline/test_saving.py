import random
from pathlib import Path

import pytest

from pipeline import BuildError, ConfigFiles, as_overrides, configure, difference, patched, plain_text, save_config
from pipeline.config.jobs import Request
from pipeline.graph.plan import make_plan

pytest.importorskip("ruamel.yaml", reason="the view extra is not installed")

LEVEL = """\
# Our level.
defaults: [config, _self_]

seed: 4  # Ann likes this one
places:
  # The coast
  port: {kind: village, at: [10, 20], title: 'Port "A"'}  # keep it small
  # Inland
  camp:
    at: [30, 40]  # by the oak
  # The ruins
  1984: {at: summit}

# How they are joined
roads:
  main: {from: port, to: camp}
"""


@pytest.fixture
def level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("level.yaml").write_text(LEVEL)
    return ConfigFiles(".", "level")


def config(files, *overrides, **options):
    return configure(*overrides, config_dir=files.folder, config_name=files.name, **options)


def saved(files, *overrides, path="level.yaml"):
    """The file's text, once it is known to give alone what the overrides gave."""
    wanted = config(files, *overrides)
    now = save_config([*overrides, "out=there"], files, Path(path))
    assert difference(wanted, config(now)) == {}
    assert not list(Path().rglob(".*"))
    return Path(path).read_bytes().decode()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_saving_changes_only_the_values_that_changed(level, ending):
    Path("level.yaml").write_bytes(LEVEL.replace("\n", ending).encode())
    text = saved(level, "seed=5", "places.camp.at=[31,40]", "places.1984.title=no")
    expected = LEVEL.replace("seed: 4", "seed: 5").replace("[30,", "[31,").replace("summit}", 'summit, title: "no"}')
    assert text == expected.replace("\n", ending)


@pytest.mark.parametrize(
    ("gone", "own"),
    [
        (["port"], ["keep it small"]),
        (["camp"], ["by the oak"]),
        (["1984"], []),
        (["port", "camp"], ["keep it small", "by the oak"]),
    ],
)
def test_deleting_an_entry_keeps_every_comment_but_those_on_its_own_lines(level, gone, own):
    def comments(text):
        return [line.partition("# ")[2] for line in text.splitlines() if "#" in line]

    text = saved(level, *(f"~places.{name}" for name in gone), "~roads.main", "places.new={at:[1,2]}")
    assert comments(text) == [each for each in comments(LEVEL) if each not in own]


@pytest.mark.slow
def test_with_no_file_of_the_users_a_new_one_takes_groups_and_relative_paths(level, tmp_path):
    given = ["terrain=file", f"terrain.path={tmp_path}/hill.npy", "route=search", r"town.name=\${a} 東京"]
    files = save_config(given, ConfigFiles(), Path("levels/new.yaml"))
    assert difference(configure(*given), config(files)) == {"terrain.path": "hill.npy"}


@pytest.mark.slow
def test_a_built_in_level_is_saved_as_a_copy_with_its_comments(level):
    text = saved(ConfigFiles(name="showcase"), "~places.quarry", "~roads.stone", path="mine.yaml")
    assert "# the places below are set for this land" in text


def test_a_file_saved_from_cfg_job_takes_a_group(level):
    import yaml

    Path("level.yaml").write_text(yaml.safe_dump(configure(resolve=False)))
    assert "site: B" in saved(level, "town=B")


@pytest.mark.slow
def test_what_another_file_sets_cannot_be_deleted_and_nothing_is_written(level):
    Path("top.yaml").write_text("defaults: [level, _self_]\n")
    with pytest.raises(BuildError, match=r"places\.camp is set by another file"):
        save_config(["~places.camp"], ConfigFiles(".", "top"), Path("top.yaml"))
    assert Path("top.yaml").read_text() == "defaults: [level, _self_]\n"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_a_difference_gives_the_new_config_as_a_patch_as_overrides_and_saved(level, seed):
    chance, old = random.Random(seed), config(level, resolve=False)
    names = chance.sample(["port", "camp", "1984", "東京", "new"], chance.randint(1, 5))
    titles = ["null", "a, b: [c]", "it's", plain_text(r"\${x}"), "12", "on"]
    new = old | {"places": {name: {"at": [chance.random(), 2], "title": chance.choice(titles)} for name in names}}
    patch = difference(old, new)
    saved(level, *as_overrides(old, patch))
    for made in (patched(old, patch), config(level, resolve=False)):
        assert (made, list(made["places"])) == (new, names)


@pytest.mark.slow
def test_a_worlds_recipe_is_the_same_however_its_config_was_given_and_gives_that_config(level):
    def recipe(*overrides, **options):
        return make_plan(Request([*overrides, "targets=[]"], **options)).jobs[0].recipe

    assert recipe("town=A", "route=auto", "out=a", "cache=b") == []
    assert recipe("seed=3", "grade=0.22", "town.site=B") == ["town=B", "grade=0.22", "seed=3"]
    for files in (level, ConfigFiles(name="showcase")):
        words = recipe(r"places.x.title=\${a}", files=files)
        assert difference(config(files, r"places.x.title=\${a}"), configure(*words)) == {}
        assert recipe(*words) == words
