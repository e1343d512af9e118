"""All that has been changed in the editor, with the steps that led there. It is a value, and touches no file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pipeline import ConfigFiles, Patch, as_overrides, difference, parse_override, patched

MOST_STEPS = 500
GROUPS = {"town.site": "town", "route.kind": "route"}  # keys that users set by choosing an option

type Config = Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """It holds values, not overrides, so it can still be undone once the config has been saved.

    `pins` is the text of the pins file before and after, which is empty where there is no file.
    """

    label: str
    back: Patch = field(default_factory=dict)
    forth: Patch = field(default_factory=dict)
    pins: tuple[str, str] | None = None

    def reversed(self) -> Step:
        return Step(self.label, self.forth, self.back, self.pins and (self.pins[1], self.pins[0]))


@dataclass(frozen=True)
class Tuning:
    """`patch` lies over the base: the config that `folder` and `name` hold, with the overrides `given`."""

    folder: str | None
    name: str
    given: tuple[str, ...]
    patch: Patch = field(default_factory=dict)
    done: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()

    @property
    def files(self) -> ConfigFiles:
        return ConfigFiles(self.folder, self.name)

    @property
    def origin(self) -> tuple[str | None, str, tuple[str, ...]]:
        return self.folder, self.name, self.given

    @property
    def arguments(self) -> list[str]:
        """Those that give its base."""
        folder = ["--config-dir", self.folder] if self.folder else []
        return [*folder, *["--config-name", self.name] * (self.name != ConfigFiles.name), *self.given]

    def config(self, base: Config) -> dict[str, Any]:
        return patched(base, self.patch)

    def overrides(self, base: Config) -> list[str]:
        given = [parse_override(each) for each in self.given]
        patch = difference(base, self.config(base))
        chosen: dict[str, str | None] = {}
        for key, group in GROUPS.items():
            is_plain = not any(each.key == group and "{" in (each.text or "") for each in given)
            if is_plain and key in patch and patch[key] in self.files.options(group):
                chosen |= {key: None, group: patch.pop(key)}
        kept = [str(each) for each in given if each.key not in chosen and (each.prefix or each.key not in patch)]
        return kept + [f"{key}={option}" for key, option in chosen.items() if option] + as_overrides(base, patch)

    def after(self, base: Config, step: Step) -> Tuning:
        return replace(self._with(base, step.forth), done=(*self.done, step)[-MOST_STEPS:], undone=())

    def undo(self, base: Config) -> Tuning:
        step = self.done[-1]
        return replace(self._with(base, step.back), done=self.done[:-1], undone=(*self.undone, step))

    def redo(self, base: Config) -> Tuning:
        step = self.undone[-1]
        return replace(self._with(base, step.forth), done=(*self.done, step), undone=self.undone[:-1])

    def _with(self, base: Config, patch: Patch) -> Tuning:
        return replace(self, patch=difference(base, patched(self.config(base), patch)))
