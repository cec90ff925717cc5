"""Optimising each kernel once, with all that it calls, which compiles a quarter sooner.

By default, numba optimises every helper and makes machine code of it, and then does both again in
each caller. Other code in the process that uses numba is compiled as usual.
"""

import gc
from typing import Any

from numba.core import codegen, event

from microsql.kernels.cache import KernelCache

PYTHON_WRAPPER = "_ZN7cpython"


class _Library(codegen.JITCodeLibrary):
    @property
    def _is_only_linked(self) -> bool:
        names = [function.name for function in self._final_module.functions]
        return self.name != "nrt" and not any(name.startswith(PYTHON_WRAPPER) for name in names)

    def _optimize_final_module(self) -> None:
        if not self._is_only_linked:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._is_only_linked:
            # Callers link a copy, which is taken here. LLVM emits no code for what is left.
            self._finalized = True
            self._get_module_for_linking()
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
        super()._finalize_final_module()


class KernelCompileListener(event.Listener):
    """numba compiles one function at a time, so nothing else sees these changes."""

    _kernel: Any = None
    _was_collecting = True

    def on_start(self, compile_event: event.Event) -> None:
        dispatcher = compile_event.data["dispatcher"]
        if self._kernel is None and isinstance(dispatcher._cache, KernelCache):
            self._kernel, self._was_collecting = dispatcher, gc.isenabled()
            dispatcher.targetctx.codegen()._library_class = _Library
            gc.disable()

    def on_end(self, compile_event: event.Event) -> None:
        if compile_event.data["dispatcher"] is self._kernel:
            del self._kernel.targetctx.codegen()._library_class
            self._kernel = None
            if self._was_collecting:
                gc.enable()
