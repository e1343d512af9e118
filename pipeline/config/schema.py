"""Parameter annotations as plain JSON schemas, so that values can be checked without importing any stage."""

import dataclasses
import functools
import json
import keyword
import math
import operator
import types
import typing
from collections import abc
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pipeline.declare import InputFile, Range
from pipeline.errors import InputError, did_you_mean
from pipeline.paths import expand_user

Schema = dict[str, Any]
OnPath = Callable[[str, str, list[str]], str]  # (config key, path, sidecars) to what stands for the path

_SCALARS = {bool: "bool", int: "int", float: "float", str: "str", Path: "path", type(None): "null", Any: "any"}
_WORDS = {
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "path": "a path",
    "null": "null",
    "any": "a value",
    "list": "a list",
    "dict": "a mapping",
}
_BOUNDS = {
    "gt": (operator.gt, "over"),
    "ge": (operator.ge, "at least"),
    "lt": (operator.lt, "under"),
    "le": (operator.le, "at most"),
}


def unwrap(annotation: Any) -> tuple[Any, tuple[Any, ...]]:
    """The type itself, and the marks that `Annotated` adds."""
    if typing.get_origin(annotation) is typing.Annotated:
        bare, inner = unwrap(annotation.__origin__)
        return bare, inner + annotation.__metadata__
    if isinstance(annotation, typing.TypeAliasType):
        return unwrap(annotation.__value__)
    return annotation, ()


@functools.lru_cache(maxsize=512)
def _hints_of(record: Any) -> dict[str, Any]:
    return typing.get_type_hints(record, include_extras=True)


def fields_of(record: Any) -> dict[str, tuple[Any, Any]]:
    """A dataclass's fields as (annotation, default), with `dataclasses.MISSING` for no default."""
    hints = _hints_of(record)
    return {
        field.name: (hints[field.name], field.default_factory() if callable(field.default_factory) else field.default)
        for field in dataclasses.fields(record)
        if field.init
    }


def _key_of(field: str) -> str:
    """A field such as `class_` reads the key `class`, which Python keeps for itself."""
    return field[:-1] if field.endswith("_") and keyword.iskeyword(field[:-1]) else field


def describe(annotation: Any, default: Any = dataclasses.MISSING, inherited: tuple[Any, ...] = ()) -> Schema:
    bare, marks = unwrap(annotation)
    marks += inherited
    origin, arguments = typing.get_origin(bare) or bare, typing.get_args(bare)
    schema: Schema
    if bare in _SCALARS or bare is None:
        schema = {"type": _SCALARS.get(bare, "null")}
        for mark in marks:
            if isinstance(mark, Range) and schema["type"] != "null":
                schema |= {name: bound for name, bound in vars(mark).items() if bound is not None}
            if isinstance(mark, InputFile):
                schema["sidecars"] = list(mark.sidecars)
    elif origin is typing.Literal:
        schema = {"type": "literal", "values": list(arguments)}
    elif origin in (typing.Union, types.UnionType):
        schema = {"type": "union", "members": [describe(each, inherited=marks) for each in arguments]}
    elif origin is tuple and arguments and ... not in arguments:
        schema = {"type": "tuple", "members": [describe(each, inherited=marks) for each in arguments]}
    elif origin in (list, tuple, abc.Sequence):
        schema = {"type": "list", "item": describe(arguments[0] if arguments else Any, inherited=marks)}
    elif origin in (dict, abc.Mapping):
        schema = {"type": "dict", "item": describe(arguments[1] if arguments else Any, inherited=marks)}
    elif dataclasses.is_dataclass(bare):
        fields = {_key_of(name): describe(*field) for name, field in fields_of(bare).items()}
        schema = {"type": "record", "fields": fields}
    else:
        raise InputError(f"config cannot hold a {bare!r}; use numbers, text, paths, lists, dicts or dataclasses")
    if default is not dataclasses.MISSING:
        schema["default"] = json.loads(json.dumps(default, default=_plain))
    return schema


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    raise InputError(f"config cannot hold the default {value!r}")


def members(schema: Schema) -> list[Schema]:
    """The alternatives that a schema allows."""
    if schema["type"] == "union":
        return [leaf for member in schema["members"] for leaf in members(member)]
    return [schema]


def check(schema: Schema, value: Any, key: str, on_path: OnPath | None = None) -> Any:
    """The value in its one normal form, or an InputError that names the key."""
    options = members(schema)
    # A whole number stands for text only where no number will do.
    options.sort(key=lambda option: isinstance(value, int) and option["type"] in ("str", "path"))
    chosen = next((option for option in options if fits(option, value)), None)
    if chosen is None:
        hint = ""
        if isinstance(value, str):
            hint = did_you_mean(value, [str(each) for option in options for each in option.get("values", ())])
            if not hint and any(option["type"] == "list" for option in options) and value.isidentifier():
                hint = f" Write {key}=[{value}]."
        raise InputError(f"{key}: expected {expected(schema)}, got {show(value)}.{hint}")
    match chosen["type"]:
        case "float":
            return float(value)
        case "int":
            return int(value)
        case "str":
            return str(value)
        case "path":
            return on_path(key, str(value), chosen.get("sidecars", [])) if on_path else str(value)
        case "list":
            return [check(chosen["item"], item, f"{key}.{i}", on_path) for i, item in enumerate(value)]
        case "tuple":
            return [check(each, value[i], f"{key}.{i}", on_path) for i, each in enumerate(chosen["members"])]
        case "dict":
            return {str(name): check(chosen["item"], item, f"{key}.{name}", on_path) for name, item in value.items()}
        case "record":
            return _check_record(chosen["fields"], value, key, on_path)
    return value


def _check_record(fields: dict[str, Schema], value: dict, key: str, on_path: OnPath | None) -> dict:
    for name in value:
        if name not in fields:
            raise InputError(f"{key}.{name} is not a key.{did_you_mean(str(name), fields)} Keys: {', '.join(fields)}.")
    for name, field in fields.items():
        if name not in value and "default" not in field:
            raise InputError(f"{key}.{name} is needed: give {expected(field)}.")
    return {
        name: check(field, value.get(name, field.get("default")), f"{key}.{name}", on_path)
        for name, field in fields.items()
    }


def fits(schema: Schema, value: Any) -> bool:
    """Whether the value is of this alternative's kind and range. What it holds is not looked at."""
    match schema["type"]:
        case "int" | "float" as kind:
            if type(value) not in (int, float) or abs(value) > 1e300 or math.isnan(value):
                return False
            within = all(compare(value, schema[name]) for name, (compare, _) in _BOUNDS.items() if name in schema)
            return within and (kind == "float" or value == int(value))
        case "str" | "path":
            return type(value) in (str, int)
        case "bool":
            return isinstance(value, bool)
        case "null":
            return value is None
        case "literal":
            return any(value == each and type(value) is type(each) for each in schema["values"])
        case "list":
            return isinstance(value, list)
        case "tuple":
            return isinstance(value, list) and len(value) == len(schema["members"])
        case "dict" | "record":
            return isinstance(value, dict)
    return True


def expected(schema: Schema) -> str:
    match schema["type"]:
        case "union":
            return ", or ".join(map(expected, schema["members"]))
        case "literal":
            return " or ".join(map(str, schema["values"]))
        case "tuple":
            return f"a list of {len(schema['members'])} values"
        case "record":
            return f"a mapping of {', '.join(schema['fields'])}"
    bounds = " and ".join(f"{word} {schema[name]:.12g}" for name, (_, word) in _BOUNDS.items() if name in schema)
    return f"{_WORDS[schema['type']]} {bounds}".strip()


def show(value: Any, most: int = 60) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= most else text[: most - 1] + "…"


def checked_as[R](kind: type[R], value: Any, key: str) -> R:
    """Plain JSON values as a dataclass, checked as config is. A fault is named by its path from `key`."""
    return typing.cast("R", instantiate(kind, check(describe(kind), value, key), Path()))


def instantiate(annotation: Any, value: Any, folder: Path) -> Any:
    """A checked value as the annotation's own type. Relative paths start from `folder`."""
    if value is None or type(value) in (bool, int, float):
        return value
    bare, _ = unwrap(annotation)
    origin, arguments = typing.get_origin(bare) or bare, typing.get_args(bare)
    if origin in (typing.Union, types.UnionType):
        fitting = [each for each in arguments if any(fits(option, value) for option in members(describe(each)))]
        exact = [each for each in fitting if unwrap(each)[0] is type(value)]
        return instantiate((exact or fitting)[0], value, folder)
    if bare is Path:
        return folder / expand_user(value)
    if origin is tuple and arguments and ... not in arguments:
        return tuple(instantiate(each, item, folder) for each, item in zip(arguments, value, strict=True))
    if origin in (list, tuple, abc.Sequence):
        items = [instantiate(arguments[0] if arguments else Any, item, folder) for item in value]
        return tuple(items) if origin is tuple else items
    if origin in (dict, abc.Mapping):
        return {name: instantiate(arguments[1] if arguments else Any, item, folder) for name, item in value.items()}
    if isinstance(bare, type) and dataclasses.is_dataclass(bare):
        hints = {name: hint for name, (hint, _) in fields_of(bare).items()}
        return bare(**{name: instantiate(hint, value[_key_of(name)], folder) for name, hint in hints.items()})
    return json.loads(json.dumps(value))  # a copy, since tasks share their values
