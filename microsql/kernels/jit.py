"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from microsql.kernels.cache import KernelCache
from microsql.kernels.linking import KernelCompileListener

# Sums may be reordered, so that they vectorise. Full fastmath would also break `isnan`.
OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz"}}

event.register("numba:compile", KernelCompileListener())


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher: Any = numba.njit(no_cfunc_wrapper=True, **OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(function, OPTIONS)
    return dispatcher


def _make_helper_decorator(**changes: Any) -> Callable[[Callable[..., Any]], Any]:
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS | changes)


helper = _make_helper_decorator()
"""For a function that only kernels call, which saves building its Python wrapper."""
inline = _make_helper_decorator(forceinline=True)
"""A helper for inner loops, which LLVM must merge into its caller."""

# Reordering lets a loop over numbers be vectorised. In a loop over vectors it only splits
# multiply-adds, lengthens chains that were written to be short, and moves divisions into loops.
helper_as_written = _make_helper_decorator(fastmath={"contract", "nsz"})
inline_as_written = _make_helper_decorator(fastmath={"contract", "nsz"}, forceinline=True)
