"""Imports stage code so that what runs is what was hashed, however long the process has lived."""

import binascii
import importlib
import inspect
import marshal
import sys
import threading
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from pipeline.code.kernels import use_own_cache
from pipeline.declare import MARK, StageOptions
from pipeline.errors import BuildError, InputError
from pipeline.home import memo
from pipeline.records import sha256

if TYPE_CHECKING:
    from pipeline.code.sources import Source, Sources

ASSETS = "__assets_when_loaded__"

importing_for: ContextVar[Sources | None] = ContextVar("importing_for", default=None)
_watched: set[str] = set()
_lock = threading.RLock()
# These import submodules of scipy.linalg by name, numba at its first call. Python locks a submodule before its package,
# so two threads that do so at once deadlock, unless the package is already loaded.
_USE_LINALG = {"numba", "scipy", "trimesh"}


class _CompilingOnce(SourceFileLoader):
    """Keeps bytecode in `home()`. Python can keep none in a read-only install, and many containers tell it not to."""

    def source_to_code(self, data: Any, path: Any, *others: Any, **options: Any) -> CodeType:  # type: ignore[override]
        def compiled() -> str:
            code = SourceFileLoader.source_to_code(self, data, path, *others, **options)  # type: ignore[arg-type]
            return binascii.b2a_base64(marshal.dumps(code)).decode()

        key = "bytecode", sys.version, sys.flags.optimize, str(path), sha256(data)
        return marshal.loads(binascii.a2b_base64(memo(key, compiled)))


class _RecordingLoader(_CompilingOnce):
    """Remembers the bytes that it ran, and trusts a .pyc file by them, not by the source's size and time."""

    def __init__(self, name: str, path: str) -> None:
        super().__init__(name, path)
        self._source = Path(path).read_bytes()
        self.exact = sha256(self._source)
        self.place = str(Path(path).absolute())

    def get_data(self, path: str) -> bytes:
        return self._source if path == self.path else super().get_data(path)

    def path_stats(self, path: str) -> Mapping[str, Any]:
        return {"mtime": int(self.exact[:8], 16), "size": len(self._source)}


class _Finder:
    wraps_other_finders = True

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _watched and not f"{name}.".startswith("pipeline.stages."):
            return _engine_spec(name, path) if name.startswith("pipeline.") else None
        from pipeline.code.sources import find_spec

        spec = find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _RecordingLoader(name, spec.origin)
        return spec


def _engine_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, path)
    if spec and spec.origin and type(spec.loader) is SourceFileLoader:
        spec.loader = _CompilingOnce(name, spec.origin)
    return spec


def watch_imports() -> None:
    sys.meta_path.insert(0, _Finder())


def loaded_digest(name: str) -> str | None:
    """The digest of the source from which the module was loaded, if it was loaded here."""
    return getattr(getattr(sys.modules.get(name), "__loader__", None), "exact", None)


def import_current(sources: Sources, name: str) -> ModuleType:
    """Import the module as `sources` saw it, first unloading whatever was loaded from other code."""
    with _lock:
        closure = sources.closure(name)
        _watched.update(source.name for source in closure)
        if stale := _stale(sources, name) | _may_hold_old_assets(sources, name):
            known = [each for each in list(sys.modules) if each in _watched or loaded_digest(each)]
            for each in known:
                if any(source.name in stale for source in sources.closure(each)):
                    _unload(each)
        libraries = {imported.partition(".")[0] for source in closure for imported in source.imports}
        if any(library.startswith("numba") for library in libraries):
            use_own_cache()
        if libraries & _USE_LINALG:
            importlib.import_module("scipy.linalg")
        with importing_for.set(sources):
            module = importlib.import_module(name)
        require_current(sources, name)
        for source in closure:
            if (loaded := sys.modules.get(source.name)) and ASSETS not in vars(loaded):
                vars(loaded)[ASSETS] = _assets(source, loaded)
        return module


def require_current(sources: Sources, name: str) -> None:
    if stale := _stale(sources, name):
        raise BuildError(f"{min(stale)} was edited during the build. Build again.")
    if unseen := sources.unseen(name):
        raise InputError(
            f"{name} imports {unseen[0]}, which was not on the import path when the build began, so edits to it would "
            "be missed. Import it by its path from the working folder, or put its folder on PYTHONPATH."
        )


def _stale(sources: Sources, name: str) -> set[str]:
    return {
        source.name
        for source in sources.closure(name)
        if source.script and source.name in sys.modules and not _is_loaded_from(source)
    }


def _is_loaded_from(source: Source) -> bool:
    loader = getattr(sys.modules.get(source.name), "__loader__", None)
    return isinstance(loader, _RecordingLoader) and (loader.exact, loader.place) == (source.exact, source.script)


def _assets(source: Source, module: ModuleType) -> dict[str, str]:
    from pipeline.code.sources import assets_of

    marks = [getattr(each, MARK, None) for each in list(vars(module).values()) if inspect.isfunction(each)]
    return assets_of(source, [pattern for mark in marks if isinstance(mark, StageOptions) for pattern in mark.assets])


def _may_hold_old_assets(sources: Sources, name: str) -> set[str]:
    """After an edit to an asset: the module, and those in its folder that it imports. Any may have read it once."""
    source, module = sources.find(name), sys.modules.get(name)
    if not (source and source.path and module and ASSETS in vars(module)) or vars(module)[ASSETS] == _assets(
        source, module
    ):
        return set()
    beside = [each for each in sources.closure(name) if each.path and each.path.parent == source.path.parent]
    return {name} | {each.name for each in beside if not each.folders}


def _unload(name: str) -> None:
    module = sys.modules.pop(name)
    parent, _, leaf = name.rpartition(".")
    if getattr(sys.modules.get(parent), leaf, None) is module:
        delattr(sys.modules[parent], leaf)
