"""Keeps the queue of next rows filled: short, so that picks are fresh, but never empty."""

import math
import threading
import time
from collections import deque
from concurrent.futures import Future
from typing import Any

from whichnext.errors import ExhaustedError
from whichnext.study.serving import queue
from whichnext.study.serving.worker import Worker, result

FEWEST, MOST = 2, 2000
WINDOW = 10.0  # seconds over which the labellers' pace is measured
FIRST_WAIT = 1.5  # for the first batch, before rows are handed out at random
RETRY = 3.0


class Supply:
    def __init__(self, worker: Worker, spares: list[int]) -> None:
        self._worker = worker
        self.spares = iter(spares)  # the last model's next best, for an empty queue
        self._lock = threading.RLock()
        self._taken: deque[tuple[float, str]] = deque(maxlen=MOST)
        self._seconds = 1.0  # that a refit takes
        self._began: float | None = None
        self._failed_at = -math.inf
        self.delivered = False
        self.busy = False
        self.problem: str | None = None
        self.exhausted = False

    @property
    def is_late(self) -> bool:
        """Whether a labeller who finds no row and no spare should get any row, and not wait."""
        waited = self._began is not None and time.monotonic() - self._began > FIRST_WAIT
        return not self.exhausted and (self.delivered or waited or self.problem is not None)

    def took(self, holder: str) -> None:
        with self._lock:
            self._taken.append((time.monotonic(), holder))

    def top_up(self, ready: int) -> None:
        """Start a refit if what is ready may not outlast one."""
        with self._lock:
            now = time.monotonic()
            recent = [(at, holder) for at, holder in self._taken if now - at < WINDOW]
            pace = len(recent) / max(now - recent[0][0], 1) if recent else 0
            need = math.ceil(1.5 * pace * self._seconds) + len({holder for _, holder in recent})
            if self.busy or ready > need or now - self._failed_at < RETRY:
                return
            self.busy, self._began = True, self._began or now
            wanted = min(max(2 * need - ready, FEWEST), MOST)
            future = self._worker.submit(queue.refill, queue.ACTION, wanted)
            future.add_done_callback(lambda done: self._finished(done, now))

    def _finished(self, future: Future[Any], began: float) -> None:
        with self._lock:
            now, self.busy = time.monotonic(), False
            try:
                self.spares = iter(result(future))
            except Exception as error:  # it is shown to the labellers, who can go on
                self.exhausted, self._failed_at = isinstance(error, ExhaustedError), now
                self.problem = None if self.exhausted else str(error) or repr(error)
            else:
                if self.delivered:  # the first also loads the libraries and encodes the pool
                    self._seconds = max(now - began, 0.7 * self._seconds)
                self.delivered, self.exhausted, self.problem = True, False, None
