import itertools
import re

import pytest
import yaml
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from pipeline import configure
from pipeline.config.jobs import Request, job_configs


@pytest.mark.slow
@pytest.mark.parametrize(
    "axes",
    [
        {"seed": ["0", "3"], "town": ["A", "C"], "grade": ["0.2", "1e-1"], "route": ["search"]},
        {"character": ["{radius:0.3}", "{jump:1}"], "character.jump": ["2", "${character.height}"]},
        {"+mine.a": ["1", "[1,2]"], "++start": ["[3,4]", "null"], "~cache_size": ["10GB"], "city.seed": ["${mine.a}"]},
        {"town.name": ["'a, b'", "'\\${seed}'", "n${seed}"], "town.buildings.0.form": ["hall"], "seed": ["-1", "2"]},
    ],
)
def test_a_sweep_gives_the_configs_that_hydra_composes_one_by_one(axes):
    request = Request([f"{key}={','.join(values)}" for key, values in axes.items()], sweep=True)
    expected = []
    with initialize_config_module("pipeline.conf", version_base=None):
        for values in itertools.product(*axes.values()):
            overrides = [f"{key}={value}" for key, value in zip(axes, values, strict=True)]
            expected.append(OmegaConf.to_container(compose("config", overrides), resolve=True) | {"pins": None})
    assert [job.config for job in job_configs(request)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "Höhe",
        "東京",
        "Bob's",
        "1984",
        "007",
        "1.50",
        "true",
        "null",
        "Splice & Solder",
        "a, b",
        "[WIP] (old)",
        "'Tis",
        "",
        "C:\\new",
    ],
)
def test_plain_text_is_taken_as_typed(text):
    assert configure(f"town.name={text}")["town"]["name"] == text
    assert configure("terrain=file", f"terrain.path={text}")["terrain"]["path"] == text


@pytest.mark.parametrize(
    ("typed", "meant"), [("'a b'", "a b"), ('"Bob\'s"', "Bob's"), ("Town ${seed}", "Town 0"), ("\\${seed}", "${seed}")]
)
def test_hydras_quoting_and_interpolation_still_apply(typed, meant):
    assert configure(f"town.name={typed}")["town"]["name"] == meant


def test_text_inside_a_list_is_taken_as_typed():
    typed = (
        "town.buildings=[{form:hall,sign:Bob's 東京},{form:house,sign:007},{form:house,sign:'a,sign:b'},{form:house}]"
    )
    buildings = configure(typed, "town.buildings.3.sign=1.50")["town"]["buildings"]
    assert [building["sign"] for building in buildings] == ["Bob's 東京", "007", "a,sign:b", "1.50"]


def test_text_is_swept_at_its_plain_commas():
    jobs = job_configs(Request(["town.name=Bob's,東京,'a,b',c\\,d,1984"], sweep=True))
    assert [job.config["town"]["name"] for job in jobs] == ["Bob's", "東京", "a,b", "c,d", "1984"]


def test_the_route_and_town_follow_from_the_terrain_unless_given():
    def chosen(*overrides):
        config = configure(*overrides)
        return config["route"]["kind"], config["town"]["site"]

    assert chosen() == ("auto", "A")
    assert chosen("terrain=file") == ("search", "auto")
    assert chosen("route=search", "town=C") == ("search", "C")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["grad=0.2"], "Did you mean grade?"),
        (["scaled.facter=2"], "Did you mean scaled.factor?"),
        (["factor=2"], "Did you mean scaled.factor?"),
        (["terrain.path=a.tif"], "only with terrain=file"),
        (["town=a"], "Did you mean A?"),
        (["route=serch"], "Did you mean search?"),
        (["route.kind=serch"], "Did you mean search?"),
        (["targets=text"], "Write targets=[text]."),
        (["targets=[txet]"], "Did you mean text?"),
        (["explian"], "Did you mean explain?"),
        (["scaled.factor=-1"], "scaled.factor: expected a whole number at least 0, got -1"),
        (["scaled.factor=1.5"], "scaled.factor: expected a whole number"),
        (["scaled.factor=true"], "scaled.factor: expected a whole number"),
        (["grade=steep"], "grade: expected a number"),
        (["grade=nan"], "grade: expected a number"),
        (["start=[1]"], "start: expected a list of 2 values"),
        (["start=[1,"], "cannot be read"),
        (["seed=1,2"], "Add -m"),
        (["-m", "scaled.factor=1,-1"], "got -1"),
        (["-m", "seed=range(0,1000)", "scaled.cap=range(0,1000)"], "at most 100,000 jobs"),
        (["numbers.path=imput.txt"], "Did you mean input.txt?"),
        (["sign_file.text=${nowhere}"], "sign_file.text"),
        (["scheduler=proceses"], "Did you mean processes?"),
        (["cache_size=big"], "cache_size: expected a size"),
        (["out=input.txt"], "is a file"),
        (["hydra.run.dir=x"], "Use out"),
        (["--config-name", "absent"], "absent"),
        (["--config-name", "world/level.yaml"], "--config-dir"),
        (["scaled=3"], "scaled is a section"),
        (["town=[A,B]"], "-m town=A,B"),
        (["town=null"], "expected one of A"),
        (["-m", "seed=range(0,8,0)"], "cannot be read"),
        (["numbers.path="], "numbers.path: expected a path, got nothing"),
        (["cache=input.txt"], "is a file"),
    ],
)
def test_a_bad_command_line_is_refused_before_anything_runs(toy, arguments, message):
    outcome = toy.cli(*arguments)
    assert outcome.status == 2
    assert message in outcome.output
    assert not toy.cache.exists() and not toy.out.exists()


def test_a_users_config_builds_on_the_default_and_adds_options(toy):
    toy.write("conf/level.yaml", "defaults: [config, _self_]\nmine: 5\nscaled:\n  factor: ${mine}\n")
    toy.write("conf/size/large.yaml", "# @package _global_\nseed: 100\n")
    assert toy.cli("--config-dir", "conf", "--config-name", "level", "+size=large").status == 0
    assert toy.first_value() == (110 + 1) * 5


def test_a_misspelt_key_in_a_users_config_is_refused(toy):
    toy.write("conf/level.yaml", "defaults: [config, _self_]\nscaled:\n  facter: 5\n")
    outcome = toy.cli("--config-dir", "conf", "--config-name", "level")
    assert outcome.status == 2
    assert "Did you mean scaled.factor?" in outcome.output


def test_a_users_config_can_hold_a_sweep(toy):
    toy.write("conf/level.yaml", "defaults: [config, _self_]\nhydra:\n  sweeper:\n    params:\n      seed: 1,2,3\n")
    assert "Built 3 of 3 jobs" in toy.cli("-m", "-cd", "conf", "-cn", "level").output


def test_cfg_shows_the_config_and_builds_nothing(toy):
    assert yaml.safe_load(toy.cli("--cfg", "job", "seed=4").output)["city"]["seed"] == "${seed}"
    assert yaml.safe_load(toy.cli("--cfg", "job", "--resolve", "-p", "city", "seed=4").output)["seed"] == 4
    assert not toy.out.exists()


def test_help_lists_commands_groups_and_keys(toy):
    output = toy.cli("--help").output
    assert all(word in output for word in ("explain", "--multirun", "contour", "factor: 2"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("town: B", "override town: B"),
        ("terrain: file", "override terrain: file"),
        ("scaled: 3", "scaled is a section"),
        ("terrain:\n  path: input.txt", "only with terrain=file"),
        ("town:\n  grade: 0.2", "Did you mean grade?"),
        ("factor: 3", "Did you mean scaled.factor?"),
    ],
)
def test_a_setting_in_a_users_config_that_would_have_no_effect_is_refused(toy, text, message):
    toy.write("conf/level.yaml", f"defaults: [config, _self_]\n{text}\n")
    outcome = toy.cli("-cd", "conf", "-cn", "level")
    assert outcome.status == 2
    assert message in outcome.output


def test_the_command_line_may_choose_another_group_than_a_users_config(toy):
    toy.write("conf/level.yaml", "defaults: [config, {override terrain: file}, _self_]\nterrain: {path: input.txt}\n")
    assert toy.cli("-cd", "conf", "-cn", "level", "terrain=island").status == 0


def test_a_users_file_named_config_is_not_passed_over_in_silence(toy):
    toy.write("conf/config.yaml", "grade: 0.2\n")
    outcome = toy.cli("-cd", "conf")
    assert outcome.status == 2
    assert "Rename" in outcome.output


def test_each_item_in_a_list_of_text_is_taken_as_typed(toy):
    toy.write("toy_more.py", "from pipeline import stage\n@stage\ndef more(*, names: list[str] = ()): ...")
    config = configure("plugins=[toy_more]", "more.names=[Höhe.png, Bob's,007,1.50,'a,b',n${seed}]")
    assert config["more"]["names"] == ["Höhe.png", "Bob's", "007", "1.50", "a,b", "n0"]


def level(toy, text, *arguments, defaults="[config, _self_]"):
    toy.write("conf/level.yaml", f"defaults: {defaults}\n{text}\n")
    return toy.cli("-cd", "conf", "-cn", "level", *arguments)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("deck.width: 6", [], "`deck: {width: ...}`"),
        ("terrain: {unit: ft}", ["terrain=file"], "Did you mean terrain.height_unit?"),
        ("terrain: {cell: 4}", [], "only with terrain=file"),
        ("rules: {max_slope: 0.2}", [], "rules.max_slope is not a key"),
        ("notes: {author: me}", [], "notes.author is not a key"),
        ("mine: {used: 1, spare: 2}\nseed: ${mine.used}", [], "mine.spare is not a key"),
        ("", ["++deck.widht=6"], "Did you mean deck.width?"),
        ("", ["+deck={widht:6}"], "Did you mean deck.width?"),
        ("", ["+anything=1"], "anything is not a key"),
        ("", ["+terrain.cell=4"], "only with terrain=file"),
        ("hydra: {mode: MULTIRUN}", [], "Give -m"),
        ("hydra: {run: {dir: elsewhere}}", [], "hydra.run.dir"),
        ("hydra: {launcher: {_target_: some.Launcher}}", [], "hydra.launcher._target_"),
        ("hydra: {sweeper: {max_batch_size: 2}}", [], "hydra.sweeper.max_batch_size"),
        ("places: {a: {knd: spot}}", [], "Did you mean kind?"),
        ("", ["places.a.tilte=A"], "Did you mean title?"),
    ],
)
def test_a_key_that_nothing_reads_is_refused(toy, text, arguments, message):
    outcome = level(toy, text, *arguments)
    assert (outcome.status, toy.out.exists()) == (2, False)
    assert message in outcome.output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("mine: {a: 1}\nseed: ${mine.a}", ["seed=4"]),
        ("scaled: {twice: 4, factor: '${.twice}'}", []),
        ("mine: {a: 1, b: 2}\npick: b\nseed: ${mine.${pick}}", []),
        ("mine: [1, 2]\nseed: ${oc.select:mine.1,0}", []),
        ("hydra: {output_subdir: null, job: {chdir: false}, mode: RUN}", []),
        ("", ["+seed=3"]),
    ],
)
def test_a_key_that_something_reads_is_accepted(toy, text, arguments):
    outcome = level(toy, text, *arguments)
    assert outcome.status == 0, outcome.output


def test_a_users_config_opens_in_a_script_that_is_itself_a_hydra_app(toy):
    with initialize_config_module("pipeline.conf", job_name="their_app", version_base=None):
        assert level(toy, "seed: 3").status == 0


def test_a_launcher_in_the_defaults_is_refused(toy):
    outcome = level(toy, "", defaults="[config, _self_, {override hydra/launcher: joblib}]")
    assert outcome.status == 2
    assert "scheduler" in outcome.output


@pytest.mark.slow
def test_an_option_on_the_command_line_wins_over_a_users_file(toy):
    toy.write("conf/level.yaml", "defaults: [config, _self_]\ntown: {site: B, name: Mine}\n")
    town = configure("town=C", config_dir="conf", config_name="level")["town"]
    assert (town["site"], town["name"]) == ("C", "Mine")


@pytest.mark.slow
def test_a_group_is_found_through_the_search_path(toy):
    toy.write("studio/exp/gentle.yaml", "# @package _global_\nseed: 100\n")
    assert level(toy, "hydra: {searchpath: ['file://studio']}", "+exp=gentle").status == 0
    assert toy.first_value() == (110 + 1) * 2


@pytest.mark.slow
def test_null_leaves_out_a_users_optional_group(toy):
    toy.write("conf/size/large.yaml", "# @package _global_\nseed: 100\n")
    assert level(toy, "", "size=null", defaults="[config, {optional size: large}, _self_]").status == 0
    assert toy.first_value() == (10 + 1) * 2


@pytest.mark.slow
def test_an_edit_to_a_file_that_a_users_config_takes_in_is_seen(toy):
    for seed in (1, 2):
        toy.write("conf/common.yaml", f"seed: {seed}\n")
        assert level(toy, "", defaults="[config, common, _self_]").status == 0
        assert toy.first_value() == (10 + seed + 1) * 2


@pytest.mark.slow
@pytest.mark.parametrize("saved", [[], ["terrain=file", "terrain.path=input.txt"]])
def test_a_saved_config_opens_and_takes_other_options(toy, saved):
    toy.write("conf/saved.yaml", toy.cli("--cfg", "job", "grade=0.2", *saved).output)
    config = configure("town=B", config_dir="conf", config_name="saved")
    assert (config["town"]["site"], config["grade"]) == ("B", 0.2)


def test_config_path_names_the_folder_too(toy):
    toy.write("conf/level.yaml", "defaults: [config, _self_]\nseed: 7\n")
    assert yaml.safe_load(toy.cli("-cp", "conf", "-cn", "level", "--cfg", "job").output)["seed"] == 7


def test_version_is_shown(toy):
    assert re.fullmatch(r"worldbake \d+\.\d+\.\d+\n", toy.cli("--version").output)


@pytest.mark.parametrize("plus", ["", "+"])
def test_a_levels_keys_are_given_with_or_without_a_plus(plus):
    keys = ["places.port.at=[1,2]", "places.port.title=1984", "places.port.title=Bob's", "road_classes.road.width=7"]
    config = configure(*(plus + key for key in keys))
    assert config["places"] == {"port": {"at": [1, 2], "title": "Bob's"}}
    assert config["road_classes"]["road"]["width"] == 7


def test_the_finished_ground_is_a_default_target_of_a_level_alone():
    def skipped(*overrides):
        return next(job_configs(Request(overrides))).skipped_targets

    assert "ground" not in skipped("places=auto")
    assert "ground" in skipped()
    assert skipped("targets=[ground]") == set()
