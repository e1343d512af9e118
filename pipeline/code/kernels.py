"""Compiled hot loops."""

from collections.abc import Callable
from typing import Any, overload

OWN_LOCATOR = "pipeline.code.kernel_cache.Locator"
NUMBA_LOCATORS = "UserProvidedCacheLocator,InTreeCacheLocator,UserWideCacheLocator,IPythonCacheLocator,ZipCacheLocator"


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, allocates: bool = True, **options: Any) -> Any:
    """`numba.njit` that releases the GIL and keeps its machine code between runs.

    A kernel that neither `allocates` nor returns an array need not count references to those that it passes on.
    """
    import numba

    use_own_cache()
    options |= {} if allocates else {"_nrt": False}
    compile_lazily = numba.njit(**{"cache": True, "nogil": True, "no_cfunc_wrapper": True, **options})
    return compile_lazily(function) if function else compile_lazily


def use_own_cache() -> None:
    """From now on, keep the kernels of every stage and plug-in, plain `numba.njit(cache=True)` too, in `home()`."""
    import numba

    config: Any = numba.config
    if OWN_LOCATOR not in config.CACHE_LOCATOR_CLASSES:
        config.CACHE_LOCATOR_CLASSES = f"{OWN_LOCATOR},{config.CACHE_LOCATOR_CLASSES or NUMBA_LOCATORS}"
