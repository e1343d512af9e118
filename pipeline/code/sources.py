"""Which code a module depends on, and its digest without comments or docstrings. Nothing is imported to find out."""

import functools
import importlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, all_suffixes
from pathlib import Path

from pipeline.code.engine_digest import engine_digest
from pipeline.code.installed import installed
from pipeline.code.syntax import summary_of
from pipeline.home import recall, remember
from pipeline.records import file_sha256, read_if_present, sha256

BUILT_IN = "pipeline.stages"
_SUFFIXES = tuple(all_suffixes())
ENGINE = "worldbake's engine"


@dataclass(frozen=True)
class Source:
    """A module of the project or of a plug-in. `exact` digests its bytes, and `code` only what it does."""

    name: str
    path: Path | None  # None for a namespace package
    folders: tuple[str, ...]  # where its submodules are, if it is a package
    exact: str
    code: str
    imports: tuple[str, ...]  # with the packages that hold them
    declares: bool

    @functools.cached_property
    def packages(self) -> list[str]:
        return [name for name in self.imports if "." not in name]

    @functools.cached_property
    def script(self) -> str | None:
        """Its path, if it is Python. As text, since every task compares a hundred of these."""
        return str(self.path) if self.path and self.path.suffix == ".py" else None

    @functools.cached_property
    def label(self) -> str:
        stem = self.name.removeprefix("pipeline.").replace(".", "/")
        return f"{stem}/__init__.py" if self.folders else f"{stem}.py"


class Sources:
    """The code as it stands for one build: each file is read once."""

    def __init__(self, plugins: Iterable[str] = ()) -> None:
        importlib.invalidate_caches()
        self.installed = installed()
        self._plugin_packages = {name.partition(".")[0] for name in plugins}
        self._found: dict[str, Source | None] = {}
        self._closures: dict[str, list[Source]] = {}
        self._imported: dict[str, list[Source]] = {}
        self._codes: dict[str, dict[str, str]] = {}
        self._libraries: set[str] = set()  # loaded, and seen not to be project code

    def find(self, name: str) -> Source | None:
        """The named module, or None if there is none or it belongs to the engine, Python or an installed library."""
        if name not in self._found:
            spec = self._locate(name)
            self._found[name] = _read(name, spec) if spec else None
        return self._found[name]

    def closure(self, name: str) -> list[Source]:
        """The module and all that importing or calling it can load, at any depth, sorted by name."""
        if name not in self._closures:
            reached = {source.name: source for source in filter(None, map(self.find, _with_packages([name])))}
            waiting = list(reached.values())
            while waiting:
                new = [each for each in self._imports_of(waiting.pop()) if each.name not in reached]
                reached |= {each.name: each for each in new}
                waiting += new
            self._closures[name] = [reached[each] for each in sorted(reached)]
        return self._closures[name]

    def _imports_of(self, source: Source) -> list[Source]:
        if source.name not in self._imported:
            self._imported[source.name] = list(filter(None, map(self.find, source.imports)))
        return self._imported[source.name]

    def code_of(self, name: str) -> dict[str, str]:
        """All the code on which the module's results depend: a digest or a version, by a label that a user knows."""
        if name not in self._codes:
            self._codes[name] = self._read_code(name)
        return dict(self._codes[name])

    def _read_code(self, name: str) -> dict[str, str]:
        closure = self.closure(name)
        packages = self._packages(name) - {"pipeline"}
        versions = self.installed.versions
        return {
            **{source.label: source.code for source in closure},
            **{package: versions[package] for package in sorted(packages & versions.keys()) if not self.find(package)},
            **self.installed.numeric_versions,
            **self.installed.platform,
            ENGINE: engine_digest(),
        }

    def unseen(self, name: str) -> list[str]:
        """Project code that the module imports and that is loaded, though it was not found on the import path."""
        packages = [
            each for each in self._packages(name) - self._libraries if each in sys.modules and not self.find(each)
        ]
        unseen = {
            each for each in packages if self._is_project_code(each, getattr(sys.modules[each], "__spec__", None))
        }
        self._libraries.update(set(packages) - unseen)
        return sorted(unseen)

    def _packages(self, name: str) -> set[str]:
        return {each for source in self.closure(name) for each in source.packages}

    def built_in(self) -> list[Source]:
        """Every module that ships in `stages/`. One note has them all, since every build asks and they are hundreds."""
        package = self.find(BUILT_IN)
        if not package:
            return []
        exact = dict(each for folder in package.folders for each in _modules_under(folder))
        note = ("built in", engine_digest(), sys.version, exact)
        if rows := recall(note):
            for name, path, folders, digest, code, imports, declares in rows:
                source = Source(name, path and Path(path), tuple(folders), digest, code, tuple(imports), declares)
                self._found.setdefault(name, source)
            return list(filter(None, (self._found[row[0]] for row in rows)))
        found = list(self._modules_in(package))
        if all(exact.get(str(each.path)) == each.exact for each in found if each.path):  # none was saved meanwhile
            remember(
                note,
                [[s.name, s.path and str(s.path), s.folders, s.exact, s.code, s.imports, s.declares] for s in found],
            )
        return found

    def _modules_in(self, package: Source) -> Iterator[Source]:
        names = {entry.removesuffix(".py") for folder in package.folders for entry in os.listdir(folder)}  # noqa: PTH208
        for name in sorted(names):
            if name.isidentifier() and not name.startswith("__") and (source := self.find(f"{package.name}.{name}")):
                yield source
                yield from self._modules_in(source)

    def _locate(self, name: str) -> ModuleSpec | None:
        parent, _, leaf = name.rpartition(".")
        if name == BUILT_IN:
            return PathFinder.find_spec(leaf, sys.modules["pipeline"].__path__)
        if parent:
            package = self.find(parent)
            return PathFinder.find_spec(leaf, list(package.folders)) if package and package.folders else None
        spec = find_spec(name, None)
        return spec if self._is_project_code(name, spec) else None

    def _is_project_code(self, name: str, spec: ModuleSpec | None) -> bool:
        if name in ("pipeline", "__main__") or spec is None or spec.origin in ("built-in", "frozen"):
            return False
        place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
        if name in sys.stdlib_module_names and place.resolve().is_relative_to(Path(sys.base_prefix).resolve()):
            return False
        if name in self._plugin_packages or name not in self.installed.versions:
            return True
        # `pip install --target` puts libraries in a folder of any name. An editable install has no record beside it.
        return not {"site-packages", "dist-packages"} & set(place.parts) and not any(place.parent.glob("*.dist-info"))


def find_spec(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    """Where an import would find the module now, whatever was imported earlier."""
    finders = (finder for finder in sys.meta_path if not getattr(finder, "wraps_other_finders", False))
    return next((spec for finder in finders if (spec := finder.find_spec(name, path))), None)


def assets_of(source: Source | None, patterns: Sequence[str]) -> dict[str, str]:
    """The digest, by label, of each file beside the module that one of the patterns matches."""
    if not source or not source.path:
        return {}
    folder = source.path.parent
    paths = sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})
    return {(Path(source.label).parent / path.relative_to(folder)).as_posix(): file_sha256(path) for path in paths}


def _modules_under(folder: str) -> Iterator[tuple[str, str]]:
    """The path and digest of each file that could be imported."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if entry.name.endswith(_SUFFIXES):
            yield entry.path, sha256(read_if_present(entry.path) or b"")
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _modules_under(entry.path)


def _read(name: str, spec: ModuleSpec) -> Source:
    folders = tuple(spec.submodule_search_locations or ())
    if spec.origin is None:
        return Source(name, None, folders, "", "", (), False)
    path = Path(spec.origin).absolute()
    return _source(name, path, folders, path.read_bytes())


@functools.lru_cache(maxsize=1024)
def _source(name: str, path: Path, folders: tuple[str, ...], data: bytes) -> Source:
    exact = sha256(data)
    if path.suffix != ".py":
        return Source(name, path, folders, exact, exact, (), False)
    parsed = summary_of(path, data)
    imports = [_absolute(imported, name if folders else name.rpartition(".")[0]) for imported in parsed["imports"]]
    return Source(name, path, folders, exact, parsed["code"], tuple(_with_packages(imports)), parsed["declares"])


def _with_packages(names: Iterable[str]) -> set[str]:
    """Importing a.b.c runs a and a.b too."""
    found: set[str] = set()
    for name in names:
        while name and name not in found:
            found.add(name)
            name = name.rpartition(".")[0]
    return found


def _absolute(imported: str, package: str) -> str:
    rest = imported.lstrip(".")
    level = len(imported) - len(rest)
    return ".".join(filter(None, (package.rsplit(".", level - 1)[0], rest))) if level else imported
