"""The on-disk cache of machine code. Any cache error falls back to compilation."""

import hashlib
import json
import logging
import os
import pickle
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
from numba.core import caching, event, serialize
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from microsql.kernels.clock import working_clock

PACKAGE = Path(__file__).parent
KERNEL_IMPORT = re.compile(
    r"^from microsql\.kernels((?:\.\w+)*) import (\([^)]*\)|.+)", re.MULTILINE
)
CHECKSUM_BYTES = hashlib.sha256().digest_size
LOG_INTERVAL_SECONDS = 5

log = logging.getLogger(__name__)


@cache
def compute_source_key(path: Path) -> str:
    """A digest of a module and the kernels that it imports: numba's own key misses the latter."""
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for module, names in KERNEL_IMPORT.findall(source):
        module_path = PACKAGE.joinpath(*module.split("."))
        stems = (
            [module_path / name for name in re.findall(r"\w+", names)]
            if module_path.is_dir()
            else [module_path]
        )
        for imported in (stem.with_suffix(".py") for stem in stems):
            if imported.is_file() and imported != PACKAGE / "jit.py":
                digest.update(compute_source_key(imported).encode())
    return digest.hexdigest()[:16]


class _Progress(event.Listener):
    """Logs the start of compilation, and its progress every LOG_INTERVAL_SECONDS."""

    def __init__(self) -> None:
        self._started_count = self._expected_count = 0
        self._last_log_time = 0.0

    def set_expected_count(self, n_kernels: int) -> None:
        self._expected_count = self._started_count + n_kernels

    def begin_kernel(self) -> None:
        if not self._started_count:
            log.info("Compiling kernels for this machine. It happens once, and can take a minute.")
            self._last_log_time = time.monotonic()
        elif time.monotonic() - self._last_log_time > LOG_INTERVAL_SECONDS:
            total = f" of {self._expected_count}" * (self._started_count < self._expected_count)
            log.info("Still compiling, at kernel %d%s.", self._started_count + 1, total)
            self._last_log_time = time.monotonic()
        self._started_count += 1

    def on_start(self, compile_event: event.Event) -> None:
        working_clock.pause()

    def on_end(self, compile_event: event.Event) -> None:
        working_clock.resume()


progress = _Progress()
event.register("numba:compile", progress)


def _get_cache_directory() -> Path:
    return Path(numba.config.CACHE_DIR or user_cache_path("microsql")) / "kernels"


def is_writable() -> bool:
    with suppress(OSError, RuntimeError):
        _get_cache_directory().mkdir(parents=True, exist_ok=True)
        return os.access(_get_cache_directory(), os.W_OK)
    return False


@cache
def _log_unwritable_cache() -> None:
    log.info(
        "The compiled kernels cannot be saved, so each command will compile them again. "
        "Set NUMBA_CACHE_DIR to a writable directory with free space."
    )


class _Files:
    """One file for each signature, prefixed with a checksum, as corrupt machine code would crash.

    numba's own store keeps an index, in which two processes can give one file to two signatures.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function = function
        self._options = json.dumps(options, default=sorted)

    def path(self, key: Any) -> Path:
        source = Path(self._function.__code__.co_filename)
        versions = (numba.__version__, sys.implementation.cache_tag)
        identity = (self._function.__module__, key, self._options, versions)
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        module = f"{source.stem}-{compute_source_key(source)}"
        return _get_cache_directory() / module / f"{self._function.__name__}-{digest}"

    def load(self, key: Any) -> Any:
        with suppress(Exception):
            content = self.path(key).read_bytes()
            checksum, pickled = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if hashlib.sha256(pickled).digest() == checksum:
                stored_key, code = pickle.loads(pickled)
                if stored_key == key:
                    return code
        progress.begin_kernel()
        return None

    def save(self, key: Any, code: Any) -> None:
        pickled = serialize.dumps((key, code))
        try:
            path = self.path(key)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{uuid4().hex[:8]}")
            try:
                partial.write_bytes(hashlib.sha256(pickled).digest() + pickled)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except (OSError, RuntimeError):  # The latter when the user has no home directory.
            _log_unwritable_cache()


class _Locator(caching.InTreeCacheLocator):
    def ensure_cache_path(self) -> None:
        """numba would refuse to define a kernel whose directory is not writable."""


class _Serialiser(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class KernelCache(caching.FunctionCache):
    _impl_class = _Serialiser

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(function, options)
        # Read now, in case the package is upgraded under a running process.
        compute_source_key(Path(function.__code__.co_filename))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Without numba's import of all its implementations, which only compiling needs."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def has(self, signature: tuple, codegen: Any) -> bool:
        return self._cache_file.path(self._index_key(signature, codegen)).exists()
