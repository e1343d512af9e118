"""Compiled hot loops.

numba's own cache watches only a kernel's file, and so serves old machine code after an edit to a kernel that it calls.
Here the code is kept under a digest of everything that the kernel's module imports.
"""

import functools
import logging
import sys
from collections.abc import Callable
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger("pipeline")


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, allocates: bool = True, **options: Any) -> Any:
    """`numba.njit` that releases the GIL and keeps its machine code between runs.

    A kernel that neither `allocates` nor returns an array need not count references to those that it passes on.
    """
    import numba

    options |= {} if allocates else {"_nrt": False}
    use_own_cache()

    def compile_lazily(function: Any) -> Any:
        compiled = numba.njit(**{"cache": True, "nogil": True, "no_cfunc_wrapper": True, **options})(function)
        if typed := getattr(compiled, "get_call_template", None):  # absent under NUMBA_DISABLE_JIT
            # numba would compile it afresh for each constant that another kernel passes to it.
            compiled.get_call_template = lambda args, kws: typed(tuple(map(numba.types.unliteral, args)), kws)
            # Not for plug-ins: some of numba's features, such as hashing text, link to what those imports set up.
            if function.__module__.startswith("pipeline.stages.") and hasattr(compiled._cache, "_load_overload"):
                compiled._cache.load_overload = functools.partial(_load_alone, compiled._cache)
        return compiled

    return compile_lazily(function) if function else compile_lazily


def _load_alone(cache: Any, signature: Any, context: Any) -> Any:
    """numba's `load_overload`, less the quarter of a second in which it imports all that only compiling needs."""
    from numba.core.runtime import rtsys

    rtsys.initialize(context)
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


@functools.cache
def use_own_cache() -> None:
    """From now on, keep the kernels of every stage and plug-in, plain `numba.njit(cache=True)` too, in `home()`."""
    from numba.core import caching

    from pipeline.code.loader import loaded_digest
    from pipeline.home import home

    class Locator(caching._CacheLocator):
        announced: set[str] = set()  # noqa: RUF012

        def __init__(self, function: Callable[..., Any], file: str) -> None:
            self._py_file = file
            self._module = function.__module__
            self._line = function.__code__.co_firstlineno
            self._stamp = _stamp(self._module)

        def get_cache_path(self) -> str:
            return str(home() / "kernels" / self._stamp)

        def get_source_stamp(self) -> str:
            return self._stamp

        def get_disambiguator(self) -> str:
            return str(self._line)

        def ensure_cache_path(self) -> None:
            """numba calls this only to save what it has just compiled."""
            if self._stamp not in self.announced:
                self.announced.add(self._stamp)
                log.info("compiling %s, once for this version of it", self._module.removeprefix("pipeline."))
            super().ensure_cache_path()

        @classmethod
        def from_function(cls, function: Callable[..., Any], file: str) -> Locator | None:
            return cls(function, file) if loaded_digest(function.__module__) else None

    caching.CacheImpl._locator_classes.insert(0, Locator)  # type: ignore[arg-type]


def _stamp(module_name: str) -> str:
    from pipeline.code.loader import loaded_digest
    from pipeline.code.sources import Sources
    from pipeline.records import digest_of

    namespace = vars(sys.modules[module_name])
    if "__kernel_stamp__" not in namespace:
        sources = Sources([module_name])
        code = sources.code_of(module_name)
        del code["worldbake's engine"]
        # A module edited since it was loaded still contributes its old code.
        outdated = [
            loaded
            for each in sources.closure(module_name)
            if (loaded := loaded_digest(each.name) or each.exact) != each.exact
        ]
        namespace["__kernel_stamp__"] = digest_of(module_name, code, outdated)[:32]
    return namespace["__kernel_stamp__"]
