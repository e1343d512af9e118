"""The world's parts written a district at a time, so that an edit writes few of them again."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pipeline import reused
from pipeline.stages.export.godot.parts import OwnScene, PartWriter

DISTRICT = 256.0  # m a side


@dataclass(frozen=True, eq=False)
class Written:
    files: dict[str, np.ndarray]
    index: list[str]


class DistrictWriter(PartWriter):
    """It holds back the parts that are scenes of their own until `finish`."""

    def __init__(self, home: str, folder: str, materials: Mapping[str, str]) -> None:
        super().__init__(home, folder, materials)
        self._districts: dict[tuple[int, ...], list[OwnScene]] = defaultdict(list)

    def add_own(self, own: OwnScene) -> None:
        self._districts[tuple((own.low // DISTRICT).astype(int).tolist())].append(own)

    def finish(self) -> None:
        for written in reused(_write, list(self._districts.values()), self._home, self._folder, self._materials):
            self.files |= {path: data.tobytes() for path, data in written.files.items()}
            self.index.lines += written.index


def _write(districts: list[list[OwnScene]], home: str, folder: str, materials: Mapping[str, str]) -> list[Written]:
    done = []
    for district in districts:
        writer = PartWriter(home, folder, materials)
        for own in district:
            writer.add_own(own)
        files = {path: np.frombuffer(data, np.uint8) for path, data in writer.files.items()}
        done.append(Written(files, writer.index.lines))
    return done
