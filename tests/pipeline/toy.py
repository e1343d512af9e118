"""A small project of plug-in stages, on which the engine is tested without building any terrain."""

import contextlib
import io
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from pipeline import build
from pipeline.cli.main import main
from pipeline.store import memory

FILES = {
    "toy_deep.py": "OFFSET = 1\n",
    "toy_helper.py": '''
from toy_deep import OFFSET


def shifted(values):
    """Add the offset."""
    return values + OFFSET  # a comment
''',
    "toy_way.py": """
from pathlib import Path
from typing import Annotated

import numpy as np
import xarray as xr
from toy_helper import shifted

from pipeline import BuildError, InputFile, Key, Range, stage


@stage
def numbers(*, seed: Annotated[int, Key("seed")], path: Annotated[Path, InputFile((".prj",))] = Path("input.txt")):
    sidecar = path.with_suffix(".prj")
    start = int(path.read_text()) + (int(sidecar.read_text()) if sidecar.exists() else 0)
    return xr.Dataset({"value": ("n", np.arange(4) + start + seed)})


@stage
def scaled(numbers, *, factor: Annotated[int, Range(ge=0)] = 2, cap: int = 1000):
    if factor == 13:
        raise BuildError("scaled.factor: 13 is unlucky.", {"why.txt": b"13"})
    values = np.minimum(shifted(numbers["value"].values) * factor, cap)
    return xr.Dataset({"value": ("n", values)}, attrs={"figures": {"total": int(values.sum())}})


@stage(target="text")
def text_files(scaled, *, parts: int = 2, title: str = "title"):
    files = {f"parts/{i}/value.txt": str(scaled["value"].values[i]).encode() for i in range(parts)}
    return files | {"title.txt": title.encode()}
""",
    "toy_city.py": """
from pipeline import stage


@stage(target="sign")
def sign_file(*, text: str = "open"):
    return {"sign.txt": b"sign: " + text.encode()}
""",
    "toy_map.py": """
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np

from pipeline import BuildError, Dims, Item, stage


@dataclass(frozen=True)
class Site:
    size: int
    corners: np.ndarray


@dataclass(frozen=True)
class Towns:
    items: tuple[Item[Site], ...]


@dataclass(frozen=True)
class Town:
    outline: Annotated[np.ndarray, Dims("corner")]
    figures: dict[str, int]


@dataclass(frozen=True)
class Mark:
    at: int


@stage
def towns(*, sizes: dict[str, int] = {"a": 10, "b": 20, "c": 40}, least: int = 0) -> Towns:
    if least == 13:
        raise BuildError("towns.least: 13 is unlucky.")
    return Towns(tuple(Item(name, Site(size, np.arange(2))) for name, size in sizes.items() if size >= least))


@stage(over="towns")
def town(*, item: Site) -> Town:
    if item.size == 13:
        raise BuildError("13 houses are unlucky.")
    return Town(item.corners + item.size, {"houses": item.size})


@stage(over="towns")
def gate(town: Town) -> Mark:
    return Mark(int(town.outline[0]))


@stage
def roads(gate: dict[str, Mark]):
    return [Item(pair, needs={"gate": pair}) for pair in pairwise(sorted(gate, key=lambda name: gate[name].at))]


@stage(over="roads", joins="marks")
def road(gate: dict[str, Mark], *, key) -> Mark:
    assert tuple(gate) == key
    return Mark(sum(each.at for each in gate.values()))


@stage(joins="marks")
def sea() -> Mark:
    return Mark(7)


@stage(target="atlas", gathers="marks")
def atlas(marks: dict[str, Mark]):
    return {"atlas.txt": "\\n".join(f"{name} {mark.at}" for name, mark in marks.items()).encode()}
""",
    "toy_land.py": """
from dataclasses import dataclass

import numpy as np

from pipeline import Item, stage
from pipeline.stages.model.heightfield import Heightfield


@dataclass(frozen=True)
class Dig:
    ground: Heightfield
    pits: list[tuple[int, int]]


@stage
def land(*, corner: float = 0.0) -> Heightfield:
    height = np.add.outer(np.arange(600) * 2.0, np.arange(700))
    height[-1, -1] += corner
    return Heightfield(height, 1.0)


@stage
def digs(land: Heightfield, *, pits: list[tuple[int, int]] = [(5, 5), (550, 650)]):
    items = []
    for key, (rows, cols) in land.tiles().items():
        inside = [(r, c) for r, c in pits if rows.start <= r < rows.stop and cols.start <= c < cols.stop]
        own = [(r - rows.start, c - cols.start) for r, c in inside]
        items += [Item(key, Dig(land.window(rows, cols), own))] if own else []
    return items


@stage(over="digs")
def dig(*, item: Dig) -> Heightfield:
    height = item.ground.height.copy()
    for pit in item.pits:
        height[pit] -= 5
    return item.ground.replaced(height=height)


@stage
def dug(land: Heightfield, dig: dict[tuple[int, int], Heightfield]) -> Heightfield:
    return land.patched(dig.values())
""",
    "input.txt": "10",
}

DEFAULTS = ["plugins=[toy_way,toy_city]", "targets=[text,sign,scaled]", "out=out", "cache=cache", "scheduler=threads"]
EVERYTHING = {"numbers", "scaled", "text_files", "sign_file"}


@dataclass
class Outcome:
    status: int
    output: str


class Toy:
    """The project in a folder, which must be the working folder when it is built."""

    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "out"
        self.cache = folder / "cache"
        folder.mkdir(exist_ok=True)
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def edit(self, name, old, new):
        """The file keeps its modification time, and its size too if `old` and `new` are as long."""
        path = self.folder / name
        before, text = path.stat(), path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def build(self, *overrides):
        memory.clear()
        return build(*DEFAULTS, *overrides)

    def ran(self, *overrides):
        return {stage["name"] for stage in self.build(*overrides).stages if stage["status"] == "ran"}

    def cli(self, *arguments):
        memory.clear()
        output = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            status = main(command_line(*arguments))
        return Outcome(status, output.getvalue())

    def record(self, folder="out"):
        return json.loads((self.folder / folder / "build.json").read_text())

    def reasons(self):
        return {stage["name"]: stage["reason"] for stage in self.record()["stages"] if stage["status"] == "ran"}

    def first_value(self):
        return int((self.out / "parts/0/value.txt").read_text())


def command_line(*arguments):
    words = [argument for argument in arguments[:1] if argument.isidentifier()]
    return [*words, *DEFAULTS, *arguments[len(words) :]]


def process_options(folder):
    """What a subprocess needs to run this checkout from another folder."""
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent.parent)}}


def python_m_pipeline(*arguments):
    return [sys.executable, "-m", "pipeline", *command_line(*arguments)]


def contents(folder, but=("build.json", ".edited")):
    """Every file's bytes and every folder, by path."""
    paths = [path for path in Path(folder).rglob("*") if not set(path.relative_to(folder).parts) & set(but)]
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in paths}
