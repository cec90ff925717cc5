import itertools
import logging
from unittest.mock import Mock

import numba
import pytest

from microsql.kernels import cache, clock
from microsql.kernels.jit import kernel
from tests.support import limit_file_size

compiled_only = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def double(x):
    return 2 * x


@pytest.fixture
def directory(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "progress", cache._Progress())
    cache._log_unwritable_cache.cache_clear()
    caplog.set_level(logging.INFO, "microsql")
    return tmp_path / "cache"


def is_loaded_from_cache():
    """As a new process would find it."""
    fresh = kernel(double)
    assert fresh(21) == 42
    return bool(fresh.stats.cache_hits)


def test_key_follows_edits_to_an_imported_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    (tmp_path / "simd").mkdir()
    (tmp_path / "caller.py").write_text("from microsql.kernels.middle import (\n    f,\n)\n")
    (tmp_path / "middle.py").write_text(
        "from microsql.kernels.jit import kernel\n"
        "from microsql.kernels.simd import (\n    callee,\n)\n"
    )
    keys = []
    for callee, unrelated in ["aa", "ab", "bb"]:
        (tmp_path / "simd" / "callee.py").write_text(callee)
        (tmp_path / "jit.py").write_text(unrelated)
        cache.compute_source_key.cache_clear()
        keys.append(cache.compute_source_key(tmp_path / "caller.py"))
    assert keys[0] == keys[1] != keys[2]


@compiled_only
@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[:100], lambda old: old[:900] + b"?!" + old[902:]]
)
def test_damaged_entry_is_compiled_again_and_replaced(directory, damage):
    assert not is_loaded_from_cache()
    (entry,) = directory.glob("kernels/*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [is_loaded_from_cache(), is_loaded_from_cache()] == [False, True]


@compiled_only
def test_kernels_run_where_no_cache_can_be_made(directory, caplog):
    directory.write_text("A file is in the way.")
    assert not is_loaded_from_cache()
    assert "Set NUMBA_CACHE_DIR" in caplog.text


@compiled_only
def test_full_disk_leaves_no_part_of_an_entry(directory):
    with limit_file_size(1000):
        assert not is_loaded_from_cache()
    assert not list(directory.glob("kernels/*/*"))


@compiled_only
def test_compiling_shows_progress(directory, caplog, monkeypatch):
    monkeypatch.setattr(cache, "LOG_INTERVAL_SECONDS", 0)
    compiled = kernel(double)
    assert (compiled(1), compiled(1.5)) == (2, 3.0)
    assert "It happens once" in caplog.messages[0]
    assert caplog.messages[1] == "Still compiling, at kernel 2."


@compiled_only
def test_working_clock_excludes_compile_time(directory, monkeypatch):
    seconds = itertools.count()
    monkeypatch.setattr(clock, "time", Mock(monotonic=lambda: next(seconds)))
    monkeypatch.setattr(cache, "working_clock", working_clock := clock.PausingClock())
    is_loaded_from_cache()
    assert working_clock() == next(seconds) - 2
