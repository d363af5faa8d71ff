"""The one way to walk many rows: cache-sized blocks, on all cores, in bounded memory."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, is_sparse, take

BLOCK_CELLS = 2**19

_thread = threading.local()
_lock = threading.Lock()
_holders = 0
_limit: Any = None


def cores() -> int:
    """Threads to use. joblib and Dask set OMP_NUM_THREADS in workers that share a machine."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(allowed)) if allowed.isdigit() else usable or 1


@lru_cache(maxsize=1)
def _blas(scipy_loaded: bool) -> Any:
    """Finding the libraries takes milliseconds, so look again only once SciPy's has arrived."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread. Nests, and may be entered from several threads.

    NumPy and SciPy each bring a thread pool, and alternating between the two makes threads
    several times slower than none.
    """
    global _holders, _limit
    with _lock:
        if not _holders:
            _limit = _blas("scipy.linalg" in sys.modules).limit(limits=1)
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.restore_original_limits()


def block_rows(X: Features) -> int:
    """How many rows of X make a block."""
    width = X.nnz // max(X.shape[0], 1) if is_sparse(X) else int(np.prod(X.shape[1:]))
    return int(np.clip(BLOCK_CELLS // max(width, 1), 256, 16_384))


def walk[T](work: Callable[[slice], T], count: int, rows: int) -> list[T]:
    """`work(slice)` for each block of `rows` out of `count`, in order. Nested walks run inline."""
    blocks = [slice(start, min(start + rows, count)) for start in range(0, max(count, 1), rows)]
    threads = min(cores(), len(blocks))
    with one_blas_thread():
        if threads == 1 or getattr(_thread, "walking", False):
            return [work(block) for block in blocks]
        with ThreadPoolExecutor(
            threads, initializer=setattr, initargs=(_thread, "walking", True)
        ) as pool:
            return list(pool.map(work, blocks))


def map_blocks(function: Callable[[Features], Array], X: Features, rows: int = 0) -> Array:
    """`function(X)`, for a function that treats each row alone."""
    count = max(X.shape[0], 1)
    blocks = -(-count // (rows or block_rows(X)))  # of one size, so that no core waits for another
    parts = walk(lambda block: function(take(X, block)), X.shape[0], -(-count // blocks))
    return np.concatenate(parts)
