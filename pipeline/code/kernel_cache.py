"""Where numba keeps a kernel's machine code.

Its own cache watches only the kernel's file, and so serves old code after an edit to a kernel that it calls. Here the
code is kept under a digest of everything that the kernel's module imports.
"""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from pipeline.code.loader import importing_for, loaded_digest
from pipeline.code.sources import ENGINE, Sources
from pipeline.home import home
from pipeline.records import digest_of

_announced: set[str] = set()


class Locator:
    """The methods are those that numba asks of a class named in its setting `CACHE_LOCATOR_CLASSES`."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file  # for numba's warning that a function cannot be cached
        self._module = function.__module__
        self._line = function.__code__.co_firstlineno
        self._stamp = _stamp(self._module)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self | None:
        return cls(function, file) if loaded_digest(function.__module__) else None

    def get_cache_path(self) -> str:
        return str(home() / "kernels" / self._stamp)

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return str(self._line)

    def ensure_cache_path(self) -> None:
        """numba calls this only to save what it has just compiled."""
        if self._stamp not in _announced:
            _announced.add(self._stamp)
            name = self._module.removeprefix("pipeline.")
            logging.getLogger("pipeline").info("compiling %s, once for this version of it", name)
        Path(self.get_cache_path()).mkdir(parents=True, exist_ok=True)


def _stamp(module_name: str) -> str:
    namespace = vars(sys.modules[module_name])
    if "__kernel_stamp__" not in namespace:
        sources = importing_for.get()  # the build's own view has read the files already
        if not (sources and sources.find(module_name)):
            sources = Sources([module_name])
        code = sources.code_of(module_name)
        del code[ENGINE]
        # A module edited since it was loaded still contributes its old code.
        outdated = [
            loaded
            for each in sources.closure(module_name)
            if (loaded := loaded_digest(each.name) or each.exact) != each.exact
        ]
        namespace["__kernel_stamp__"] = digest_of(module_name, code, outdated)[:32]
    return namespace["__kernel_stamp__"]
