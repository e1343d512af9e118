"""Long tables of numbers as text, ten times as fast as Python formats them."""

import re

import numpy as np

from pipeline import kernel

FIELD = re.compile(r"%\.(\d)f")
MINUS, POINT, ZERO = b"-.0"
WIDEST = 20  # characters of a number


def rows_as_text(template: str, rows: np.ndarray) -> bytes:
    """The template once for each row, with a column in each of its fields, which are such as %.0f and %.3f.

    The numbers are finite, and have at most 18 digits.
    """
    parts = FIELD.split(template)
    between = [each.encode() for each in parts[::2]]
    ends, decimals = np.cumsum([len(each) for each in between]), np.array(parts[1::2], np.int64)
    whole = np.rint(rows * 10.0**decimals).astype(np.int64, order="C")
    text = np.empty(len(rows) * (ends[-1] + WIDEST * len(decimals)), np.uint8)
    return text[: _write(whole, decimals, np.frombuffer(b"".join(between), np.uint8), ends, text)].tobytes()


@kernel(allocates=False, error_model="numpy")
def _write(whole: np.ndarray, decimals: np.ndarray, between: np.ndarray, ends: np.ndarray, text: np.ndarray) -> int:
    length = 0
    for row in range(len(whole)):
        start = 0
        for column in range(len(ends)):
            for index in range(start, ends[column]):
                text[length] = between[index]
                length += 1
            start = ends[column]
            if column == len(decimals):
                break
            left, places = abs(whole[row, column]), decimals[column]
            if whole[row, column] < 0:
                text[length] = MINUS
                length += 1
            digits, rest = 0, left
            while rest or digits <= places:
                digits, rest = digits + 1, rest // 10
            length += digits + (places > 0)
            for digit in range(digits):
                text[length - 1 - digit - (0 < places <= digit)] = ZERO + left % 10
                left //= 10
            if places:
                text[length - 1 - places] = POINT
    return length
