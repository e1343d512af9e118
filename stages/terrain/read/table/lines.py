"""Which of a table's lines hold heights, and which name its columns."""

import re
from dataclasses import dataclass
from pathlib import Path

from pipeline import InputError
from pipeline.stages.terrain.read import names, units
from pipeline.stages.terrain.read.raster import check_size
from pipeline.stages.terrain.read.table.fields import delimiter_of, evenly_spaced, fields_of, filled, is_word

COMMENT = re.compile(r'\s*"?(#(?!N/A|[A-Z/0]+[!?])|//|%|!)')
BLOCK = 2**22  # bytes
JUDGED = 200  # lines from which a table's form is judged


@dataclass(frozen=True)
class Lines:
    above: list[str]
    """Every line before the heights, comments included."""
    header: list[str]
    rows: list[str]
    numbers: list[int]
    """Each row's line in the file."""
    delimiter: str
    notes: list[str]


def spread(rows: list[str]) -> list[str]:
    return rows[:: 1 + len(rows) // JUDGED]


def read_lines(path: Path) -> Lines:
    _check_bytes(path)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = [line.rstrip("\n\x1a") for line in file]
    _join_quoted(text)
    numbers = [at for at, line in enumerate(text, 1) if line[:1].isdigit() or _has_content(line)]
    lines = [line if "#" not in (line := text[at - 1]) else re.sub(r" #(?!N/A).*", "", line) for at in numbers]
    if not lines:
        raise InputError("it holds no heights.")
    delimiter = delimiter_of(spread(lines))
    first, last = _body(lines, delimiter)
    notes = []
    if first:
        notes.append(f"The table's heights start on line {numbers[first]}; what is above was skipped.")
    if last < len(lines):
        notes.append(f"The table's heights end on line {numbers[last - 1]}; what is below was skipped.")
    above, width = text[: numbers[first] - 1], filled(fields_of(lines[(first + last) // 2], delimiter))
    header = _header(lines[:first], width, delimiter) or _commented_header(above, width, delimiter)
    return Lines(above, header, lines[first:last], numbers[first:last], delimiter, notes)


def _check_bytes(path: Path) -> None:
    """Count the lines before any is kept, and stop as soon as there are too many."""
    rows, width, ending = 0, 0, b"\n"
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            if b"\0" in block:
                raise InputError(
                    "it is not UTF-8 text. Save the table as CSV UTF-8, or for bare samples set terrain.sample_type."
                )
            if not width:
                ending = b"\n" if b"\n" in block else b"\r"
                head = block.decode(errors="replace").split(ending.decode())
                sample = [line.strip("\r") for line in spread(head) if _has_content(line)] or [""]
                line = sample[(len(sample) - 1) // 2].partition("\r")[0]
                width = max(1, filled(fields_of(line, delimiter_of(sample))))
                rows -= sum(not re.match(r"\W*\d", line) for line in head[:-1][:JUDGED])
            rows += block.count(ending)
            check_size(rows, width, "The table has at least that many. Save a smaller part.")


def _join_quoted(text: list[str]) -> None:
    """In place: a quoted remark that runs over several lines goes on its first, and leaves the rest blank."""
    odd = [at for at, line in enumerate(text) if '"' in line and line.count('"') % 2]
    for first, last in zip(odd[::2], odd[1::2], strict=False):
        if re.search(r'(^|[,;|\t])"[^"]*$', text[first]) and re.match(r'[^"]*"([,;|\t]|$)', text[last]):
            text[first : last + 1] = [" ".join(text[first : last + 1]), *[""] * (last - first)]


def _has_content(line: str) -> bool:
    return not COMMENT.match(line) and bool(re.search(r"[^\s,;|\"]", line))


def _body(lines: list[str], delimiter: str) -> tuple[int, int]:
    """The first row of heights, and the one after the last."""
    usual = fields_of(lines[len(lines) // 2], delimiter)
    labels = {at for at, field in enumerate(usual) if is_word(field)}
    labels = labels if len(usual) - len(labels) >= 2 else set()

    def holds_heights(line: str) -> bool:
        fields = fields_of(line, delimiter)
        if len(fields) < 2 or (is_word(fields[0]) and 0 not in labels and filled(fields) < max(3, filled(usual))):
            return False
        # A dash may be a void, but a row of nothing else is a rule or a row of units.
        words = [is_word(field) for at, field in enumerate(fields) if field.strip(" -") and at not in labels]
        return 2 * sum(words) < len(words) and not fields[0].strip().lower().startswith(("total", "sum"))

    first = next((index for index, line in enumerate(lines) if holds_heights(line)), None)
    if first is None:
        raise InputError("it holds no rows of numbers, so it is not a table of heights.")
    last = next(index for index in range(len(lines), first, -1) if holds_heights(lines[index - 1]))
    first += _gives_shape(lines[first], last - first - 1, filled(usual))
    top = fields_of(lines[first], delimiter)
    # A corner that is blank or a word, before evenly spaced numbers, heads the columns of a table with named rows.
    if (not top[0].strip() or is_word(top[0])) and 0 not in labels and len(top) > 2:
        below = [fields_of(line, delimiter)[0] for line in lines[first + 1 : min(last, first + JUDGED)]]
        first += evenly_spaced(top[1 : filled(top)], delimiter) and evenly_spaced(below, delimiter)
    return first, last


def _gives_shape(line: str, rows: int, cols: int) -> bool:
    """Whether a line holds just the numbers of rows and columns, in either order."""
    return cols > 2 and sorted(re.findall(r"[^\s,;|]+", line)) == sorted([str(rows), str(cols)])


def _names_in(line: str, delimiter: str) -> list[str]:
    fields = fields_of(re.sub(r"(?<=\w) +(?=[(\[])", "", line) if delimiter == " " else line, delimiter)
    return [field.strip() for field in fields[: filled(fields)]]


def _header(above: list[str], width: int, delimiter: str) -> list[str]:
    """The last line that names every column, with the units of a row under it put in brackets."""
    rows = [_names_in(line, delimiter) for line in above[-3:] if line.strip(f" -=_+:{delimiter}")]
    told: list[str] = []
    if len(rows) > 1 and len(rows[-1]) <= len(rows[-2]) >= width - 1 and _are_units(rows[-1]):
        told = rows.pop()
    if not rows or len(rows[-1]) < max(2, width - 1):
        return []
    told += [""] * len(rows[-1])
    return [
        f"{name} ({unit.strip('()[]')})" if units.is_stated(unit) else name
        for name, unit in zip(rows[-1], told, strict=False)
    ]


def _are_units(fields: list[str]) -> bool:
    known = any(units.is_degrees(field) or units.metres_in(field) for field in fields[:JUDGED])
    return known and not any(names.axis_of(field) for field in fields[:JUDGED] if not units.is_degrees(field))


def _commented_header(above: list[str], width: int, delimiter: str) -> list[str]:
    """NumPy and point-cloud programs write the header as a comment."""
    for line in reversed(above):
        if mark := COMMENT.match(line):
            for separator in (delimiter, ",", " "):
                header = _names_in(line[mark.end() :], separator)
                if len(header) == width and sum(bool(names.axis_of(name)) for name in header) >= 2:
                    return header
    return []
