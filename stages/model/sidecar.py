"""The JSON file beside exported heights, which gives their size, range and origin."""

import json
import math
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal

from pipeline import InputError, depends_on

FORMAT = "worldbake heights 1"


@dataclass(frozen=True)
class Sidecar:
    shape: tuple[int, int]
    """Rows and columns in the file. The first row is the north edge."""
    ground: tuple[int, int]
    """Rows and columns that are terrain. The rest, to the south and east, is padding."""
    cell: float
    origin: tuple[float, float]
    """x and z of the first sample."""
    values: Literal["metres", "uint16"]
    range: tuple[float, float]
    """Metres at codes 0 and 65535; or the lowest and highest value, if they are metres."""
    nodata: float | None
    sea_level: float | None

    def to_json(self, engine: str, settings: dict[str, Any]) -> bytes:
        """`settings` are what to type into the engine's importer."""
        size = [(count - 1) * self.cell for count in self.shape[::-1]]
        document = {"format": FORMAT, "size": size, **asdict(self), engine: settings}
        return (
            "{\n" + ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in document.items()) + "\n}\n"
        ).encode()


def sidecar_of(path: Path) -> Sidecar | None:
    """None where there is none, or where the JSON is another program's."""
    beside = next(filter(Path.is_file, (path.parent / f"{path.name}.{ending}" for ending in ("json", "JSON"))), None)
    if not beside:
        return None
    depends_on(beside)
    text = beside.read_text(encoding="utf-8-sig", errors="replace")
    if text.strip() and FORMAT not in text and not all(f'"{field.name}"' in text for field in fields(Sidecar)):
        return None
    try:
        return _parsed(json.loads(text))
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise InputError(f"its sidecar {beside.name} is damaged ({type(error).__name__}: {error}).") from error


def _parsed(document: dict[str, Any]) -> Sidecar:
    if document["format"] != FORMAT:
        raise ValueError(f"its format is not {FORMAT!r}")
    told = {field.name: document[field.name] for field in fields(Sidecar)}
    for name, kind in (("shape", int), ("ground", int), ("range", float)):
        first, second = map(kind, told[name])
        told[name] = first, second
    for name in ("nodata", "sea_level"):
        told[name] = None if told[name] is None else float(told[name])
    told["cell"] = float(told["cell"])
    if told["values"] not in ("metres", "uint16") or min(told["ground"]) < 2 or not math.isfinite(sum(told["range"])):
        raise ValueError("values, ground or range is out of bounds")
    return Sidecar(**told)
