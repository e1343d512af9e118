"""The engine's own shape: what counts in its digest, and what imports what."""

import ast
import graphlib
import shutil
from pathlib import Path

import pytest

import pipeline
from pipeline.code.engine_digest import FOLDER, engine_digest, engine_files
from pipeline.code.sources import Sources
from pipeline.code.syntax import summary_of
from pipeline.config.settings import SCHEMAS


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(FOLDER, tmp_path / "pipeline", ignore=shutil.ignore_patterns("__pycache__")))


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("declare.py", True),
        ("store/chunks.py", True),
        ("store/new/deep/module.py", True),
        ("new_room/module.py", True),
        ("cli/terminal.py", False),
        ("output/publish.py", False),
        ("stages/roads/module.py", False),
        ("conf/__init__.py", False),
    ],
)
def test_the_digest_counts_engine_code_at_any_depth_but_no_stage_or_terminal(copy, path, counts):
    (copy / path).parent.mkdir(parents=True, exist_ok=True)
    with (copy / path).open("a") as file:
        file.write("\nCHANGED = 1\n")
    assert (engine_digest(copy) != engine_digest()) == counts


def test_rewording_an_error_or_a_comment_empties_no_cache(copy):
    path = copy / "run/reader.py"
    text = path.read_text(encoding="utf-8")
    assert "must be pure" in text
    path.write_text(text.replace("must be pure", "has to be pure") + "# a comment\n", encoding="utf-8")
    assert engine_digest(copy) == engine_digest()


def test_a_wheels_stages_are_seen_afresh_after_an_edit_an_addition_or_a_removal(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "__path__", [str(tmp_path)])
    folder = tmp_path / "stages/room"
    folder.mkdir(parents=True)

    def seen():
        fresh, noted = Sources().built_in(), Sources().built_in()
        assert fresh == noted
        return {source.name.rpartition(".")[2]: source.code for source in noted if source.path}

    (folder / "a.py").write_text("A = 1")
    first = seen()
    (folder / "a.py").write_text("A = 2")
    (folder / "b.py").write_text("A = 1")
    assert seen()["a"] != first["a"] == seen()["b"]
    (folder / "a.py").unlink()
    assert seen().keys() == {"b"}


def imports_of(path):
    return summary_of(path, path.read_bytes())["imports"]


@pytest.fixture(scope="module")
def engine_imports():
    """By file: the engine's files that it imports, in functions too."""
    paths = [path for path in FOLDER.rglob("*.py") if path.name != "__init__.py"]
    by_name = {".".join(path.relative_to(FOLDER.parent).with_suffix("").parts): path for path in paths}
    return {path: {by_name[name] for name in imports_of(path) if name in by_name} for path in paths}


def test_the_engine_has_no_import_circle(engine_imports):
    assert len(list(graphlib.TopologicalSorter(engine_imports).static_order())) == len(engine_imports)


def test_all_that_runs_a_task_counts_in_the_digest(engine_imports):
    reached = {FOLDER / "run/execute.py"}
    while more := set().union(*map(engine_imports.get, reached)) - reached:
        reached |= more
    assert FOLDER / "store/chunks.py" in reached
    assert reached <= set(engine_files())


def test_the_engine_knows_no_stage_and_has_few_loose_modules():
    assert [path for path in FOLDER.rglob("*.py") if any(".stages" in name for name in imports_of(path))] == []
    assert len(list(FOLDER.glob("*.py"))) <= 10


def test_the_engine_names_no_config_key_but_its_own():
    keys = pipeline.configure().keys() - SCHEMAS.keys() - {"start", "pieces"}  # also words of the engine's own
    named = {
        (path.name, node.value)
        for path in FOLDER.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and str(node.value).partition(".")[0] in keys
    }
    assert {"pins", "places", "export"} <= keys and named == set()


def test_stages_and_examples_use_only_the_engines_public_names():
    public = {"pipeline", *(f"pipeline.{name}" for name in pipeline.__all__)}
    paths = [path for folder in ("stages", "examples") for path in (FOLDER.parent / folder).rglob("*.py")]
    used = {(path.name, name) for path in paths for name in imports_of(path) if name.startswith("pipeline.")}
    assert [(file, name) for file, name in used if name not in public and not name.startswith("pipeline.stages")] == []
    assert all(hasattr(pipeline, name) for name in pipeline.__all__)
