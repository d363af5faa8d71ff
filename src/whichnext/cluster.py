"""Independent jobs on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from whichnext.blocks import cores
from whichnext.errors import InputError, WhichnextError, import_extra

CONNECT_SECONDS, WORKER_SECONDS = 10, 60


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """A Dask client for an address such as "tcp://head:8786". A client passed in is left open."""
    distributed = import_extra("distributed", "dask")
    if isinstance(scheduler, distributed.Client):
        yield _staffed(scheduler)
        return
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler!r}: {error}. Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from error
    with client:
        yield _staffed(client)


def spread[T](
    work: Callable[[T], Any], jobs: Sequence[T], workers: int | None = None, scheduler: Any = None
) -> Iterator[tuple[int, Any]]:
    """(position, `work(job)`) for each job as it finishes. `work` may hold large data."""
    if scheduler is not None:
        yield from _on_cluster(work, jobs, scheduler)
        return
    from joblib import Parallel, delayed

    processes = min(workers or cores(), len(jobs))
    yield from Parallel(processes, return_as="generator_unordered")(
        delayed(_numbered)(work, at, job) for at, job in enumerate(jobs)
    )


def _staffed(client: Any) -> Any:
    """Work sent to a cluster without workers would wait in silence."""
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError(
            "The Dask cluster has no workers. Start some with `dask worker ADDRESS`."
        ) from error
    return client


def _on_cluster[T](work: Callable[[T], Any], jobs: Sequence[T], scheduler: Any) -> Iterator[Any]:
    distributed = import_extra("distributed", "dask")
    with connect(scheduler) as client:
        # Sent once, as a task: scattered data would be lost with the worker that held it.
        shared = client.submit(_same, work, pure=False)
        # Only `waiting` holds the futures, so the cluster forgets each result once it is taken.
        waiting = distributed.as_completed(
            [client.submit(_numbered, shared, at, job, pure=False) for at, job in enumerate(jobs)],
            loop=client.loop,
        )
        try:
            for future in waiting:
                yield future.result()
        except (distributed.KilledWorker, CancelledError) as error:
            raise WhichnextError(
                f"The Dask cluster could not finish the work: {error} Check that its scheduler "
                "is running, and that its workers have enough memory."
            ) from error
        finally:
            waiting.clear()


def _numbered[T](work: Callable[[T], Any], at: int, job: T) -> tuple[int, Any]:
    return at, work(job)


def _same[T](value: T) -> T:
    return value
