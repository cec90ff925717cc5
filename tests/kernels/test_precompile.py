import json
import sys
import time
from collections import namedtuple

import numba
import numpy as np
import pytest

from microsql.kernels import precompile
from microsql.kernels.statistics.moments import compute_class_moments

TOYS = """
from microsql.kernels.jit import kernel

@kernel
def double(x):
    return 2 * x
"""
Pair = namedtuple("Pair", "first second")
TYPES = (numba.int64, numba.float64, numba.int32)


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_another_process_compiles_what_is_listed_and_skips_what_is_stale(tmp_path, monkeypatch):
    (tmp_path / "toy_kernels.py").write_text(TOYS)
    stale = ["named('toy_kernels:gone'), int64", "named('toy_kernels:double'), int64, int64"]
    kernels = stale + [f"named('toy_kernels:double'), {kind}" for kind in TYPES]
    (tmp_path / "list").write_text(json.dumps({"toy": {"methods": ["a"], "kernels": kernels}}))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(precompile, "SIGNATURES_PATH", tmp_path / "list")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def wait_for_subprocess(entry):
        deadline = time.monotonic() + 120
        while precompile._is_missing(kernels[-1]) and time.monotonic() < deadline:
            time.sleep(0.05)

    monkeypatch.setattr(precompile, "_compile", wait_for_subprocess)
    precompile.precompile_kernels("toy", ["another method"], cores=2)
    assert not (tmp_path / "kernels").exists()
    precompile.precompile_kernels("toy", ["a"], cores=2)
    double = sys.modules.pop("toy_kernels").double
    assert (double(1), double(1.5)) == (2, 3.0)
    assert not double.stats.cache_misses


def test_signature_round_trips():
    arguments = (np.zeros((2, 2), dtype=bool), 1, Pair(1.0, np.zeros(2)), Pair(1.0, 2.0))
    signature = tuple(map(numba.typeof, arguments))
    assert precompile._resolve_signature(
        precompile.serialize_signature(compute_class_moments, signature)
    ) == (compute_class_moments, signature)
