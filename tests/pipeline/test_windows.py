"""What Windows does to a build, by simulation."""

import os
import shutil
import subprocess
import sys

import pytest

from pipeline import BuildError, configure, records
from pipeline.paths import file_name, folded, suits_windows
from pipeline.shell import quoted
from pipeline.stages.surroundings.godot import find_godot
from tests.pipeline.toy import contents, process_options


@pytest.fixture
def hold_open(monkeypatch):
    """Refuse, so many times, to rename, replace or delete a file of this name."""

    def hold(name, times):
        refusals = iter(range(times))

        def locked(call):
            def change(*paths, **options):
                if any(str(path).endswith(name) for path in paths) and next(refusals, None) is not None:
                    raise PermissionError(13, "Access is denied", str(paths[0]))
                return call(*paths, **options)

            return change

        for each in ("rename", "replace", "unlink"):
            monkeypatch.setattr(os, each, locked(getattr(os, each)))

    monkeypatch.setattr(records, "PAUSES", [0] * len(records.PAUSES))
    return hold


@pytest.mark.parametrize("name", ["title.txt", "sign.txt", "build.json"], ids=["replaced", "removed", "record"])
@pytest.mark.parametrize("links", [True, False])
def test_a_file_held_open_is_named_and_out_stays_as_it_was(toy, hold_open, monkeypatch, name, links):
    def no_link(*paths):
        raise PermissionError

    toy.build()
    toy.write("out/parts/1/value.txt", "edited")
    before = contents(toy.out, but=())
    hold_open(name, times=1000)
    if not links:
        monkeypatch.setattr(os, "link", no_link)
    outcome = toy.cli("seed=1", "targets=[text]", "text_files.parts=3", "text_files.title=new")
    assert outcome.status == 1
    assert f"cannot write {os.path.join('out', name)}: Access is denied. Close" in outcome.output  # noqa: PTH118
    assert contents(toy.out, but=()) == before


def test_a_file_that_is_soon_let_go_stops_nothing(toy, hold_open):
    toy.build()
    hold_open("title.txt", times=3)
    toy.build("text_files.title=new")
    assert (toy.out / "title.txt").read_text() == "new"


@pytest.mark.parametrize(
    "paths", [["aux.txt"], ["a/CON/b"], ["com1"], ["what?"], ["a./b"], ["a "], ["A", "a"], ["A/b", "a/c"]]
)
def test_names_that_windows_cannot_hold_are_refused(toy, paths):
    toy.write(
        "toy_more.py", f"from pipeline import stage\n@stage(target='x')\ndef x(): return dict.fromkeys({paths}, b'')"
    )
    with pytest.raises(BuildError, match="Windows"):
        toy.build("plugins=[toy_more]", "targets=[x]")


def test_a_dataset_whose_key_windows_reserves_is_written_under_another_name(toy):
    source = "import xarray as xr\nfrom pipeline import stage\ndef keys(): return ['con', 'a.', 'console']\n"
    toy.write("toy_more.py", source + "@stage(each=keys)\ndef x(*, key): return xr.Dataset()")
    toy.build("plugins=[toy_more]", "targets=[x]")
    groups = [path.name for path in (toy.out / "world.zarr/x").iterdir() if path.is_dir()]
    assert len(groups) == 3 and "console" in groups and all(map(suits_windows, groups))


def test_any_texts_give_file_names_that_suit_windows_and_differ():
    texts = ["port", "Port", "con", "nul.x", "a/b", "a_b", "a?b", "", "..", "東京", "大阪", "x" * 300, "x" * 301]
    names = [file_name(text) for text in texts]
    assert names[0] == "port" and len(set(map(folded, names))) == len(texts)
    assert all(suits_windows(name) and "/" not in name and len(name) <= 80 for name in names)


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        ("grade=0.2", "grade=0.2"),
        ("--config-dir", "--config-dir"),
        ("start=[280,60]", '"start=[280,60]"'),
        ("town.name=Bob's & Co", '"town.name=Bob\'s & Co"'),
        ("town.name=$(Bob's)", "'town.name=$(Bob''s)'"),
    ],
)
def test_a_printed_command_is_quoted_for_windows(monkeypatch, word, typed):
    monkeypatch.setattr(sys, "platform", "win32")
    assert quoted(word) == typed


def test_the_quotes_that_cmd_passes_on_work_or_say_why_not():
    assert configure("'start=[280,60]'")["start"] == [280, 60]
    with pytest.raises(BuildError, match=r"cmd\.exe does not take"):
        configure("'town.name=Port", "Carnel'")


def test_godot_is_looked_for_by_a_string(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name.lower().endswith(".exe") and name)
    assert find_godot("Godot.exe").endswith("Godot.exe")


@pytest.mark.slow
def test_a_range_and_a_mapping_are_read_when_python_drops_asserts(toy):
    command = [sys.executable, "-O", "-m", "pipeline", "-m", "seed=range(3,5)", "character={step:0.3}", "--cfg", "job"]
    options = process_options(toy.folder)
    shown = subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout
    assert "\nseed: 3\n" in f"\n{shown}" and "step: 0.3\n" in shown
