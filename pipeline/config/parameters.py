"""Binds a function's keyword-only parameters to config keys."""

import annotationlib
import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pipeline.config.schema import OnPath, Schema, check, describe, expected, fields_of, instantiate, unwrap
from pipeline.declare import Key
from pipeline.errors import InputError

ABSENT: Any = object()
NOT_GIVEN = "???"  # Hydra's mark for a value that the user must give

Bindings = list[tuple[str, Schema]]


def lookup(config: Any, key: str) -> Any:
    for part in key.split("."):
        if isinstance(config, dict) and part in config:
            config = config[part]
        elif isinstance(config, list) and part.isdecimal() and int(part) < len(config):
            config = config[int(part)]
        else:
            return ABSENT
    return config


def leaves(config: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in config.items() if isinstance(config, dict) else enumerate(config):
        if isinstance(value, dict | list) and value:
            yield from leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def bindings_of(function: Callable[..., Any], section: str, given: tuple[str, ...] = ()) -> Bindings:
    """The config keys that the function reads, but for the parameters that are `given` to it some other way."""
    found: Bindings = []

    def note(key: str, annotation: Any, default: Any) -> None:
        try:
            found.append((key, describe(annotation, default)))
        except InputError as error:
            raise InputError(f"{function.__module__}.{function.__name__}, {key}: {error}.") from None

    _walk(_keywords(function, given), section, note, lambda record, fields: None)
    return found


def read_values(bindings: Bindings, config: Mapping[str, Any], on_path: OnPath | None = None) -> list[Any]:
    """The checked value of each binding."""
    values = []
    for key, schema in bindings:
        value = lookup(config, key)
        if value is ABSENT:
            value = schema.get("default", NOT_GIVEN)
        if value == NOT_GIVEN:
            raise InputError(f"{key} is needed: give {expected(schema)}.")
        values.append(check(schema, value, key, on_path))
    return values


def call_arguments(
    function: Callable[..., Any], values: list[Any], folder: Path = Path(), given: tuple[str, ...] = ()
) -> dict[str, Any]:
    """The keyword arguments that `read_values` stands for."""
    remaining = iter(values)
    return _walk(
        _keywords(function, given),
        "",
        lambda key, annotation, default: instantiate(annotation, next(remaining), folder),
        lambda record, fields: record(**fields),
    )


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)


def input_annotation(function: Callable[..., Any], name: str) -> Any:
    """The type in which a stage takes an input. One that only a type checker can name asks for the dataset."""
    try:
        return unwrap(_annotation(function, _signature(function).parameters[name]))[0]
    except NameError:
        return Any


@functools.lru_cache(maxsize=512)
def _keywords(function: Callable[..., Any], given: tuple[str, ...]) -> dict[str, tuple[Any, Any]]:
    found = {}
    for name, parameter in _signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and name not in given:
            default = dataclasses.MISSING if parameter.default is parameter.empty else parameter.default
            found[name] = (_annotation(function, parameter), default)
    return found


def _annotation(function: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    """Only this parameter's annotation is evaluated: the others may name things imported just for type checkers."""
    if parameter.annotation is parameter.empty:
        if isinstance(parameter.default, Path):
            return Path
        return type(parameter.default) if isinstance(parameter.default, int | float | str) else Any
    holder = type("Holder", (), {"__annotations__": {"value": parameter.annotation}})
    return typing.get_type_hints(holder, inspect.unwrap(function).__globals__, {}, include_extras=True)["value"]


def _walk(
    fields: dict[str, tuple[Any, Any]],
    section: str,
    on_value: Callable[[str, Any, Any], Any],
    on_record: Callable[[Any, dict[str, Any]], Any],
) -> dict[str, Any]:
    """Visit the fields in order. A dataclass stands for a section, of which it reads its own fields alone."""
    made = {}
    for name, (annotation, default) in fields.items():
        bare, marks = unwrap(annotation)
        key = next((mark.path for mark in reversed(marks) if isinstance(mark, Key)), f"{section}.{name}".lstrip("."))
        if dataclasses.is_dataclass(bare):
            inner = {each: (hint, getattr(default, each, own)) for each, (hint, own) in fields_of(bare).items()}
            made[name] = on_record(bare, _walk(inner, key, on_value, on_record))
        else:
            made[name] = on_value(key, annotation, default)
    return made
