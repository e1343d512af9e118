"""Which files could change a world, and whether any has been saved."""

import contextlib
import glob
import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pipeline import BuildError
from pipeline.code.sources import Sources
from pipeline.config.compose import ConfigFiles
from pipeline.config.jobs import Request, job_configs
from pipeline.config.overrides import split, values_of
from pipeline.config.parameters import lookup

Stamp = tuple[int, int, int] | None


def patterns_for(overrides: Sequence[str], files: ConfigFiles) -> set[str]:
    """Globs of the config, code and input files, absent ones too, as far as a broken config still tells them."""
    # Not at any depth, since a config folder may well hold the cache.
    patterns = {f"{_literal(folder)}/{depth}*.yaml" for folder in files.folders for depth in ("", "*/", "*/*/")}
    patterns.add(f"{_literal(Path(__file__).parents[2])}/**/*.py")
    with contextlib.suppress(BuildError):
        named = [values_of(each, {}, False, [])[0] for each in map(split, overrides) if each.key == "plugins"]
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
        keys = [key for key, schema in job.catalogue.schemas.items() if '"type": "path"' in json.dumps(schema)]
        for path in (Path(text).expanduser() for key in keys for text in _strings(lookup(job.config, key))):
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


class Saves:
    """Compares files' stamps, since editors save by renaming and network folders send no events."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen: dict[str, dict[str, Stamp]] = {}
        self._unsettled = False

    def watch(self, patterns: Iterable[str]) -> None:
        with self._lock:
            self._seen |= {pattern: _stamps(pattern) for pattern in patterns if pattern not in self._seen}

    def watch_files(self, paths: Iterable[Path]) -> None:
        with self._lock:
            known = {path for stamps in self._seen.values() for path in stamps}
        self.watch(_literal(path) for path in paths if str(path) not in known)

    def settled_on_a_change(self) -> bool:
        """True once after a save, when a look finds nothing more to have changed: a file is not read half written."""
        with self._lock:
            now = {pattern: _stamps(pattern) for pattern in self._seen}
            changed, self._seen = now != self._seen, now
            settled, self._unsettled = self._unsettled and not changed, changed
        return settled


def _stamps(pattern: str) -> dict[str, Stamp]:
    return {path: _stamp(Path(path)) for path in glob.glob(pattern, recursive=True)}  # noqa: PTH207


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
