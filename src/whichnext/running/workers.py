"""Where evaluations run: in this thread, in threads, on the user's executor, or on Dask."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import (
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from contextlib import ExitStack, contextmanager
from typing import Any

from whichnext import cluster
from whichnext.errors import InputError
from whichnext.running.evaluations import Evaluation, RunError


class Workers:
    def __init__(self, executor: Any, slots: Callable[[], int], cleanup: ExitStack) -> None:
        """With no executor, work is done in the caller's thread."""
        self._executor, self.slots, self._cleanup = executor, slots, cleanup

    def submit(self, work: Callable[[], Evaluation]) -> Future[Evaluation]:
        if self._executor is None:
            future: Future[Evaluation] = Future()
            future.set_result(work())
            return future
        try:
            try:
                return self._executor.submit(work)
            except BrokenExecutor:
                if not isinstance(self._executor, ProcessPoolExecutor):
                    raise
                self._executor = self._cleanup.enter_context(_another(self._executor))
                return self._executor.submit(work)
        except Exception as error:
            raise RunError(f"The executor cannot take the work: {error}") from error


def outcome(future: Future[Evaluation]) -> Evaluation:
    """The oracle's own errors are inside the evaluation, so one raised here is the executor's."""
    error = CancelledError() if future.cancelled() else future.exception()
    if error is None:
        return future.result()
    if isinstance(error, pickle.PickleError) or "pickle" in str(error).lower():
        raise RunError(
            f"The oracle or its answer cannot be sent between processes: {error}. "
            "Define the function at the top level of a module."
        ) from error
    return Evaluation("lost", why=f"Its worker was lost: {error!r:.200}")


@contextmanager
def hired(executor: Any, workers: int | None, needs_thread: bool) -> Iterator[Workers]:
    """`executor` is None, an `Executor`, a Dask client or a scheduler's address."""
    with ExitStack() as cleanup:
        if executor is None:
            if (workers or 1) > 1 or needs_thread:
                executor = ThreadPoolExecutor(workers or 1)
                cleanup.callback(executor.shutdown, wait=False)
            yield Workers(executor, lambda: workers or 1, cleanup)
        elif isinstance(executor, Executor):
            size = workers or getattr(executor, "_max_workers", 1)
            yield Workers(executor, lambda: size, cleanup)
        elif isinstance(executor, str) or hasattr(executor, "get_executor"):
            client = cleanup.enter_context(cluster.connect(executor))

            def slots() -> int:  # a cluster may grow and shrink
                return workers or max(1, sum(client.nthreads().values()))

            yield Workers(client.get_executor(pure=False), slots, cleanup)
        else:
            raise InputError(
                "executor is a concurrent.futures.Executor, a Dask client or a scheduler's "
                f"address, not {executor!r:.60}."
            )


def _another(pool: Any) -> ProcessPoolExecutor:
    """One dead process breaks a pool for good, and it has no public way to copy itself."""
    return ProcessPoolExecutor(
        pool._max_workers, pool._mp_context, pool._initializer, pool._initargs
    )
