"""The engine's own config keys. None is part of any cache key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pipeline.config.parameters import read_values
from pipeline.config.schema import describe
from pipeline.declare import Range
from pipeline.errors import InputError, did_you_mean
from pipeline.paths import expand_user

LOCAL_SCHEDULERS = ("auto", "threads", "processes")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}


@dataclass(frozen=True)
class Settings:
    targets: list[str]
    out: str | None
    cache: str
    cache_size: str
    scheduler: str
    workers: Annotated[int, Range(ge=1, le=1024)] | None
    plugins: list[str]
    skipped_targets: dict[str, list[str]]

    def __post_init__(self) -> None:
        if self.scheduler not in LOCAL_SCHEDULERS and not re.fullmatch(r"(\w+://)?\S+:\d+", self.scheduler):
            raise InputError(
                f"scheduler: expected {', '.join(LOCAL_SCHEDULERS)} or an address such as tcp://host:8786, "
                f"got {self.scheduler!r}.{did_you_mean(self.scheduler, LOCAL_SCHEDULERS)}"
            )
        for key, place in (("out", self.out), ("cache", self.cache)):
            if place is not None and not place.strip():
                raise InputError(f"{key}: expected a folder, got nothing.")
        if self.out and "://" in self.out:
            raise InputError(f"out: expected a folder on this machine, got {self.out}.")
        parse_size(self.cache_size)

    def out_folder(self, sweep: bool) -> Path:
        return expand_user(self.out or ("outputs/sweep" if sweep else "outputs/world"))


SCHEMAS = describe(Settings)["fields"]


def read_settings(config: Mapping[str, Any]) -> Settings:
    return Settings(*read_values(list(SCHEMAS.items()), config))


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]i?|)b?", text.strip().lower())
    if not match:
        raise InputError(f"cache_size: expected a size such as 500MB or 10GB, got {text!r}.")
    return int(float(match[1]) * _UNITS[match[2]])
