"""What a stage finds round its code: files beside it, links, the import path and the Python installation."""

import shutil
import sys

import pytest

from pipeline import InputError
from pipeline.code.sources import Sources

HEAD = "from pathlib import Path\nfrom pipeline import depends_on, stage\nHERE = Path(__file__).parent\n"
ASSET_AT_IMPORT = """
NOTE = (HERE / "note.txt").read_bytes()
@stage(target="copy", assets=["note.txt"])
def copy():
    return {"copy.txt": NOTE}
"""
DEFAULT_BESIDE_MODULE = """
@stage(target="copy")
def copy(*, path: Path = HERE / "note.txt"):
    return {"copy.txt": path.read_bytes()}
"""
UNANNOTATED_PATH = DEFAULT_BESIDE_MODULE.replace("path: Path =", "path=").replace("path.read", "Path(path).read")


def copied(toy, *overrides):
    return toy.build("plugins=[toy_copy]", "targets=[copy]", *overrides)["copy"]["copy.txt"]


@pytest.mark.parametrize("source", [ASSET_AT_IMPORT, UNANNOTATED_PATH], ids=["asset", "unannotated"])
def test_a_process_that_outlives_an_edit_to_a_file_sees_it(toy, source):
    toy.write("toy_copy.py", HEAD + source)
    toy.write("note.txt", "one")
    toy.cli("explain", "plugins=[toy_copy]", "targets=[copy]")  # imports the module, and runs nothing
    for old, new in (("one", "two"), ("two", "six")):
        toy.edit("note.txt", old, new)
        assert copied(toy) == new.encode()


@pytest.mark.parametrize("source", [ASSET_AT_IMPORT, DEFAULT_BESIDE_MODULE], ids=["asset", "default"])
def test_a_copy_of_a_project_reads_its_own_files(toy, monkeypatch, source):
    toy.write("toy_copy.py", HEAD + source)
    toy.write("note.txt", "one")
    assert copied(toy) == b"one"
    other = shutil.copytree(toy.folder, toy.folder.with_name("other"))
    (other / "note.txt").write_text("two")
    monkeypatch.chdir(other)
    assert copied(toy) == b"two"


def test_keys_listed_from_an_input_follow_its_content(toy):
    source = """
def names(*, folder: Path = Path("signs")):
    return sorted(path.stem for path in folder.iterdir())
@stage(target="copy", each=names)
def copy(*, key):
    return {key: b""}
"""
    toy.write("toy_copy.py", HEAD + source)
    for name, listed in (("a", ["a"]), ("b", ["a", "b"])):
        toy.write(f"signs/{name}.txt", "")
        assert list(toy.build("plugins=[toy_copy]", "targets=[copy]")["copy"]) == listed


def test_a_further_input_counts_when_the_first_lies_behind_a_link(toy):
    source = """
@stage(target="copy")
def copy(*, path: Path = Path("data/first.txt")):
    depends_on("note.txt")
    return {"copy.txt": Path("note.txt").read_bytes()}
"""
    toy.write("toy_copy.py", HEAD + source)
    toy.write("disk/deep/first.txt", "")
    (toy.folder / "data").symlink_to(toy.folder / "disk/deep")
    for text in ("one", "two"):
        toy.write("note.txt", text)
        assert copied(toy) == text.encode()
    world = toy.build("plugins=[toy_copy]", "targets=[copy]")
    assert (toy.folder / "note.txt").resolve() in [path.resolve() for path in world.source_files]


def test_a_helper_reached_by_a_change_to_the_import_path_is_never_stale(toy, monkeypatch):
    source = """
import sys
@stage(target="copy")
def copy():
    sys.path.append(str(HERE / "lib"))
    from toy_hidden import NOTE
    return {"copy.txt": NOTE}
"""
    monkeypatch.setattr(sys, "path", list(sys.path))
    toy.write("toy_copy.py", HEAD + source)
    toy.write("lib/toy_hidden.py", "NOTE = b'one'\n")
    with pytest.raises(InputError, match=r"toy_hidden.*PYTHONPATH"):
        copied(toy)
    assert not list(toy.cache.glob("traces/*"))


def test_the_standard_library_is_not_project_code_when_python_lies_behind_a_link(tmp_path, monkeypatch):
    (tmp_path / "opt").symlink_to(sys.base_prefix)  # as Homebrew has it
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path / "opt"))
    assert Sources().find("pathlib") is None


def test_a_library_installed_in_any_folder_counts_by_its_version(toy, monkeypatch):
    toy.write("vendor/toy_lib-1.5.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy-lib\nVersion: 1.5\n")
    toy.write("vendor/toy_lib-1.5.dist-info/RECORD", "toy_lib/__init__.py,,\n")
    toy.write("vendor/toy_lib/__init__.py", "")
    toy.write("toy_user.py", "import toy_lib\n")
    monkeypatch.syspath_prepend(toy.folder / "vendor")
    monkeypatch.syspath_prepend(toy.folder)
    assert Sources().code_of("toy_user").get("toy_lib") == "1.5"
