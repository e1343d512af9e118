"""The reference page: reference.md.in, with each `{{name}}` replaced by a table made from the code."""

import dataclasses
import inspect
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import ModuleType

import yaml

from docs.generate.keys import key_files, keys_of
from pipeline import stage
from pipeline.cli.main import COMMANDS
from pipeline.config.catalogue import Catalogue, Stage
from pipeline.config.jobs import Request
from pipeline.stages.model import earthwork, kept_plans, pins, scene

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
PAGE = ROOT / "docs" / "reference.md"


def reference() -> str:
    catalogue = Catalogue(Request().run, [])
    stages = [each for each in catalogue.stages if each.module.startswith("pipeline.stages.")]
    tables = {
        "commands": _commands(catalogue),
        "keys": _keys(catalogue),
        "stage options": f"```text\n{inspect.getdoc(stage)}\n```",
        "stages": _stages(catalogue, stages),
        "scene types": _records(scene, earthwork),
        "pins": _records(pins, kept_plans),
    }
    template = (HERE / "reference.md.in").read_text("utf-8")
    _check_targets(template, stages)
    return re.sub(r"\{\{([a-z ]+)\}\}", lambda match: tables[match[1]], template)


def _check_targets(template: str, stages: Sequence[Stage]) -> None:
    section = template.partition("\n## Targets\n")[2].partition("\n## ")[0]
    listed = set(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))
    if differing := listed ^ {each.target for each in stages if each.target}:
        raise ValueError(f"The targets in reference.md.in and in the code differ by {', '.join(sorted(differing))}.")


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def _cell(text: str) -> str:
    """Outside code, Markdown would take <id> for a tag."""
    spans = " ".join(text.split()).replace("|", r"\|").split("`")
    return "`".join(span if index % 2 else span.replace("<", "&lt;") for index, span in enumerate(spans))


def _code(*names: str | None) -> str:
    return ", ".join(f"`{name}`" for name in names if name)


def _summary(function: object) -> str:
    return (inspect.getdoc(function) or "").partition("\n\n")[0]


def _commands(catalogue: Catalogue) -> str:
    declared = {name: each.load(catalogue.sources) for name, each in sorted(catalogue.commands.items())}
    rows = [(_code(name), _summary(function)) for name, function in (COMMANDS | declared).items()]
    return _table(["Command", "What it does"], rows)


def _keys(catalogue: Catalogue) -> str:
    sections = []
    for title, path, prefix in key_files(ROOT / "conf"):
        keys = keys_of(path.read_text("utf-8"), catalogue.schemas, prefix)
        rows = [(_code(each.key), _code(each.default), each.takes, each.meaning) for each in keys]
        sections.append(f"### {title}\n\n{_table(['Key', 'Default', 'Takes', 'Meaning'], rows)}")
    return "\n\n".join(sections)


def _stages(catalogue: Catalogue, stages: Sequence[Stage]) -> str:
    packages: dict[str, list[list[str]]] = {}
    for each in sorted(stages, key=lambda each: (each.name, each.module, each.attribute)):
        path = each.module.split(".")[1:]
        when = [f"{key}={yaml.safe_dump([value], default_flow_style=True)[1:-2]}" for key, value in each.when.items()]
        options: dict[str, Sequence[str | None]] = {"when": when, "over": [each.family], "joins": [each.joins]}
        options |= {"guards": each.guards, "target": [each.target]}
        told = [f"{word} {_code(*names)}" for word, names in options.items() if any(names)]
        name = f"[`{each.name}`](../{'/'.join(path)}.py)"
        row = [name, _code(*each.inputs), "; ".join(told), _summary(each.load(catalogue.sources))]
        packages.setdefault(path[1], []).append(row)
    heads = ["Stage", "Inputs", "Options", "Note"]
    return "\n\n".join(f"### stages/{name}\n\n{_table(heads, rows)}" for name, rows in sorted(packages.items()))


def _records(*modules: ModuleType) -> str:
    rows = []
    for module in modules:
        for name, kind in vars(module).items():
            if dataclasses.is_dataclass(kind) and kind.__module__ == module.__name__:
                fields = _code(*(field.name.removesuffix("_") for field in dataclasses.fields(kind)))
                told = kind.__doc__ or ""  # a dataclass that has none is given its signature
                rows.append((_code(name), fields, "" if told.startswith(f"{name}(") else told))
    return _table(["Record", "Fields", "Meaning"], rows)
