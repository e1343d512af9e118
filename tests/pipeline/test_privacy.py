"""`overrides` rebuilds a world, and no output holds a secret or an absolute path."""

import json
from pathlib import Path

import pytest

from pipeline.cli.main import main
from pipeline.config.jobs import Request, job_configs
from pipeline.privacy import relative_path, shareable, without_secrets, without_secrets_of
from pipeline.store.backends import Remote
from tests.pipeline.toy import contents


def everything_written(toy):
    return b"".join(data for data in contents(toy.out, but=()).values() if data).decode(errors="replace")


def test_each_jobs_overrides_rebuild_it(toy):
    toy.write("level/mine.yaml", "defaults: [config, _self_]\nseed: 3\n")
    toy.write("toy_page.py", OVERVIEW)
    swept = (
        "plugins=[toy_way,toy_city,toy_page]",
        r"sign_file.text=a\,b,'007',Bob's 東京",
        "text_files.parts=range(1,3)",
    )
    files = "--config-dir", str(toy.folder / "level"), "--config-name", "mine"
    assert toy.cli("-m", *files, *swept, f"numbers.path={toy.folder}/input.txt").status == 0
    listed = json.loads((toy.out / "overrides.json").read_text())
    assert listed == [toy.record(f"out/{job}")["overrides"] for job in range(6)]
    assert listed[0][:4] == ["--config-dir", "level", "--config-name", "mine"]
    assert listed[0][-3:] == ["sign_file.text=a,b", "text_files.parts=1", "numbers.path=input.txt"]
    for job in (0, 3, 5):
        assert main([*listed[job], "out=again", "cache=cache"]) == 0
        assert contents("again") == contents(toy.out / str(job))


OVERVIEW = """
import json
from pipeline import overview
@overview
def listing(jobs):
    return {"overrides.json": json.dumps([job.overrides for job in jobs]).encode()}
"""


@pytest.mark.parametrize(
    "argument",
    [
        "start=[1,2.5],null,[-3,1e-7]",
        "town=B,auto",
        "town.name=\"'a'\",'null',${seed},a b",
        "town.buildings=[{id:a,form:house,sign:'x, y'}],[]",
        "character={radius:0.3},{step:0.2}",
    ],
)
def test_a_swept_value_is_written_so_that_it_reads_back(argument):
    for job in job_configs(Request([argument], sweep=True)):
        assert next(job_configs(Request(job.overrides))).config == job.config


def test_a_failed_build_keeps_the_overrides_of_the_world_that_it_leaves(toy):
    toy.build("seed=4")
    toy.cli("scaled.factor=13")
    assert toy.record()["overrides"][-1] == "seed=4"


def test_a_caches_password_reaches_no_message_and_no_file(toy, monkeypatch):
    def refuse(self, path, data):
        with self._reporting("write to"):
            raise OSError(f"login me:hunter2 failed at {self.location}")

    cache = "cache=memory://me:hunter2@team/worlds"
    monkeypatch.setattr(Remote, "write", refuse)
    outcome = toy.cli("-m", "seed=0,1", cache)
    assert outcome.status == 1 and "memory://***@team/worlds" in (toy.out / "sweep.csv").read_text()
    assert "hunter2" not in outcome.output + everything_written(toy) + toy.cli("--cfg", "job", cache).output


def test_no_absolute_path_reaches_a_sweeps_files(toy, tmp_path):
    (tmp_path / "words.txt").write_text("not a number")
    assert toy.cli("-m", f"numbers.path={toy.folder}/input.txt,{tmp_path}/words.txt", f"out={toy.out}").status == 1
    written = everything_written(toy)
    assert "Traceback" in written and toy.record("out/1")["job"] == {"numbers.path": "../words.txt"}
    assert tmp_path.name not in written and Path(__file__).parents[2].as_posix() not in written


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("ftp://me:p@ss/w@rd@host/x failed", "ftp://***@host/x failed"),
        ("simplecache::https://token@host/x", "simplecache::https://***@host/x"),
        ("at https://host/x?sig=abc&se=1: gone", "at https://host/x?***: gone"),
        ('"https://me:cut_sho…', '"https://***…'),
        ("s3://team/worlds and res://art/house.tscn, by a@b.c", "s3://team/worlds and res://art/house.tscn, by a@b.c"),
    ],
)
def test_a_urls_secrets_are_hidden(text, shown):
    assert without_secrets(text) == shown


def test_a_piece_of_a_password_is_hidden_where_a_library_quotes_it():
    assert without_secrets_of("ftp://me:abc/def@host", "Port 'abc' is no integer") == "Port '***' is no integer"


def test_a_message_keeps_only_what_means_something_on_another_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = rf'{tmp_path}/a/b.tif, File "/opt/lib/c.py", C:\Users\me\d.tif, 3 m/s, cut / fill, res://e/f, ../g/h'
    assert shareable(text) == 'a/b.tif, File "…/c.py", …/d.tif, 3 m/s, cut / fill, res://e/f, ../g/h'


def test_a_path_in_the_home_folder_does_not_give_the_users_name(toy, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "alice"))
    assert relative_path(str(tmp_path / "alice/maps/a.tif")) == "~/maps/a.tif"
