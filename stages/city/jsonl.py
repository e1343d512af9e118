"""city.jsonl: a header, then each row as runs of a letter and a count."""

import json
import re
import string
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pipeline import InputError
from pipeline.stages.city.cells import BUILDING, LARGEST, TONES, Cells, runs

FORMAT = 1
LETTERS = string.ascii_lowercase[: BUILDING + TONES]
TILE_RANGE = (0.5, 100.0)
LONGEST_LINE = 16 * LARGEST

_RUN = re.compile(r"([^0-9])([0-9]*)")


def encode(cells: Cells, tile: float) -> bytes:
    height, width = cells.shape
    lines = [json.dumps({"format": FORMAT, "width": width, "height": height, "tile": tile})]
    return "\n".join([*lines, *(f'"{row_text(row)}"' for row in cells), ""]).encode()


def row_text(row: Cells) -> str:
    starts, lengths = runs(row[None])
    pairs = zip(row[starts].tolist(), lengths.tolist(), strict=True)
    return "".join(f"{LETTERS[value]}{count if count > 1 else ''}" for value, count in pairs)


def read(path: Path) -> tuple[Cells, float]:
    """The cells and the metres a cell. A fault is refused with its line number."""
    lines = _lines(path)
    number, header = next(lines, (1, None))
    rows: list[bytes] = []
    try:
        width, height, tile = checked_header(header)
        for number, row in lines:  # noqa: B007 (the message below uses it)
            if len(rows) == height:
                raise ValueError(f"expected {height} rows, as the header's height says, got more")
            rows.append(row_cells(row, width))
        if len(rows) < height:
            raise ValueError(f"the file ends after {len(rows)} rows, but the header's height is {height}")
    except ValueError as fault:
        raise _refusal(path, number, str(fault)) from None
    return np.frombuffer(b"".join(rows), np.uint8).reshape(height, width), tile


def _refusal(path: Path, number: int, fault: str) -> InputError:
    return InputError(f"city.path: {path.name}, line {number}: {fault}.")


def _lines(path: Path) -> Iterator[tuple[int, Any]]:
    """The number and the JSON value of each line that is not blank."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
            if len(line) == LONGEST_LINE:
                raise _refusal(path, number, f"too long for a row of at most {LARGEST} cells")
            if not line.strip():
                continue
            try:
                yield number, json.loads(line)
            except ValueError, RecursionError:
                fault = f"expected UTF-8 JSON, the header on one line and each row in quotes, got {line.strip()[:40]!r}"
                raise _refusal(path, number, fault) from None


def checked_header(header: Any) -> tuple[int, int, float]:
    if not isinstance(header, dict) or not {"format", "width", "height", "tile"} <= header.keys():
        raise ValueError('expected a header such as {"format": 1, "width": 168, "height": 168, "tile": 3.0}')
    if header["format"] != FORMAT:
        raise ValueError(f"expected format {FORMAT}, got {header['format']!r}")
    for name in ("width", "height"):
        if type(header[name]) not in (int, float) or not 1 <= header[name] <= LARGEST or header[name] % 1:
            raise ValueError(f"expected a whole {name} from 1 to {LARGEST} cells, got {header[name]!r}")
    least, most = TILE_RANGE
    if type(header["tile"]) not in (int, float) or not least <= header["tile"] <= most:
        raise ValueError(f"expected a tile of {least:g} to {most:g} metres, got {header['tile']!r}")
    return int(header["width"]), int(header["height"]), float(header["tile"])


def row_cells(text: Any, width: int) -> bytes:
    if not isinstance(text, str) or text[:1].isdigit():
        raise ValueError(f'expected a row of letters and counts such as "a3bd12", got {json.dumps(text)[:40]}')
    row = bytearray()
    for letter, digits in _RUN.findall(text):
        if letter not in LETTERS:
            raise ValueError(
                f"unknown letter {letter!r} at col {len(row)}; a is road, b pavement, c park, "
                f"and {LETTERS[BUILDING]} to {LETTERS[-1]} are buildings"
            )
        count = int(digits[:12] or 1)
        if count == 0:
            raise ValueError(f"the run {letter}{digits[:12]} at col {len(row)} is empty")
        if len(row) + count > width:
            raise ValueError(f"the run {letter}{digits[:12]} at col {len(row)} goes past the row's {width} cells")
        row += bytes([LETTERS.index(letter)]) * count
    if len(row) < width:
        raise ValueError(f"the row is short: expected {width} cells, got {len(row)}")
    return bytes(row)
