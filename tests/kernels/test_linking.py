import gc

import numba
import numpy as np
import pytest

from microsql.kernels.jit import helper, kernel


def test_other_code_compiles_as_usual_after_a_kernel_and_after_a_failure(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    @helper
    def allocate_zeros(n):
        return np.zeros(n, np.int8)

    assert kernel(lambda n: len(allocate_zeros(n)))(3) == 3
    with pytest.raises(numba.TypingError):
        kernel(lambda n: allocate_zeros(n).nothing)(3)

    assert gc.isenabled()
    # A C function has no Python wrapper, yet needs machine code. This one links what ours did.
    theirs = numba.cfunc("int64(int64)")(lambda n: len(np.zeros(n, np.int8)))
    assert theirs.ctypes(4) == 4
