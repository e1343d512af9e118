"""Working through a large map a part at a time."""

SAMPLES = 2**20


def strips(rows: int, cols: int) -> list[slice]:
    """Runs of rows of about a million samples, so that no temporary array is as large as the map."""
    step = max(1, SAMPLES // cols)
    return [slice(first, min(first + step, rows)) for first in range(0, rows, step)]
