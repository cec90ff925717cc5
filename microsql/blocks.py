"""Working through a large matrix a block at a time, so that it is never copied whole."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from microsql.arrays import Ints
from microsql.cores import count_available_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_CELLS = 500_000
# One thread hands out the blocks, and it cannot keep more than these busy.
MAX_THREAD_COUNT = 4


def split_into_blocks(length: int, width: int) -> list[slice]:
    """Ranges that divide `length` lines of `width` cells."""
    step = 1 + BLOCK_CELLS // max(1, width)
    return [slice(start, min(length, start + step)) for start in range(0, length, step)]


def as_slice(positions: Ints) -> slice | Ints:
    """A slice takes a view where an array of positions would copy."""
    is_unbroken = positions.size and np.all(np.diff(positions) == 1)
    return slice(positions[0], positions[-1] + 1) if is_unbroken else positions


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in order. Unlike `Executor.map`, it takes only a few items ahead."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        return [function(item) for item in first]
    n_threads = min(MAX_THREAD_COUNT, count_available_cores())
    futures: list[Future[Result]] = []
    with ThreadPoolExecutor(n_threads) as pool:
        for item in chain(first, items):
            futures.append(pool.submit(function, item))
            if len(futures) > n_threads:
                futures[-1 - n_threads].result()
    return [future.result() for future in futures]
