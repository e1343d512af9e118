"""A build changes nothing that it reads, and replaces no folder of another kind."""

import json
import os

import pytest

from pipeline import InputError
from pipeline.output.loose import write_loose
from tests.pipeline.toy import contents

COPY = """
from pathlib import Path
from pipeline import depends_on, stage
@stage(target="copy")
def copy(*, path: Path | None = None, tile: str | None = None):
    if tile:
        depends_on(tile)
    return {"copy.txt": Path(tile).read_bytes() + b"!" if tile else b""}
"""
WITH_COPY = "plugins=[toy_way,toy_city,toy_copy]"
NUMBER = "out/parts/0/value.txt"


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("targets", ["[scaled]", "[sign]"], ids=["read", "only named"])
def test_an_input_that_is_no_longer_built_stays_and_becomes_the_users(toy, edited, targets):
    toy.build()
    toy.write(NUMBER, "23" if edited else "22")
    arguments = f"numbers.path={NUMBER}", f"targets={targets}"
    outcome = toy.cli(*arguments)
    assert outcome.status == 0 and "numbers.path reads" in outcome.output
    assert toy.cli("check", *arguments).status == 0
    toy.build("targets=[sign]")
    assert contents(toy.out / "parts") == {"0": False, "0/value.txt": b"23" if edited else b"22"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["numbers.path=out/sign.txt"],
        ["numbers.path=link.txt"],
        ["numbers.path=linked/sign.txt"],
        ["copy.path=out/world.zarr"],
        ["copy.path=out/world.zarr/scaled"],
        ["copy.path=out"],
    ],
)
def test_a_build_that_would_write_over_its_input_is_refused_before_anything_runs(toy, arguments):
    toy.write("toy_copy.py", COPY)
    toy.build()
    toy.write("out/sign.txt", "7")
    (toy.folder / "link.txt").symlink_to(toy.out / "sign.txt")
    (toy.folder / "linked").symlink_to(toy.out)
    before = contents(toy.out, but=()), contents(toy.cache)
    with pytest.raises(InputError, match=f"{arguments[0].partition('=')[0]}: this build would write"):
        toy.build(WITH_COPY, "seed=5", *arguments)
    assert (contents(toy.out, but=()), contents(toy.cache)) == before


def test_an_input_that_only_a_running_stage_names_is_not_written_over(toy):
    toy.write("toy_copy.py", COPY)
    toy.write("out/copy.txt", "mine")
    with pytest.raises(InputError, match="would write"):
        toy.build(WITH_COPY, "targets=[copy]", "copy.tile=out/copy.txt")
    assert contents(toy.out, but=()) == {"copy.txt": b"mine"}


def test_a_shorter_sweep_spares_an_input_in_a_job_that_it_drops(toy):
    toy.cli("-m", "seed=0,1,2")
    assert toy.cli("-m", "seed=0,1", "numbers.path=out/2/parts/0/value.txt").status == 0
    assert (toy.out / "2/parts/0/value.txt").read_text() == "26"


def test_an_input_beside_the_outputs_is_no_obstacle(toy):
    toy.write("out/parts/mine.txt", "1")
    for seed in (0, 1):
        toy.build("numbers.path=out/parts/mine.txt", f"seed={seed}")
    assert toy.first_value() == 6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "second", "held"),
    [
        (["-m", "seed=0,1"], [], "a sweep"),
        (["-m", "seed=0,1"], ["scaled.factor=13"], "a sweep"),
        (["-m", "seed=0,1"], ["out=out/1"], "a job of a sweep"),
        ([], ["-m", "seed=0,1"], "one world"),
        (["out=out/1"], ["-m", "seed=0,1"], "a world that is no job"),
    ],
)
def test_a_world_and_a_sweep_do_not_replace_each_other(toy, first, second, held):
    toy.cli(*first)
    before = contents(toy.out, but=())
    outcome = toy.cli(*second)
    assert outcome.status == 2 and f"holds {held}" in outcome.output
    assert contents(toy.out, but=()) == before


@pytest.mark.parametrize("first", [[], ["-m", "seed=0,1"]])
def test_a_survey_does_not_replace_a_world(toy, first):
    from pipeline.stages.places.survey.command import survey

    toy.cli(*first)
    before = contents(toy.out, but=())
    with pytest.raises(InputError, match="which a survey would replace"):
        survey(["out=out"])
    assert contents(toy.out, but=()) == before


def test_a_loose_file_replaces_only_its_own_earlier_version(tmp_path):
    (tmp_path / "a.png").write_bytes(b"mine")
    assert [write_loose(tmp_path / "a.png", data).name for data in (b"1", b"2")] == ["a.2.png", "a.2.png"]
    (tmp_path / "a.2.png").write_bytes(b"drawn on")
    write_loose(tmp_path / "a.png", b"3")
    assert contents(tmp_path) == {"a.png": b"mine", "a.2.png": b"drawn on", "a.3.png": b"3"}


def test_a_rename_that_changes_only_case_keeps_the_file_on_a_disk_that_ignores_case(toy, monkeypatch):
    def ignoring_case(call):
        def lowered(path):
            return str(path).replace("Sign.txt", "sign.txt") if isinstance(path, str | os.PathLike) else path

        return lambda *arguments, **options: call(*map(lowered, arguments), **options)

    toy.edit("toy_city.py", "sign.txt", "Sign.txt")
    for name in ("stat", "lstat", "rename", "replace", "unlink", "link"):
        monkeypatch.setattr(os, name, ignoring_case(getattr(os, name)))
    monkeypatch.setattr("io.open", ignoring_case(open))
    toy.build("targets=[sign]")
    toy.edit("toy_city.py", "Sign.txt", "sign.txt")
    toy.build("targets=[sign]")
    assert contents(toy.out, but=["build.json"]) == {"sign.txt": b"sign: open"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [lambda text: text[: len(text) // 2], lambda text: "", lambda text: json.dumps(json.loads(text) | {"format": 2})],
)
def test_a_damaged_build_json_is_named_and_orphans_nothing(toy, damage):
    toy.build()
    toy.write("out/build.json", damage((toy.out / "build.json").read_text()))
    before = contents(toy.out, but=())
    for command, status in (("check", 1), ("build", 2)):
        outcome = toy.cli(command, "targets=[sign]")
        assert outcome.status == status and "build.json" in outcome.output
    assert contents(toy.out, but=()) == before


def test_a_folder_counts_by_what_lies_behind_its_links(toy):
    toy.write("toy_copy.py", COPY)
    toy.write("chunks/0", "1")
    (toy.folder / "store").mkdir()
    (toy.folder / "store/c").symlink_to(toy.folder / "chunks")
    (toy.folder / "chunks/back").symlink_to(toy.folder / "store")
    arguments = WITH_COPY, "targets=[copy]", "copy.path=store"
    assert [toy.ran(*arguments), toy.ran(*arguments)] == [{"copy"}, set()]
    toy.write("chunks/0", "2")
    assert toy.ran(*arguments) == {"copy"}
