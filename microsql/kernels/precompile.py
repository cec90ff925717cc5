"""Compiling a study's kernels on several cores, as numba compiles on only one in each process.

`precompile.json` lists the kernels of each study's default methods, the slowest to compile first.
`python -m benchmarks.first_run --record` writes it. The list only saves time: whatever it lacks or
has wrong is compiled when it is called.
"""

import json
import os
import pkgutil
import subprocess
import sys
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core import types

from microsql.kernels import cache

SIGNATURES_PATH = Path(__file__).with_suffix(".json")
# The slowest kernel takes a quarter of the time, and each process a quarter of a gigabyte.
MAX_PROCESS_COUNT = 4
MIN_KERNEL_COUNT = 3


def precompile_kernels(study: str, methods: Collection[str], cores: int) -> None:
    """Compile the uncached kernels of `study` on up to `cores` cores, if `methods` need most."""
    recorded = json.loads(SIGNATURES_PATH.read_text(encoding="utf-8")).get(study, {})
    default_methods = set(recorded.get("methods", ()))
    # A run of a few chosen methods needs few of the kernels.
    if cores < 2 or len(default_methods.intersection(methods)) <= len(default_methods) / 2:
        return
    queue = deque(filter(_is_missing, recorded["kernels"]))
    if len(queue) < MIN_KERNEL_COUNT or not cache.is_writable():
        return
    cache.progress.set_expected_count(len(queue))
    subprocess_count = min(cores, MAX_PROCESS_COUNT) - 1
    with ThreadPoolExecutor(subprocess_count) as pool:
        try:
            for _ in range(subprocess_count):
                pool.submit(_compile_in_another_process, queue)
            for entry in _iter_queue(queue):
                _compile(entry)
        finally:
            queue.clear()


def serialize_signature(kernel: Any, signature: tuple) -> str:
    """The kernel's name and its types, as Python that `_resolve_signature` evaluates."""

    def format_type(numba_type: Any) -> str:
        if not isinstance(numba_type, types.BaseNamedTuple):
            return repr(numba_type)
        fields = ", ".join(map(format_type, numba_type))
        return (
            f"BaseTuple.from_types([{fields}], "
            f"named({get_qualified_name(numba_type.instance_class)!r}))"
        )

    def get_qualified_name(definition: Any) -> str:
        return f"{definition.__module__}:{definition.__name__}"

    return f"named({get_qualified_name(kernel)!r}), {', '.join(map(format_type, signature))}"


def _resolve_signature(entry: str) -> tuple[Any, tuple]:
    kernel, *signature = eval(entry, vars(types) | {"named": pkgutil.resolve_name})
    return kernel, tuple(signature)


def _is_missing(entry: str) -> bool:
    with suppress(Exception):
        kernel, signature = _resolve_signature(entry)
        return not kernel._cache.has(signature, kernel.targetctx.codegen())
    return False


def _compile(entry: str) -> None:
    with suppress(Exception):
        kernel, signature = _resolve_signature(entry)
        kernel.compile(signature)


def _iter_queue(queue: deque[str]) -> Iterator[str]:
    with suppress(IndexError):
        while True:
            yield queue.popleft()


def _compile_in_another_process(queue: deque[str]) -> None:
    """Not by `multiprocessing`, which would run the user's script again."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        assert process.stdout is not None
        while process.stdout.readline() and (entry := next(_iter_queue(queue), None)):
            cache.progress.begin_kernel()
            print(entry, file=process.stdin, flush=True)
        process.kill()


if __name__ == "__main__":
    print("ready", flush=True)
    for line in sys.stdin:
        _compile(line.strip())
        print("ready", flush=True)
