"""The level that is being edited: its config, its history, and the files in which both are kept. It builds nothing."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipeline import (
    NO_PART_OF_A_WORLD,
    BuildError,
    ConfigFiles,
    configure,
    difference,
    expand_user,
    last_built,
    parse_override,
    relative_path,
    save_config,
    write_whole,
)
from pipeline.stages.export.live.journal import Journal
from pipeline.stages.export.live.tuning import Config, Step, Tuning
from pipeline.stages.surroundings.pins import pins_file

NEW_FOLDER = "levels"


class Document:
    def __init__(self, overrides: Sequence[str], files: ConfigFiles) -> None:
        parsed = list(map(parse_override, overrides))
        self.local = [str(each) for each in parsed if each.key in NO_PART_OF_A_WORLD]  # and may hold a password
        given = tuple(str(each) for each in parsed if each.key not in NO_PART_OF_A_WORLD)
        folder = files.folder and relative_path(str(Path(files.folder).absolute()))
        self.tuning = self._started = Tuning(
            folder and str(expand_user(folder)), files.name.removesuffix(".yaml"), given
        )
        self.journal: Journal | None = None
        self._base: Config | None = None

    def read(self) -> None:
        """Take in the config files as they are now. The first time that they can be read, earlier tuning is resumed."""
        started, base = self._started, None
        try:
            if not self.journal:
                out, _ = last_built(*self.local, *started.given, config_dir=started.folder, config_name=started.name)
                self.journal = Journal(out, started)
                self.tuning = self.journal.resumed or started
            base = self._composed(self.tuning)
        finally:
            self._base = base

    @property
    def is_read(self) -> bool:
        return self._base is not None

    @property
    def base(self) -> Config:
        if self._base is None:
            raise BuildError("Nothing can be changed until the config can be read.")
        return self._base

    @property
    def config(self) -> dict[str, Any]:
        """A copy, with each ${...} as it was written."""
        return self.tuning.config(self.base)

    @property
    def resolved(self) -> dict[str, Any]:
        return configure(*self.overrides(self.tuning), config_dir=self.tuning.folder, config_name=self.tuning.name)

    @property
    def is_as_started(self) -> bool:
        return self.tuning.origin == self._started.origin and not self.tuning.patch

    @property
    def starting_config(self) -> dict[str, Any]:
        """What the command line that started the editor gives."""
        return dict(self.base) if self.tuning.origin == self._started.origin else self._composed(self._started)

    @property
    def is_saved(self) -> bool:
        return not (self.tuning.patch or self.tuning.given)

    def overrides(self, tuning: Tuning) -> list[str]:
        return [*self.local, *tuning.overrides(self.base)]

    def step_to(self, label: str, config: Config) -> Step | None:
        now = self.config
        return Step(label, difference(config, now), forth) if (forth := difference(now, config)) else None

    def become(self, tuning: Tuning) -> None:
        """On disk first: a change that cannot be kept is not made."""
        assert self.journal
        self.journal.keep(tuning)
        self.tuning = tuning

    def do(self, step: Step) -> None:
        self.become(self.tuning.after(self.base, step))

    def undo(self) -> None:
        self._repin(self.tuning.done[-1].reversed())
        self.become(self.tuning.undo(self.base))

    def redo(self) -> None:
        self._repin(self.tuning.undone[-1])
        self.become(self.tuning.redo(self.base))

    @property
    def save_path(self) -> Path:
        """The user's own file, or else one that does not exist yet."""
        if own := self.tuning.files.own_file:
            return own
        folder = Path(self.tuning.folder or NEW_FOLDER)
        paths = (folder / f"level{number if number > 1 else ''}.yaml" for number in itertools.count(1))
        return next(path for path in paths if not any(folder.glob(f"{path.stem}.*")))

    def save(self) -> Path:
        self.read()  # or an edit that was saved a moment ago could be taken for one to undo
        path, pins = self.save_path, self.pins
        files = save_config(self.overrides(self.tuning), self.tuning.files, path)
        self.become(replace(self.tuning, folder=files.folder, name=files.name, given=(), patch={}))
        self.read()
        if pins != self.pins:  # they go by the config's name
            write_whole(self._pins_path, pins.encode())
        return path

    @property
    def pins(self) -> str:
        return self._pins_path.read_bytes().decode() if self._pins_path.is_file() else ""

    @property
    def _pins_path(self) -> Path:
        named = self.resolved["pins"]
        return pins_file(self.tuning.files) if named is None else expand_user(str(named))

    def _repin(self, step: Step) -> None:
        if not step.pins:
            return
        (before, after), path = step.pins, self._pins_path
        if self.pins != before:
            raise BuildError(f"{path} has been changed since “{step.label}”, so it is left as it is.")
        write_whole(path, after.encode()) if after else path.unlink(missing_ok=True)

    def _composed(self, tuning: Tuning) -> dict[str, Any]:
        return configure(*self.local, *tuning.given, config_dir=tuning.folder, config_name=tuning.name, resolve=False)
