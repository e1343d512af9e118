"""What is installed: versions of libraries and advertised plug-ins, found without importing any."""

import functools
import os
import sys
from dataclasses import dataclass

from pipeline.home import memo

PLUGIN_GROUP = "worldbake.plugins"

# These shape every stage's numbers or stored bytes, whether it imports them or not.
NUMERIC_LIBRARIES = ("llvmlite", "numba", "numcodecs", "numpy", "scipy", "xarray", "zarr")


@dataclass(frozen=True)
class Installed:
    versions: dict[str, str]  # by import name
    plugins: list[str]

    @functools.cached_property
    def platform(self) -> dict[str, str]:
        import platform

        return {
            "system": sys.platform,
            "machine": platform.machine(),
            "python": "{}.{}".format(*sys.version_info),
        }

    @functools.cached_property
    def numeric_versions(self) -> dict[str, str]:
        return {name: self.versions.get(name, "unknown") for name in NUMERIC_LIBRARIES}


def installed() -> Installed:
    listing = []
    for folder in sys.path:
        if os.path.isdir(folder):  # noqa: PTH112 (Path("") would list the working folder)
            with os.scandir(folder) as entries:
                listing += sorted((e.path, e.stat().st_mtime_ns) for e in entries if e.name.endswith("-info"))
    return _installed(tuple(listing))


@functools.lru_cache(maxsize=4)
def _installed(listing: tuple[tuple[str, int], ...]) -> Installed:
    return Installed(**memo(("installed", listing), _read_metadata))


def _read_metadata() -> dict:
    from importlib import metadata

    providers = metadata.packages_distributions()
    return {
        "versions": {
            name: "+".join(metadata.version(each) for each in sorted(set(filter(None, distributions))))
            for name, distributions in providers.items()
        },
        "plugins": sorted({point.module for point in metadata.entry_points(group=PLUGIN_GROUP)}),
    }
