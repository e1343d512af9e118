"""Which files could change a world, for a program that rebuilds it when one is saved."""

import contextlib
import glob
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline.code.sources import BUILT_IN, Sources
from pipeline.config.compose import ConfigFiles
from pipeline.config.jobs import Request, job_configs
from pipeline.config.named_files import named_files
from pipeline.config.overrides import parse_override, values_of
from pipeline.errors import BuildError
from pipeline.paths import expand_user


def source_patterns(overrides: Sequence[str], files: ConfigFiles) -> set[str]:
    """Globs of the config, code and input files, absent ones too, as far as a broken config still tells them."""
    # Not at any depth, since a config folder may well hold the cache.
    patterns = {f"{_literal(folder)}/{depth}*.yaml" for folder in files.folders for depth in ("", "*/", "*/*/")}
    built_in = Sources().find(BUILT_IN)
    patterns |= {f"{_literal(Path(folder))}/**/*.py" for folder in (built_in.folders if built_in else ())}
    with contextlib.suppress(BuildError):
        named = [values_of(each, {}, False, [])[0] for each in map(parse_override, overrides) if each.key == "plugins"]
        plugins = list(_strings(named[-1] if named else files.compose([]).get("plugins")))
        patterns |= {f"{_literal(Path(*name.split('.')))}{end}" for name in plugins for end in (".py", "/**/*.py")}
        try:
            job = next(job_configs(Request(overrides, files=files)))
        except BuildError:
            # What a plug-in that cannot be imported lacks may be a module that is not there yet.
            patterns |= {f"{_literal(Path())}/*.py"} if plugins else set()
            raise
        finally:
            sources = Sources(plugins)
            patterns |= {_literal(each.path) for name in plugins for each in sources.closure(name) if each.path}
        for path in (expand_user(text) for _, text, _ in named_files(job.config, job.catalogue)):
            sidecars = f"{_literal(path.parent / path.stem)}.*"
            patterns |= {f"{_literal(path)}/**/*"} if path.is_dir() else {_literal(path), sidecars}
    return patterns


def _literal(path: Path) -> str:
    return glob.escape(str(path.absolute()))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
