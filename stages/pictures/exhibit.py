"""A picture for the report."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline import Dims


@dataclass(frozen=True, eq=False)
class Exhibit:
    """What a stage that joins `exhibits` returns. With `of`, it is shown only if markers.json has that section."""

    title: str
    caption: str
    png: Annotated[np.ndarray, Dims("byte")]
    of: str | None = None
