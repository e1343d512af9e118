"""The packages of stages/ lie in layers, and each imports only from those below it."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

STAGES = Path(__file__).parent.parent / "stages"
FOUNDATIONS = {"model", "geometry", "pictures", "deck", "art", "surroundings"}
READERS = {"checks", "export", "walk"}
"""These see the world only as its ground and its scene. Every other package is a generator."""


def imported_by(source, package):
    """The packages of stages/ that a module imports, anywhere in its code. `package` is the names that lead to it."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = [*package[: len(package) + 1 - node.level]] if node.level else []
            names += [[*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names]
    return {name[2] for name in names if name[:2] == ["pipeline", "stages"] and len(name) > 2}


@pytest.fixture(scope="module")
def imports():
    """For each package, those that it imports, each with a file that does so."""
    found = defaultdict(dict)
    for path in sorted(STAGES.glob("*/**/*.py")):
        parts = path.relative_to(STAGES).parts
        others = imported_by(path.read_text("utf-8"), ["pipeline", "stages", *parts[:-1]]) - {parts[0]}
        found[parts[0]] |= dict.fromkeys(others, "/".join(parts))
    return found


def crossings(imports, sources, targets):
    return [f"{file} imports {name}" for each in sources for name, file in imports[each].items() if name in targets]


def test_every_form_of_import_is_seen():
    source = (
        "import pipeline.stages.a.x\nfrom pipeline.stages import b\ndef f():\n from ..c.x import y\n from . import z"
    )
    assert imported_by(source, ["pipeline", "stages", "d"]) == {"a", "b", "c", "d"}


def test_no_packages_import_each_other_directly_or_in_a_ring(imports):
    assert set(TopologicalSorter(imports).static_order()) >= FOUNDATIONS
    assert not imports["model"]


def test_the_foundations_import_only_each_other(imports):
    assert crossings(imports, FOUNDATIONS, imports.keys() - FOUNDATIONS) == []


def test_generators_import_no_exporter(imports):
    assert crossings(imports, imports.keys() - READERS, READERS) == []


def test_exporters_checks_and_the_walk_import_no_generator(imports):
    assert crossings(imports, READERS, imports.keys() - FOUNDATIONS - READERS) == []
