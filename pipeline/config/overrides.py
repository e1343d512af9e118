"""Reads `key=value` arguments by Hydra's grammar, except that plain text for a text key is taken as typed."""

import functools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pipeline.config.schema import Schema, members
from pipeline.errors import InputError

MOST_JOBS = 100_000

_OVERRIDE = re.compile(r"(\+\+|\+|~|)([\w$][\w$./@-]*)(?:=(.*))?", re.DOTALL)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_SWEPT_TEXT = re.compile(rf"({_QUOTED}|(?:\$\{{[^}}]*\}}|\\,|[^,])*)(?:,|\Z)", re.DOTALL)
_SWEEP_FUNCTION = re.compile(r"(choice|range|glob|sort|shuffle|str)\(.*\)")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_PLAIN_POINT = re.compile(rf"\[{_PLAIN_NUMBER.pattern}(, ?{_PLAIN_NUMBER.pattern})*\]")


@dataclass(frozen=True)
class Override:
    prefix: str  # "", "+", "++" or "~"
    key: str
    text: str | None

    def __str__(self) -> str:
        return f"{self.prefix}{self.key}" + ("" if self.text is None else f"={self.text}")


def parse_override(argument: str) -> Override:
    if argument.startswith("'"):  # cmd.exe passes single quotes on, and splits at the spaces between them
        if not argument[1:].endswith("'"):
            raise InputError(f"{argument}: cmd.exe does not take ' as a quote. Put the whole key=value in \" instead.")
        argument = argument[1:-1]
    match = _OVERRIDE.fullmatch(argument)
    if not match or (match[3] is None and match[1] != "~"):
        raise InputError(f"Expected key=value, got {argument!r}. Quote a value that holds spaces.")
    return Override(*match.groups())


def schema_at(schemas: Mapping[str, Schema], key: str) -> Schema | None:
    """The schema of a key, which may lie inside a list or a record: `town.buildings.0.sign`."""
    if key in schemas:
        return schemas[key]
    parent, _, leaf = key.rpartition(".")
    outer = schema_at(schemas, parent) if parent else None
    for option in members(outer) if outer else ():
        if inner := option.get("item") or option.get("fields", {}).get(leaf):
            return inner
    return None


def values_of(override: Override, schemas: Mapping[str, Schema], sweep: bool, options: list[str]) -> list[Any]:
    """The override's value, or in a sweep its values. `options` are what `glob()` chooses from."""
    text = override.text
    if text is None:
        return [None]
    schema = schema_at(schemas, override.key)
    kinds = {option["type"] for option in members(schema)} if schema else set()
    one_of_many = schema and "list" in kinds and not text.startswith("[") and is_text(_without_lists(schema))
    if (is_text(schema) or one_of_many) and not (sweep and _SWEEP_FUNCTION.fullmatch(text)):
        items = _split_sweep(text) if sweep else [text]
        return [_text_value(item, optional="null" in kinds) for item in items]
    # Numbers, points and bare words are most overrides, and Hydra's parser takes longer to import than a no-op.
    items = text.split(",") if sweep else [text]
    if all(_PLAIN_NUMBER.fullmatch(item) for item in items):
        return list(map(json.loads, items))
    if all(item in options for item in items):
        return list(items)
    if schema and any(option["type"] == "list" and is_text(option["item"]) for option in members(schema)):
        text = _quote_text_items(text)
    if _PLAIN_POINT.fullmatch(text):
        return [json.loads(text)]
    return _parse(override, _quote_text_fields(text, _text_fields(override.key, schemas, schema)), sweep, options)


def is_text(schema: Schema | None) -> bool:
    kinds = {option["type"] for option in members(schema)} - {"null", "literal"} if schema else set()
    return bool(kinds) and kinds <= {"str", "path"}


def _without_lists(schema: Schema) -> Schema:
    """A key that takes one path or a list of them takes the one as typed."""
    return {"type": "union", "members": [option for option in members(schema) if option["type"] != "list"]}


def _split_sweep(text: str) -> list[str]:
    items, position = [], 0
    while match := _SWEPT_TEXT.match(text, position):
        items.append(match[1] if re.fullmatch(_QUOTED, match[1]) else match[1].replace("\\,", ","))
        position = match.end()
        if match.end(1) == len(text):
            break
    return items


def _text_value(item: str, optional: bool) -> str | None:
    if re.fullmatch(_QUOTED, item, re.DOTALL):
        return _parse(Override("", "text", item), item, False, [])[0]
    return None if optional and item == "null" else item


def _text_fields(key: str, schemas: Mapping[str, Schema], schema: Schema | None) -> set[str]:
    """The names that hold text anywhere inside this key's value."""
    inner = {name.rpartition(".")[2]: each for name, each in schemas.items() if name.startswith(f"{key}.")}
    found = set()
    for option in members(schema) if schema else ():
        inner |= option.get("fields", {})
        found |= _text_fields(key, {}, option.get("item"))
    for name, each in inner.items():
        found |= {name} if is_text(_without_lists(each)) else _text_fields(name, {}, each)
    return found


def in_quotes(text: str) -> str:
    """As Hydra's grammar reads it back. Most text needs no escape, and so no import."""
    if not {"'", "\\"} & set(text):
        return f"'{text}'"
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(text, Quote.single).with_quotes()


def _quote_text_items(text: str) -> str:
    item = rf"""(?:{_QUOTED})|(?<=[\[,])\s*(?![\s'"\[{{])((?:\$\{{[^}}]*\}}|\\,|[^,\]])+)"""

    def quote(match: re.Match[str]) -> str:
        return match[0] if match[1] in (None, "null") else in_quotes(match[1].replace("\\,", ",").strip())

    return re.sub(item, quote, text) if text.startswith("[") else text


def _quote_text_fields(text: str, names: set[str]) -> str:
    def quote(match: re.Match[str]) -> str:
        if match[2] not in names or match[3].strip() == "null":
            return match[0]
        return match[1] + in_quotes(match[3].strip())

    field = rf"""(?:{_QUOTED})|([{{,]\s*(\w+)\s*:\s*)(?![\s'"\[{{])((?:\$\{{[^}}]*\}}|[^,}}])+)"""
    return re.sub(field, quote, text)


@functools.cache
def _restore_hydras_asserts() -> None:
    """Hydra's parser skips the ( of a function and the : of a mapping inside asserts, which `python -O` drops."""
    import inspect

    from hydra.core.override_parser import overrides_parser, overrides_visitor

    whole = dict(vars(overrides_visitor))
    exec(compile(inspect.getsource(overrides_visitor), overrides_visitor.__file__, "exec", optimize=0), whole)
    vars(overrides_parser)["HydraOverrideVisitor"] = whole["HydraOverrideVisitor"]


def _parse(override: Override, text: str, sweep: bool, options: list[str]) -> list[Any]:
    import itertools

    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Glob
    from hydra.errors import HydraException

    if not __debug__:
        _restore_hydras_asserts()
    try:
        [parsed] = OverridesParser.create().parse_overrides([f"key={text}"])
    except HydraException as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{override}: the value cannot be read ({cause}). Put text in quotes.") from None
    if not parsed.is_sweep_override():
        return [parsed.value()]
    if not sweep:
        raise InputError(f"{override} gives several values. Add -m to sweep them, or write a list as [a,b].")
    if not parsed.is_discrete_sweep():
        raise InputError(f"{override}: a sweep needs a list of values or a range(), not an interval.")
    if isinstance(parsed._value, Glob):
        return list(parsed._value.filter(options))
    try:
        values = list(itertools.islice(parsed.sweep_iterator(), MOST_JOBS + 1))
    except (HydraException, ValueError) as error:
        raise InputError(f"{override}: the values cannot be read ({error}).") from None
    if not values:
        raise InputError(f"{override} gives no value.")
    return [parsed._convert_value(value) for value in values]
