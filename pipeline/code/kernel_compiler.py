"""numba's compiler, less the work that a kernel which allocates nothing has no use for. Most of a first run is here."""

import copy
from types import CodeType
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes


class LeanCompiler(Compiler):
    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.typingctx = _remembering(state.typingctx)
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        has_closures = any(isinstance(each, CodeType) for each in state.func_id.code.co_consts)
        # The first fuses array expressions, and the second also turns comprehensions into arrays.
        needless = (NopythonRewrites,) if has_closures else (NopythonRewrites, InlineClosureLikes)
        (passes,) = super().define_pipelines()
        passes.passes[:] = [each for each in passes.passes if each[0] not in needless]
        passes.finalize()
        return [passes]


class _Library(JITCodeLibrary):
    """numba optimises three times over, the first two only to find reference counts that cancel."""

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


def _remembering(context: Any) -> Any:
    """Inference asks for the type of `a + b` at every sum, in every round, and each time a dozen rules are tried."""
    known: dict[Any, Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        key = function, tuple(arguments), tuple(dict(keywords).items())
        if known.get(key) is None:
            known[key] = context.resolve_function_type(function, arguments, keywords)
        return known[key]

    remembering = copy.copy(context)
    remembering.resolve_function_type = resolve
    return remembering
