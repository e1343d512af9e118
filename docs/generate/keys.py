"""The config's keys: defaults and meanings from the YAML files, and types from the stages that read them.

A key's meaning is the comment above it and the one beside it. An indented line above it, `#   name: meaning`, gives
one field of the entries that it holds.
"""

import itertools
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from pipeline.config.schema import Schema, expected, members

FIELD = re.compile(r"  (\w+): (.*)")


@dataclass(frozen=True)
class KeyRow:
    key: str
    default: str
    takes: str
    meaning: str


def keys_of(text: str, schemas: Mapping[str, Schema], prefix: str = "") -> Iterator[KeyRow]:
    if isinstance(root := yaml.compose(text), yaml.MappingNode):
        yield from _rows(root, text, schemas, prefix)


def key_files(conf: Path) -> Iterator[tuple[str, Path, str]]:
    """Each file's title, path and prefix: config.yaml, the sections that it lists, and the options of its groups."""
    yield "Top level", conf / "config.yaml", ""
    defaults = yaml.safe_load((conf / "config.yaml").read_text("utf-8"))["defaults"]
    for name in (each for each in defaults if isinstance(each, str) and each != "_self_"):
        yield name, conf / f"{name}.yaml", ""
    for group, chosen in (pair for each in defaults if isinstance(each, dict) for pair in each.items()):
        for path in sorted((conf / group).glob("*.yaml"), key=lambda path: path.name):
            yield f"{group}={path.stem}{' (default)' * (path.stem == chosen)}", path, f"{group}."


def _rows(node: yaml.MappingNode, text: str, schemas: Mapping[str, Schema], prefix: str) -> Iterator[KeyRow]:
    for name, value in node.value:
        if (key := prefix + name.value) == "defaults":
            continue
        meaning, fields = _comments(text.splitlines(), name.start_mark.line)
        schema = schemas.get(key)
        is_section = isinstance(value, yaml.MappingNode) and not value.flow_style
        if not meaning and (schema or not (prefix or is_section)):
            raise ValueError(f"{key} has no comment in conf/. Give its unit and meaning.")
        if meaning or not is_section:
            yield KeyRow(key, "" if is_section else _as_typed(value, text), _takes(schema) if schema else "", meaning)
        if schema:
            yield from _field_rows(key, schema, fields)
        if is_section:
            yield from _rows(value, text, schemas, f"{key}.")


def _comments(lines: list[str], number: int) -> tuple[str, dict[str, str]]:
    before = itertools.takewhile(lambda line: line.lstrip().startswith("#"), reversed(lines[:number]))
    above = [line.lstrip()[2:] for line in before][::-1]
    fields = {match[1]: match[2] for line in above if (match := FIELD.fullmatch(line))}
    prose = [line for line in above if not FIELD.fullmatch(line)]
    return " ".join([*prose, lines[number].partition("  # ")[2]]).strip(), fields


def _as_typed(value: yaml.Node, text: str) -> str:
    if isinstance(value, yaml.SequenceNode) and not value.flow_style:
        return f"[{', '.join(_as_typed(each, text) for each in value.value)}]"
    return text[value.start_mark.index : value.end_mark.index]


def _takes(schema: Schema) -> str:
    return expected(schema).replace("a list of 2 values", "a pair")


def _field_rows(key: str, schema: Schema, meanings: Mapping[str, str]) -> Iterator[KeyRow]:
    for option in members(schema):
        entry = "<id>" if option["type"] == "dict" else "<n>"
        for name, field in option.get("item", {}).get("fields", {}).items():
            if name not in meanings:
                raise ValueError(f"{key}.{entry}.{name} has no comment in conf/. Add `#   {name}: ...` above {key}.")
            default = json.dumps(field["default"]).strip('"') if "default" in field else "???"
            yield KeyRow(f"{key}.{entry}.{name}", default, _takes(field), meanings[name])
