"""How a table's lines divide into fields, and how its numbers are spelled."""

import csv
import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from pipeline import InputError

VOIDS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "nodata", "-", "--", "*"}
VOIDS |= {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}


def delimiter_of(lines: Sequence[str]) -> str:
    """Judged in the middle of the table, away from titles and footnotes. A space stands for any run of blanks."""
    rows = [line for line in lines if re.match(r"[\s,;|\"]*[-+−]?[.,]?\d", line)] or lines
    line = re.sub(r'"[^"]*"', "0", rows[len(rows) // 2]).strip(" ")
    for mark in ";|":
        if mark in line:
            return mark
    if "\t" in line.strip() and not re.search(r",\s|\s,", line):
        return "\t"
    spaced = re.search(r"\d +[-+]?\d", line) and not re.search(r", |,[^ ]*,", line)
    return "," if "," in line and not spaced else " "


def fields_of(line: str, delimiter: str) -> list[str]:
    if delimiter == " " and '"' not in line:
        return line.split()
    try:
        return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"it is not a table of heights ({error}).") from error


@functools.lru_cache(maxsize=4096)  # voids and labels repeat
def number(field: str, comma: bool) -> float | None:
    """None for words. NaN for a void."""
    if not comma and "_" not in field:
        with suppress(ValueError):
            return float(field)
    text = unicodedata.normalize("NFKC", field).strip().replace("−", "-")
    if "_" in text:  # which Python reads as a thousands mark
        return None
    if text.lower() in VOIDS:
        return np.nan
    text = re.sub(rf"(?<=\d)[\s'’{'.' if comma else ','}](?=\d{{3}}(?!\d))", "", text).removesuffix("m")
    try:
        return float(text.replace(",", ".") if comma else text)
    except ValueError:
        return None


def is_word(field: str) -> bool:
    return number(field, False) is None and number(field, True) is None


def filled(fields: list[str]) -> int:
    """How many fields there are, without the empty ones at the end."""
    return next((count for count in range(len(fields), 0, -1) if fields[count - 1].strip()), 0)


def evenly_spaced(fields: Sequence[str], delimiter: str) -> bool:
    steps = np.diff(np.array([number(field, delimiter == ";") for field in fields], float))
    return bool(len(steps) > 1 and steps[0] and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def has_decimal_commas(lines: Sequence[str], numbers: Sequence[int], delimiter: str) -> bool:
    """`numbers` are the lines' numbers in the file."""

    def texts() -> Iterator[tuple[int, str]]:
        for at, line in zip(numbers, lines, strict=True):
            if delimiter != ",":
                yield at, line
            elif '"' in line:
                yield at, ";".join(fields_of(line, delimiter))

    def find(mark: str, pattern: str) -> tuple[int, str] | None:
        matches = ((at, re.search(pattern, text)) for at, text in texts() if mark in text)
        return next(((at, match[0]) for at, match in matches if match), None)

    def surely_decimal(mark: str) -> bool:
        # No height reaches 10,000 m, so only one digit before the mark and three after it can be thousands.
        return bool(find(mark, rf"(\d\d|(?<![1-9]))[{mark}]\d|[{mark}](\d\d?|\d{{4,}})(?!\d)"))

    commas = find(",", r"\d*,\d+")
    if commas and find(",", r"\d,\d{3}(\.\d|,\d{3}(?!\d))"):
        return False
    if commas and (delimiter == ";" or surely_decimal(",")):
        return True
    if find(".", r"\d\.\d{3}\.\d{3}(?!\d)"):
        return True
    doubtful = commas or (find(".", r"\d*\.\d+") if delimiter == ";" else None)
    if doubtful and not surely_decimal("."):
        raise InputError(
            f"on line {doubtful[0]}, {doubtful[1]} could be thousands or a fraction. "
            "Name the decimal mark with terrain.decimal=point or terrain.decimal=comma."
        )
    return False
