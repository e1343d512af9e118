"""Lists of the world's scenes with the ground that each covers, so that a game can load only those that are near."""

import json
import posixpath

import numpy as np
from numpy.typing import ArrayLike

from pipeline import Files

HOME = "godot/world"


class Index:
    """streaming/<name>.json."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.lines: list[str] = []

    def add(self, scene: str, low: ArrayLike, high: ArrayLike, pose: np.ndarray | None = None) -> None:
        """A scene by its path under `out`, the corners of its (x, z), and its `pose` if it does not place itself."""
        entry = {
            "scene": posixpath.relpath(f"/{scene}", f"/{HOME}"),
            "low": np.floor(low).astype(int).tolist(),
            "high": np.ceil(high).astype(int).tolist(),
        }
        if pose is not None:
            entry["transform"] = (pose[:3].T.round(6) + 0.0).tolist()
        self.lines.append(json.dumps(entry))

    def files(self) -> Files:
        lines = ",\n".join(self.lines)
        return {f"{HOME}/streaming/{self._name}.json": f'{{"format": 1, "scenes": [\n{lines}\n]}}\n'.encode()}
