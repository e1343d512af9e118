"""Compiled hot loops."""

from collections.abc import Callable
from typing import Any, overload

OWN_LOCATOR = "pipeline.code.kernel_cache.Locator"
NUMBA_LOCATORS = "UserProvidedCacheLocator,InTreeCacheLocator,UserWideCacheLocator,IPythonCacheLocator,ZipCacheLocator"


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, allocates: bool = True, inner: bool = False, **options: Any) -> Any:
    """`numba.njit` that releases the GIL and keeps its machine code between runs.

    A kernel that neither `allocates` nor returns an array need not count references to those that it passes on.
    An `inner` one is compiled only for other kernels, which takes less time. From Python it runs uncompiled.
    """
    import numba

    from pipeline.code.kernel_compiler import LeanCompiler
    from pipeline.code.kernel_loading import LoadingOnly

    use_own_cache()
    options |= {} if allocates else {"_nrt": False, "pipeline_class": LeanCompiler}
    is_kept = options.pop("cache", True)

    def compile_lazily(function: Any) -> Any:
        compiled = numba.njit(**{"nogil": True, "no_cfunc_wrapper": True, "no_cpython_wrapper": inner, **options})(
            function
        )
        if is_kept and compiled is not function:  # which it is under NUMBA_DISABLE_JIT
            compiled._cache = LoadingOnly(function)
        if not inner or compiled is function:
            return compiled
        function.compiled, function._numba_type_ = compiled, numba.typeof(compiled)
        return function

    return compile_lazily(function) if function else compile_lazily


def use_own_cache() -> None:
    """From now on, keep the kernels of every stage and plug-in, plain `numba.njit(cache=True)` too, in `home()`."""
    import numba

    config: Any = numba.config
    if OWN_LOCATOR not in config.CACHE_LOCATOR_CLASSES:
        config.CACHE_LOCATOR_CLASSES = f"{OWN_LOCATOR},{config.CACHE_LOCATOR_CLASSES or NUMBA_LOCATORS}"
