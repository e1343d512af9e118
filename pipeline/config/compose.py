"""Hydra's composition of config files and groups, done once for each choice of groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.code.installed import installed
from pipeline.code.sources import engine_digest
from pipeline.errors import InputError, did_you_mean
from pipeline.home import memo
from pipeline.records import file_sha256


@dataclass(frozen=True)
class ConfigFiles:
    """Where the config comes from: Hydra's `--config-dir` and `--config-name`."""

    folder: str | None = None
    name: str = "config"

    def __post_init__(self) -> None:
        if self.folder is not None and not Path(self.folder).is_dir():
            raise InputError(f"--config-dir: {self.folder} is not a folder.")
        if self.folder and Path(self.name).stem == "config":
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

    def options(self, group: str) -> list[str]:
        """The group's options, or none if there is no such group."""
        name = group.partition("@")[0]
        return sorted({path.stem for folder in self.folders for path in (folder / name).glob("*.yaml")})

    def compose(self, choices: Sequence[str]) -> dict[str, Any]:
        """The config with these groups chosen, unresolved, with Hydra's own settings under `hydra`."""
        if self.folder:  # a user's files can pull in others from anywhere
            return self._compose(choices)
        files = [(path.parts[-2:], file_sha256(path)) for path in sorted(self.folders[0].rglob("*.yaml"))]
        key = ("config", engine_digest(), installed().versions.get("hydra"), files, self.name, choices)
        return memo(key, lambda: self._compose(choices))

    def _compose(self, choices: Sequence[str]) -> dict[str, Any]:
        # The public compose() keeps global state, which a script that is itself a Hydra app already holds.
        from hydra._internal.config_loader_impl import ConfigLoaderImpl
        from hydra._internal.utils import create_config_search_path
        from hydra.errors import HydraException, MissingConfigException
        from hydra.types import RunMode
        from omegaconf import OmegaConf
        from omegaconf.errors import OmegaConfBaseException
        from yaml import YAMLError

        search_path = create_config_search_path("pkg://pipeline.conf")
        if self.folder:
            from hydra.core.config_search_path import SearchPathQuery

            search_path.prepend("command-line", f"file://{self.folders[1]}", SearchPathQuery(provider="schema"))
        try:
            composed = ConfigLoaderImpl(search_path).load_configuration(self.name, list(choices), RunMode.RUN)
        except MissingConfigException as error:
            group, _, option = (error.missing_cfg_file or "").rpartition("/")
            if group and (options := self.options(group)):
                hint = did_you_mean(option.lower(), options) or did_you_mean(option.upper(), options)
                raise InputError(f"{group}: expected one of {', '.join(options)}, got {option!r}.{hint}") from None
            hint = "" if self.folder else " Name its folder with --config-dir."
            raise InputError(str(error).partition("\n\nConfig search path")[0] + hint) from None
        except (HydraException, OmegaConfBaseException, YAMLError, ValueError, OSError) as error:
            raise InputError(f"The config {self.name} cannot be read: {error}") from None
        config: Any = OmegaConf.to_container(composed)
        return config
