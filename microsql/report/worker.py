"""A second process for rendering figures, as matplotlib holds the GIL.

It starts before the warehouse is read, so that its imports overlap the caller's. It takes the jobs
from the last, while the caller takes them from the first, and the caller never waits for it.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from threading import Thread
from typing import Any, Self, TypeVar

from microsql.cores import count_allocated_cores

Result = TypeVar("Result")


class Worker:
    def __init__(self, modules: Sequence[str]) -> None:
        """Start a process that imports `modules`, if there are any and there is a second core."""
        self._process = None
        self._thread: Thread | None = None
        if modules and count_allocated_cores() > 1:
            with suppress(OSError):
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, *modules],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
                if self._thread:
                    self._thread.join()

    def run_jobs(self, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        """The result of each of `jobs`, which must pickle. Call it once."""
        received: dict[int, Result] = {}
        if self._process:
            request = pickle.dumps(list(enumerate(jobs))[::-1])
            self._thread = Thread(target=self._exchange_jobs, args=(request, received), daemon=True)
            self._thread.start()
        return [received[index] if index in received else job() for index, job in enumerate(jobs)]

    def _exchange_jobs(self, request: bytes, received: dict[int, Any]) -> None:
        """Return when the process ends. A job that failed in it is then run by the caller."""
        process = self._process
        assert process
        assert process.stdin
        assert process.stdout
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            with process.stdin:
                process.stdin.write(request)
            while True:
                index, result = pickle.load(process.stdout)
                received[index] = result


def _serve_jobs() -> None:
    # The process is short-lived, and collections would take a tenth of its time.
    gc.disable()
    for module in sys.argv[1:]:
        import_module(module)
    for index, job in pickle.load(sys.stdin.buffer):
        pickle.dump((index, job()), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve_jobs()
