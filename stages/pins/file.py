"""The pins file: JSON with ids in order and a point a line, whose numbers read back to the last bit."""

import json
import re
from collections import Counter
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from pipeline import InputError, checked_as, write_whole
from pipeline.stages.model.pins import Pins
from pipeline.stages.pins.soundness import check_pins

FORMAT = 1
ON_ONE_LINE = 4  # points, such as a plot's corners
CONFLICT = re.compile(rb"^(<{7}|={7}|>{7})", re.MULTILINE)


def read_pins(path: Path) -> Pins:
    try:
        return _decoded(path.read_bytes())
    except OSError as error:
        raise InputError(f"pins: {path} cannot be read: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"pins: {path.name}: {error}") from None


def write_pins(path: Path, pins: Pins) -> None:
    document = {"format": FORMAT, **{name: dict(sorted(each.items())) for name, each in _plain(pins).items()}}
    data = f"{_text(document)}\n".encode()
    try:
        if not path.exists() or path.read_bytes() != data:
            write_whole(path.resolve(), data)
    except OSError as error:
        raise InputError(f"pins: {path} cannot be written: {error.strerror}. Name another with pins=FILE.") from None


def _decoded(data: bytes) -> Pins:
    if conflict := CONFLICT.search(data):
        line = data.count(b"\n", 0, conflict.start()) + 1
        raise InputError(f"line {line} has a merge conflict. Take one side's whole pin for each place or road in it.")
    try:
        document = json.loads(data, object_pairs_hook=_without_twins)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not a pins file, which is JSON: {error}.") from None
    if not isinstance(document, dict) or "format" not in document:
        raise InputError('this is not a pins file, which begins {"format": 1.')
    if (found := document.pop("format")) != FORMAT or found is True:
        raise InputError(
            f"it has format {json.dumps(found)[:20]}, and this worldbake reads format {FORMAT}. Upgrade worldbake."
        )
    pins = checked_as(Pins, document, "pins")
    check_pins(pins)
    return pins


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        [(twin, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise InputError(f"{twin} is there twice, as a merge may leave it. Keep one.")
    return found


def _plain(value: Any) -> Any:
    """Fields that have their defaults are left out."""
    if is_dataclass(value):
        given = ((field, getattr(value, field.name)) for field in fields(value))
        return {field.name.removesuffix("_"): _plain(each) for field, each in given if each != field.default}
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return [_plain(each) for each in value] if isinstance(value, tuple | list) else value


def _text(value: Any, indent: str = "") -> str:
    if _fits_a_line(value):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    inner = f"{indent}  "
    if isinstance(value, dict):
        lines = (f"{inner}{_text(name)}: {_text(each, inner)}" for name, each in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return "[\n" + ",\n".join(inner + _text(each, inner) for each in value) + f"\n{indent}]"


def _fits_a_line(value: Any) -> bool:
    if isinstance(value, dict):
        return not any(isinstance(each, dict | list) for each in value.values())
    if not isinstance(value, list) or all(isinstance(each, int | float) for each in value):
        return True
    return len(value) <= ON_ONE_LINE and all(not isinstance(each, dict) for each in value)
