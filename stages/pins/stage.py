"""The stage that reads the pins file. Listers fold each pin into its own item, so that it reruns nothing else."""

from pathlib import Path
from typing import Annotated

from pipeline import Key, stage
from pipeline.stages.model.pins import Pins
from pipeline.stages.pins.file import read_pins


@stage
def pinned(*, path: Annotated[Path | None, Key("pins")]) -> Pins:
    return Pins() if path is None else read_pins(path)
