"""Computing tasks on this machine's cores. Kernels release the GIL, so threads suffice."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache

from threadpoolctl import ThreadpoolController

from microsql.analyses.task import Rows, Task
from microsql.cores import count_available_cores
from microsql.data.dataset import Dataset
from microsql.studies.base import Study


def limit_blas_threads() -> AbstractContextManager[object]:
    """BLAS threads would oversubscribe the cores, and make sums depend on the core count."""
    return _get_threadpool_controller().limit(limits=1)


def create_worker_pool(count: int | None = None) -> ThreadPoolExecutor:
    """For use inside `limit_blas_threads`. OpenMP and MKL keep that limit for each thread."""
    return ThreadPoolExecutor(count or count_available_cores(), initializer=limit_blas_threads)


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    # Only libraries that are loaded can be limited, and kernels call SciPy's when they need it.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


@dataclass(frozen=True)
class ThreadWorkers:
    pool: ThreadPoolExecutor
    count: int
    study: Study
    datasets: Mapping[str, Dataset]

    def count_cores(self) -> int:
        return self.count

    def submit(self, task: Task) -> Future[Rows]:
        return self.pool.submit(self.study.compute, task, self.datasets[task.dataset])


@contextmanager
def start_threads(
    study: Study, datasets: Mapping[str, Dataset], count: int | None
) -> Iterator[ThreadWorkers]:
    """A pool of `count` threads, by default one per core, that computes the study's tasks."""
    count = count or count_available_cores()
    pool = create_worker_pool(count)
    try:
        yield ThreadWorkers(pool, count, study, datasets)
    finally:
        # A kernel cannot be interrupted, and Ctrl-C must not wait for one.
        pool.shutdown(wait=False, cancel_futures=True)
