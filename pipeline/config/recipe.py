"""A world's config as overrides of the built-in one: the same words, however the config was put together."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from pipeline.config.compose import ConfigFiles
from pipeline.config.jobs import REFERENCE, JobConfig
from pipeline.config.parameters import ABSENT, lookup
from pipeline.config.patch import as_overrides, difference
from pipeline.config.rebuild import portable
from pipeline.config.settings import SCHEMAS as SETTINGS


class Recipes:
    """It reads the built-in files once for all the jobs of a sweep."""

    def __init__(self) -> None:
        files = ConfigFiles()
        self._compose = functools.cache(lambda *groups: files.compose(list(groups)))
        self._selectors = {
            group.name: {option: files.selector(group.name, option) for option in files.options(group.name)}
            for group in sorted(files.folders[0].iterdir())
            if any(group.glob("*.yaml"))
        }

    def of(self, job: JobConfig) -> list[str]:
        """Only keys that a stage reads. Where and how a world is built is no part of it."""
        config, groups = job.config, self._groups(job.config)
        stock = self._compose(*groups)
        schemas = {
            key: schema
            for stage in job.catalogue.active(config).values()
            for key, schema in stage.bindings + stage.each_bindings
        }
        patch = {"plugins": config["plugins"]} if config["plugins"] else {}
        for key in sorted(schemas.keys() - SETTINGS.keys()):
            usual, value = lookup(stock, key), lookup(config, key)
            usual = schemas[key].get("default") if usual is ABSENT else _followed(usual, config)
            if value is not ABSENT and value != usual:
                patch |= difference({key: usual}, {key: _escaped(portable(key, value, schemas))})
        return groups + as_overrides(stock, patch)

    def _groups(self, config: Mapping[str, Any]) -> list[str]:
        usual = self._compose()
        return [
            f"{group}={option}"
            for group, options in self._selectors.items()
            for option, selector in options.items()
            for key, value in selector.items()
            if value == lookup(config, f"{group}.{key}") != _followed(usual[group][key], config)
        ]


def _followed(value: Any, config: Mapping[str, Any]) -> Any:
    reference = isinstance(value, str) and REFERENCE.fullmatch(value)
    return lookup(config, reference[1]) if reference else value


def _escaped(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _escaped(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return plain_text(value) if isinstance(value, str) else value


def plain_text(text: str) -> str:
    """The value that a config resolves to this text, whatever `${` it holds."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
