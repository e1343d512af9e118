import os
import subprocess
import sys

import pytest

from pipeline import BuildError
from pipeline.graph import inputs
from pipeline.records import file_sha256
from tests.pipeline.toy import EVERYTHING, process_options, python_m_pipeline


def test_a_first_build_runs_everything_and_a_second_nothing(toy):
    assert toy.ran() == EVERYTHING
    assert toy.first_value() == (10 + 1) * 2
    assert toy.ran() == set()


def test_a_change_reruns_only_what_is_downstream_and_says_why(toy):
    toy.build()
    toy.build("scaled.factor=3")
    assert toy.reasons() == {"scaled": "scaled.factor: 2 → 3", "text_files": "scaled changed"}


def test_a_rebuild_stops_where_content_is_unchanged(toy):
    toy.build()
    assert toy.ran("scaled.cap=999") == {"scaled"}


def test_going_back_to_an_earlier_value_runs_nothing(toy):
    toy.build()
    toy.build("seed=5")
    assert toy.ran() == set()
    assert toy.first_value() == 22


def test_out_and_cache_are_part_of_no_key(toy):
    toy.build()
    toy.cache.rename(toy.folder / "moved")
    assert toy.ran("out=elsewhere", "cache=moved") == set()


def test_an_edit_to_a_constant_two_imports_deep_reruns_the_stage(toy):
    toy.build()
    toy.edit("toy_deep.py", "1", "7")
    toy.build()
    assert toy.first_value() == (10 + 7) * 2
    assert toy.reasons()["scaled"] == "toy_deep.py changed"


@pytest.mark.slow
def test_an_edit_that_keeps_size_and_time_is_not_hidden_by_a_pyc_file(toy):
    options = process_options(toy.folder)
    options["env"].pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([sys.executable, "-c", "import toy_deep"], check=True, **options)
    assert list(toy.folder.glob("__pycache__/toy_deep*"))
    toy.edit("toy_deep.py", "1", "7")
    subprocess.run(python_m_pipeline(), check=True, **options)
    assert toy.first_value() == (10 + 7) * 2


def test_code_is_compiled_once_where_python_keeps_no_pyc_file(toy):
    options = process_options(toy.folder)
    options["env"]["PYTHONDONTWRITEBYTECODE"] = "1"
    script = (
        "import sys, pipeline; sys.pycache_prefix = 'none'; "
        "sys.addaudithook(lambda event, given: event == 'compile' and print(given[1])); "
        "import pipeline.shell, pipeline.stages.model.names"
    )
    for _ in range(2):
        compiled = subprocess.run([sys.executable, "-c", script], check=True, **options | {"capture_output": True})
    assert "shell.py" not in str(compiled.stdout)
    assert "names.py" not in str(compiled.stdout)


@pytest.mark.parametrize(
    "statement",
    [
        "from .inner import limits",
        "import toy_pack.inner.limits as limits",
        "import importlib; limits = importlib.import_module('toy_pack.inner.limits')",
    ],
)
def test_an_import_inside_a_function_of_a_package_counts(toy, statement):
    toy.write("toy_pack/inner/limits.py", "MOST = 3\n")
    toy.write("toy_pack/__init__.py", "from .stages import most\n")
    toy.write(
        "toy_pack/stages.py",
        f"from pipeline import stage\n@stage(target='most')\ndef most():\n    {statement}\n"
        "    return {'most': str(limits.MOST).encode()}\n",
    )
    overrides = "plugins=[toy_pack]", "targets=[most]"
    assert toy.build(*overrides)["most"] == {"most": b"3"}
    toy.edit("toy_pack/inner/limits.py", "3", "4")
    assert toy.build(*overrides)["most"] == {"most": b"4"}


@pytest.mark.slow
@pytest.mark.parametrize("decorator", ["pipeline.kernel", "numba.njit(cache=True)"])
def test_an_edit_to_a_kernel_that_a_kernel_calls_recompiles_both(toy, decorator):
    head = f"import numba\nimport pipeline\n@{decorator}\n"
    toy.write("toy_callee.py", head + "def callee():\n    return 3\n")
    toy.write("toy_caller.py", "from toy_callee import callee\n" + head + "def caller():\n    return callee() * 10\n")
    toy.write(
        "toy_compiled.py",
        "from pipeline import stage\nfrom toy_caller import caller\n@stage(target='answer')\n"
        "def answer():\n    return {'answer': str(caller()).encode()}\n",
    )
    overrides = "plugins=[toy_compiled]", "targets=[answer]"
    assert toy.build(*overrides)["answer"] == {"answer": b"30"}
    toy.edit("toy_callee.py", "3", "4")
    subprocess.run(python_m_pipeline(*overrides), check=True, **process_options(toy.folder))
    assert (toy.out / "answer").read_text() == "40"
    toy.edit("toy_callee.py", "4", "5")
    assert toy.build(*overrides)["answer"] == {"answer": b"50"}


def test_an_edit_to_a_comment_or_docstring_reruns_nothing(toy):
    toy.build()
    toy.edit("toy_helper.py", "# a comment", "# another\n\n# and more")
    toy.edit("toy_helper.py", '"""Add the offset."""', "")
    toy.edit("toy_deep.py", "OFFSET", '"""A new docstring."""\nOFFSET')
    assert toy.ran() == set()


def test_an_edit_to_one_module_reruns_no_stage_of_another(toy):
    toy.build()
    toy.edit("toy_city.py", "sign: ", "Sign: ")
    assert toy.ran() == {"sign_file"}


def test_an_asset_counts_as_code(toy):
    toy.write("template.html", "one")
    toy.write(
        "toy_page.py",
        "from pathlib import Path\nfrom pipeline import stage\n@stage(target='page', assets=['*.html'])\n"
        "def page():\n    return {'page': Path(__file__).with_name('template.html').read_bytes()}\n",
    )
    toy.build("plugins=[toy_page]", "targets=[page]")
    toy.edit("template.html", "one", "two")
    assert toy.build("plugins=[toy_page]", "targets=[page]")["page"] == {"page": b"two"}


def test_an_input_edit_that_keeps_size_and_time_is_seen(toy):
    toy.build()
    toy.edit("input.txt", "10", "20")
    toy.build()
    assert toy.first_value() == (20 + 1) * 2
    assert toy.reasons()["numbers"] == "input.txt or a sidecar changed"


def test_a_sidecar_counts_when_it_appears_changes_and_goes(toy):
    toy.build()
    for text, expected in (("1", 24), ("2", 26)):
        toy.write("input.prj", text)
        toy.build()
        assert toy.first_value() == expected
    (toy.folder / "input.prj").unlink()
    assert toy.ran() == set()
    assert toy.first_value() == 22


def test_touching_or_moving_an_input_reruns_nothing(toy):
    toy.build()
    os.utime(toy.folder / "input.txt", (1, 1))
    toy.write("other/input.txt", "10")
    assert toy.ran() == toy.ran("numbers.path=other/input.txt") == set()


MOSAIC = """
from pathlib import Path
from pipeline import depends_on, stage

@stage(target="tiles")
def tiles(*, index: Path):
    tile = index.parent / index.read_text()
    depends_on(tile)
    return {"tile": tile.read_bytes()}
"""


def test_a_file_that_an_input_names_counts_beside_each_copy_of_that_input(toy):
    toy.write("toy_mosaic.py", MOSAIC)
    for folder in "ab":
        toy.write(f"{folder}/index", "tile.txt")
        toy.write(f"{folder}/tile.txt", folder)
    overrides = "plugins=[toy_mosaic]", "targets=[tiles]"
    assert toy.cli("-m", *overrides, "tiles.index=a/index,b/index").status == 0
    assert [(toy.out / job / "tile").read_text() for job in "01"] == ["a", "b"]
    toy.edit("b/tile.txt", "b", "c")
    overrides += ("out=single",)
    assert toy.build(*overrides, "tiles.index=b/index")["tiles"] == {"tile": b"c"}
    assert toy.ran(*overrides, "tiles.index=b/index") == set()


def test_an_input_edited_while_its_stage_runs_leaves_no_entry(toy):
    toy.edit("toy_way.py", "    sidecar = ", "    path.write_text('99')\n    sidecar = ")
    with pytest.raises(BuildError, match=r"input\.txt changed during the build"):
        toy.build("targets=[numbers]")
    assert not list(toy.cache.glob("traces/*"))


def test_an_input_file_is_read_for_its_digest_once_a_build(toy, monkeypatch):
    hashed = []
    monkeypatch.setattr(inputs, "is_settled", lambda stat: True)
    monkeypatch.setattr(inputs, "file_sha256", lambda path: hashed.append(path.name) or file_sha256(path))
    toy.cli("-m", "seed=0,1,2")
    assert hashed == ["input.txt"]


def test_a_build_with_nothing_to_do_imports_no_numeric_library(toy):
    everything = "plugins=[toy_way,toy_map,toy_land]", "targets=[text,scaled,atlas,dug]"
    toy.build(*everything)
    script = "import sys, pipeline.cli.main; pipeline.cli.main.main(sys.argv[3:]); print(sorted(sys.modules))"
    command = [sys.executable, "-c", script, *python_m_pipeline(*everything)[1:]]
    output = subprocess.run(command, capture_output=True, text=True, **process_options(toy.folder)).stdout
    assert "Nothing ran" in output
    assert not any(f"'{name}'" in output for name in ("numpy", "dask", "zarr", "numba"))
