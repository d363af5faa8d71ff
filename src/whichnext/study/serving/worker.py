"""Fits in a process of their own, so that they never hold up the one that answers people."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

from whichnext.errors import FitError
from whichnext.study.study import Study


class Worker:
    """Runs `job(study, ...)`, one at a time, on a study that stays open between jobs."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self._pool: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()

    def submit(self, job: Callable[..., Any], by: str, *args: Any) -> Future[Any]:
        with self._lock:
            try:
                return self._started().submit(_run, self._path, job, by, *args)
            except BrokenExecutor:
                self._pool = None
                return self._started().submit(_run, self._path, job, by, *args)

    def close(self) -> None:
        """A study is safe from a kill, so a fit is not waited for."""
        with self._lock:
            if self._pool is not None:
                self._alive.close()
                self._pool.shutdown(cancel_futures=True)

    def _started(self) -> ProcessPoolExecutor:
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            watched, self._alive = context.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(1, context, _start, (watched,))
        return self._pool


def result(future: Future[Any]) -> Any:
    try:
        return future.result()
    except BrokenExecutor as error:
        raise FitError(
            "The process that fits the model was stopped, perhaps for lack of memory. The "
            "answers are safe. Try again."
        ) from error


def _start(watched: Any) -> None:
    def leave() -> None:  # the pipe closes with the parent, however that ends
        watched.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(5)
    threading.Thread(target=leave, daemon=True).start()


@lru_cache(maxsize=1)
def _open(path: Path) -> Study:
    return Study(path)


def _run(path: Path, job: Callable[..., Any], by: str, *args: Any) -> Any:
    study = _open(path)
    study.by = by
    return job(study, *args)
