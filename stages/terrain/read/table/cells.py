"""A text table, as people save them, as an array of numbers."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low

import numpy as np

from pipeline import InputError
from pipeline.stages.geometry.strips import strips
from pipeline.stages.terrain.read import units
from pipeline.stages.terrain.read.raster import check_size
from pipeline.stages.terrain.read.table.fields import (
    evenly_spaced,
    fields_of,
    filled,
    has_decimal_commas,
    is_word,
    number,
)
from pipeline.stages.terrain.read.table.lines import JUDGED, Lines, read_lines, spread

POINT_COLUMNS = 64  # at most, in a list of points
UNIT_NOTES = (
    re.compile(r"(?i)(?:^\W*|\b(?:z|height|elevation|vertical)[ _]?)units?\s*[:=,;\t]\s*([^,;|\t\"]+)"),
    re.compile(r"(?i)\b(?:height|elevation|altitude)s?(?: are)? (?:in |[(\[])(f[eo]*t|\w*met[er]+s?|[cm]?m)\b"),
)


@dataclass
class Table:
    lines: Lines
    comma: bool
    values: np.ndarray
    """NaN for a void or a word."""
    header: list[str] = field(default_factory=list)
    """A name for every column, or none."""
    columns: list[int] = field(default_factory=list)
    """Those that hold numbers, but for one that names the rows."""
    strays: dict[int, tuple[int, str]] = field(default_factory=dict)
    """For each column that has a word, the first one's line and text."""
    notes: list[str] = field(default_factory=list)

    def require_numbers(self, columns: list[int]) -> None:
        if found := [self.strays[column] for column in columns if column in self.strays]:
            line, text = min(found)
            raise InputError(f"line {line} has {text.strip()[:40]!r} where a number should be.")

    def noted_units(self) -> list[str]:
        """What the lines above the table say, as in `Units: feet` or `Heights in feet`."""
        found = (unit.strip() for line in self.lines.above for note in UNIT_NOTES for unit in note.findall(line))
        return list(filter(units.is_stated, found))


def read_table(path: Path, decimal: str | None) -> Table:
    lines = read_lines(path)
    width = median_low(len(fields_of(row, lines.delimiter)) for row in spread(lines.rows))
    check_size(len(lines.rows), width, "Save a smaller part.")
    comma = decimal == "comma" if decimal else has_decimal_commas(lines.rows, lines.numbers, lines.delimiter)
    # Coordinates need more digits than heights do.
    table = Table(lines, comma, np.empty((len(lines.rows), width), "d" if width <= POINT_COLUMNS else "f"))
    table.notes = lines.notes + ["Commas in the table are read as decimal marks."] * comma
    blanks, words = _parse(table)
    width = next((at for at in range(width, 0, -1) if blanks[at - 1] < len(lines.rows)), 0)
    table.columns = [at for at in range(width) if not (words[at] and words[at] + blanks[at] == len(lines.rows))]
    table.notes += [
        f"Column {at + 1} holds only words, and was skipped." for at in range(width) if at not in table.columns
    ]
    labelled = (
        0 not in table.columns or blanks[0] == len(lines.rows) or _numbers_its_rows(lines, max(table.columns) + 1)
    )
    if labelled and 0 in table.columns:
        table.notes.append("The table's first column names its rows, and was skipped.")
        table.columns.remove(0)
    if lines.header:
        short = labelled and len(lines.header) < max(table.columns, default=0) + 1
        table.header = ([""] * short + lines.header + [""] * width)[:width]
    return table


def _numbers_its_rows(lines: Lines, width: int) -> bool:
    """R leaves the names' column out of the header, and pandas and spreadsheets leave its heading blank."""
    header = lines.header
    headed = header and (len(header) == width - 1 or not header[0] or not any(map(is_word, header[1:])))
    firsts = [fields_of(row, lines.delimiter)[0] for row in lines.rows[:JUDGED]]
    return bool(headed) and evenly_spaced(firsts, lines.delimiter)


def _parse(table: Table) -> tuple[Counter[int], Counter[int]]:
    """Fill in the values. Returns how many blanks and how many words each column has."""
    lines, width = table.lines, table.values.shape[1]
    blanks: Counter[int] = Counter()
    words: Counter[int] = Counter()
    shortest = width, 0
    for part in strips(*table.values.shape):
        if (plain := _plain(lines.rows[part], table)) is not None:
            table.values[part] = plain
            continue
        for row in range(part.start, part.stop):
            fields = fields_of(lines.rows[row], lines.delimiter)
            if filled(fields) > width:
                raise _ragged(lines.numbers[row], len(fields), width)
            shortest = min(shortest, (len(fields), lines.numbers[row]))
            found = []
            for column, text in enumerate((fields + [""] * width)[:width]):
                found.append(value := number(text, table.comma))
                if value is None:
                    words[column] += 1
                    table.strays.setdefault(column, (lines.numbers[row], text))
                elif not text.strip():
                    blanks[column] += 1
            table.values[row] = np.array(found, float)
    # Only delimiters at the end of every row may be left off.
    if any(blanks[column] < len(lines.rows) for column in range(shortest[0], width)):
        raise _ragged(shortest[1], shortest[0], width)
    return blanks, words


def _plain(rows: list[str], table: Table) -> np.ndarray | None:
    """Rows of nothing but numbers, which NumPy splits many times faster. None for any others."""
    delimiter = table.lines.delimiter
    if table.comma:
        if delimiter == "," or any("." in row for row in rows):
            return None
        rows = [row.replace(",", ".") for row in rows]
    try:
        values = np.loadtxt(rows, delimiter=delimiter.strip(" ") or None, comments=None, quotechar='"', ndmin=2)
    except ValueError:
        return None
    return values if values.shape == (len(rows), table.values.shape[1]) else None


def _ragged(line: int, count: int, usual: int) -> InputError:
    return InputError(
        f"line {line} has {count} values where other rows have {usual}. The table is truncated or ragged."
    )
