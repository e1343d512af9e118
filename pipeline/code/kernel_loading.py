"""Loads a kernel's machine code without first loading numba's compiler, which takes longer than most edits' kernels."""

import importlib
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.sigutils import normalize_signature


class LoadingOnly(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Of all that numba would load here, these two define symbols that machine code can refer to.
        rtsys.initialize(target_context)
        importlib.import_module("numba.cpython.hashing")
        with self._guard_against_spurious_io_errors():
            loaded = self._load_overload(sig, target_context)
            # Two processes that save a kernel for different types at once may both take the same file name.
            if loaded and tuple(loaded.signature.args) == tuple(normalize_signature(sig)[0]):
                return loaded
        return None
