import hashlib
import json
import time
import warnings

import pytest
import xarray as xr

from pipeline import BuildError, Progress, build
from tests.pipeline.toy import DEFAULTS, contents


def test_build_json_lists_every_file_with_its_digest(toy):
    toy.build()
    files = {path: hashlib.sha256(data).hexdigest() for path, data in contents(toy.out).items() if data}
    assert toy.record()["files"] == files
    assert toy.record()["versions"]["xarray"] == xr.__version__


def test_a_stage_named_as_a_target_opens_in_xarray_without_a_warning(toy):
    toy.build("targets=[scaled,numbers]")
    with warnings.catch_warnings(action="error"):
        assert xr.open_zarr(toy.out / "world.zarr", group="scaled")["value"].values.tolist() == [22, 24, 26, 28]


def test_an_unchanged_output_is_not_rewritten(toy):
    toy.build()
    before = (toy.out / "parts/0/value.txt").stat()
    assert toy.build("text_files.title=new").changes.written == ["title.txt"]
    after = (toy.out / "parts/0/value.txt").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.slow
def test_an_edited_output_is_kept_and_the_build_says_so(toy):
    toy.build()
    for edit, place in (("mine1", "title.txt"), ("mine2", "title.2.txt")):
        time.sleep(0.12)  # long enough for the next build to note the file's times, and then trust them
        toy.build()
        toy.edit("out/title.txt", "title", edit)
        assert f".edited/{place}" in toy.cli().output
        assert (toy.out / "title.txt").read_text() == "title"
    assert contents(toy.out / ".edited") == {"title.txt": b"mine1", "title.2.txt": b"mine2"}


def test_files_no_longer_made_are_removed_unless_edited_and_others_are_left(toy):
    toy.build("text_files.parts=4")
    toy.write("out/parts/1/value.txt", "edited")
    toy.write("out/parts/2/mine.txt", "mine")
    toy.build("text_files.parts=1")
    assert contents(toy.out / "parts") == {"0": False, "0/value.txt": b"22", "2": False, "2/mine.txt": b"mine"}
    assert (toy.out / ".edited/parts/1/value.txt").read_text() == "edited"


@pytest.mark.parametrize("path", ["title.txt", "build.json", "parts", "title.txt/inside"])
def test_a_users_file_that_stands_in_the_way_is_kept(toy, path):
    toy.write(f"out/{path}", "mine")
    toy.build()
    assert (toy.out / ".edited" / path).read_text() == "mine"
    assert toy.first_value() == 22


def test_a_link_in_out_is_never_written_through(toy):
    toy.write("elsewhere/title.txt", "mine")
    toy.out.mkdir()
    (toy.out / "title.txt").symlink_to(toy.folder / "elsewhere/title.txt")
    toy.build("text_files.parts=0")
    (toy.out / "parts").symlink_to(toy.folder / "elsewhere")
    with pytest.raises(BuildError, match="is a link"):
        toy.build()
    assert contents(toy.folder / "elsewhere") == {"title.txt": b"mine"}


def test_a_doctored_build_json_removes_nothing_outside_out(toy):
    toy.build()
    record = toy.record()
    record["files"]["../input.txt"] = hashlib.sha256(b"10").hexdigest()
    toy.write("out/build.json", json.dumps(record))
    toy.build()
    assert (toy.folder / "input.txt").exists()


def test_a_failed_build_leaves_the_last_good_output(toy):
    toy.build()
    before = contents(toy.out)
    outcome = toy.cli("scaled.factor=13", "sign_file.text=closed")
    assert outcome.status == 1
    assert "13 is unlucky" in outcome.output and "Traceback" not in outcome.output
    assert contents(toy.out) == before | {".failed": False, ".failed/why.txt": b"13"}
    statuses = {stage["name"]: stage["status"] for stage in toy.record()["stages"]}
    assert statuses == {"numbers": "cached", "scaled": "failed", "text_files": "skipped", "sign_file": "ran"}
    toy.build()
    assert contents(toy.out, but=["build.json"]) == before


def test_check_lists_what_differs_and_changes_nothing(toy):
    toy.build()
    assert toy.cli("check").status == 0
    toy.write("out/title.txt", "edited")
    (toy.out / "sign.txt").unlink()
    before = contents(toy.out, but=())
    outcome = toy.cli("check", "text_files.parts=1")
    assert outcome.status == 1
    for line in ("out/title.txt: differs", "out/sign.txt: missing", "out/parts/1/value.txt: no longer built"):
        assert line in outcome.output
    assert contents(toy.out, but=()) == before


def test_check_says_when_the_versions_differ(toy):
    toy.build()
    record = toy.record()
    record["versions"]["numpy"] = "1.0"
    toy.write("out/build.json", json.dumps(record))
    assert "Built with numpy 1.0" in toy.cli("check").output


def test_explain_says_what_would_run_and_why_and_runs_nothing(toy):
    toy.build()
    before = contents(toy.folder, but=())
    lines = {line.split()[0]: line for line in toy.cli("explain", "scaled.factor=3").output.splitlines()}
    assert "cached" in lines["numbers"]
    assert "will run" in lines["scaled"] and "← numbers" in lines["scaled"] and "factor: 2 → 3" in lines["scaled"]
    assert "may run" in lines["text_files"]
    assert contents(toy.folder, but=()) == before


def test_a_users_own_staging_folder_is_left(toy):
    toy.write("out/.staging/draft.txt", "mine")
    toy.build()
    assert contents(toy.out / ".staging") == {"draft.txt": b"mine"}


def test_a_file_and_a_folder_of_one_name_are_refused(toy):
    toy.write("toy_more.py", "from pipeline import stage\n@stage(target='text')\ndef more(): return {'parts': b''}")
    with pytest.raises(BuildError, match="parts as a file"):
        toy.build("plugins=[toy_way,toy_more]", "targets=[text]")
    assert not toy.out.exists()


def test_progress_counts_each_build_afresh(toy, capsys):
    progress = Progress()
    for text in ("a", "b"):
        build(*DEFAULTS, "targets=[sign]", f"sign_file.text={text}", watcher=progress)
    assert capsys.readouterr().out.count("[1/1]") == 2
