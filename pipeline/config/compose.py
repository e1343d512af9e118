"""Hydra's composition of config files and groups, done once for each choice of groups.

This is the one module that uses Hydra's internals: its public `compose()` keeps global state, which a script that is
itself a Hydra app already holds.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.code.installed import installed
from pipeline.errors import InputError, did_you_mean
from pipeline.home import memo
from pipeline.records import file_sha256

BUILT_IN_NAME = "config"
_GROUP_NAME = re.compile(r"[\w-]+(/[\w-]+)*")


@dataclass(frozen=True)
class ConfigFiles:
    """Where the config comes from: Hydra's `--config-dir` and `--config-name`."""

    folder: str | None = None
    name: str = BUILT_IN_NAME

    def __post_init__(self) -> None:
        if self.folder is not None and not Path(self.folder).is_dir():
            raise InputError(f"--config-dir: {self.folder} is not a folder.")
        if self.folder and Path(self.name).stem == BUILT_IN_NAME:
            built_in, own = (folder / "config.yaml" for folder in self.folders)
            if own.is_file() and own.read_bytes() != built_in.read_bytes():
                raise InputError(
                    f"{own} would not be read: config is the built-in file's name. Rename it level.yaml, "
                    "begin it with `defaults: [config, _self_]`, and add --config-name level."
                )

    @property
    def folders(self) -> list[Path]:
        import pipeline.conf

        return [Path(pipeline.conf.__file__).parent, *([Path(self.folder).absolute()] if self.folder else [])]

    def beside(self, ending: str) -> Path:
        """A file named for the config. With a built-in config, it is in the working folder."""
        return Path(self.folder or "") / f"{self.name.removesuffix('.yaml')}{ending}"

    @property
    def own_file(self) -> Path | None:
        """The user's primary file, if there is one."""
        path = self.folders[-1] / f"{self.name.removesuffix('.yaml')}.yaml"
        return path if self.folder and path.is_file() else None

    @property
    def _own_text(self) -> bytes:
        return path.read_bytes() if (path := self.own_file) else b""

    @property
    def has_defaults(self) -> bool:
        """A file saved from `--cfg job` has no defaults list, so a group can only be added to it."""
        return not self._own_text or b"defaults" in self._own_text

    def options(self, group: str) -> list[str]:
        """The group's options, or none if there is no such group."""
        name = group.partition("@")[0]
        found = {path.stem for folder in self.folders for path in (folder / name).glob("*.yaml")}
        if b"searchpath" in self._own_text and _GROUP_NAME.fullmatch(name):
            with self._explained():
                found |= set(self._loader().get_group_options(name, config_name=self.name, overrides=[]))
        return sorted(found)

    def selector(self, group: str, option: str) -> dict[str, Any]:
        """The key and value that tell a built-in option from the others of its group: its first."""
        path = self.folders[0] / group / f"{option}.yaml"
        first = path.is_file() and re.search(r"^(\w+): *(\S+)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {first[1]: first[2]} if first else {}

    def compose(self, choices: Sequence[str]) -> dict[str, Any]:
        """The config with these groups chosen, unresolved, with Hydra's own settings under `hydra`."""
        built_in = [(path.parts[-2:], file_sha256(path)) for path in sorted(self.folders[0].rglob("*.yaml"))]
        key = ("config", file_sha256(Path(__file__)), installed().versions.get("hydra"), built_in, self.name, choices)
        if not self.folder:
            return memo(key, lambda: self._compose(choices))
        # Composing takes longer than a no-op build, but further files of the user's could come from anywhere.
        own = (*key, str(self.folders[1]), self._own_text.hex())
        if memo((*own, "alone"), lambda: self._stands_alone(choices)):
            return memo(own, lambda: self._compose(choices))
        return self._compose(choices)

    def _stands_alone(self, choices: Sequence[str]) -> bool:
        """Whether the user's primary file takes in nothing but built-in files, which are searched first."""
        from hydra.types import RunMode

        if not self._own_text or re.search(rb"searchpath|optional", self._own_text):
            return False
        with self._explained():
            used = self._loader().compute_defaults_list(self.name, list(choices), RunMode.RUN).defaults
        others = [each.config_path for each in used if not each.primary and not each.config_path.startswith("hydra/")]
        return all((self.folders[0] / f"{path}.yaml").is_file() for path in others)

    def _compose(self, choices: Sequence[str]) -> dict[str, Any]:
        from hydra.types import RunMode
        from omegaconf import OmegaConf

        with self._explained():
            composed = self._loader().load_configuration(self.name, list(choices), RunMode.RUN)
        config: Any = OmegaConf.to_container(composed, enum_to_str=True)
        return config

    def _loader(self) -> Any:
        from hydra._internal.config_loader_impl import ConfigLoaderImpl
        from hydra._internal.utils import create_config_search_path
        from hydra.core.config_search_path import SearchPathQuery

        search_path = create_config_search_path("pkg://pipeline.conf")
        if self.folder:
            search_path.prepend("command-line", f"file://{self.folders[1]}", SearchPathQuery(provider="schema"))
        return ConfigLoaderImpl(search_path)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from hydra.errors import HydraException, MissingConfigException
        from omegaconf.errors import OmegaConfBaseException
        from yaml import YAMLError

        try:
            yield
        except MissingConfigException as error:
            group, _, option = (error.missing_cfg_file or "").rpartition("/")
            if group.startswith("hydra/"):
                raise InputError(f"{group}: Hydra's own plug-ins are not used. Set scheduler and workers.") from None
            if group and (options := sorted(error.options or ())):
                hint = did_you_mean(option.lower(), options) or did_you_mean(option.upper(), options)
                raise InputError(f"{group}: expected one of {', '.join(options)}, got {option!r}.{hint}") from None
            hint = "" if self.folder else " Name its folder with --config-dir."
            raise InputError(str(error).partition("\n\nConfig search path")[0] + hint) from None
        except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError) as error:
            raise InputError(f"The config {self.name} cannot be read: {error}") from None
