"""Ask, evaluate, record, and again, with several evaluations under way at once."""

import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from whichnext.errors import BudgetError, ExhaustedError
from whichnext.running.command import Command, Job
from whichnext.running.evaluations import Evaluation, RunError, call, understood
from whichnext.running.records import Records
from whichnext.running.stopping import Rules, Stop
from whichnext.running.summary import Progress, Summary
from whichnext.running.workers import Workers, outcome

FIRST = 5  # if this many evaluations give no result, the oracle is taken to be at fault
RETRIES = 3


@dataclass
class Loop:
    records: Records
    oracle: Any
    workers: Workers
    rules: Rules
    budget: int | None
    seconds: float | None
    noise: Mapping[str, str]
    progress: Callable[[Progress], None] | None

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + (math.inf if self.seconds is None else self.seconds)
        self._work: dict[int, Callable[[], Evaluation]] = {}  # of each unfinished row
        self._queue: list[int] = []
        self._running: dict[Future[Evaluation], int] = {}
        self._losses: Counter[int] = Counter()
        self._evaluations: list[Evaluation] = []
        self._spent: Stop | None = None  # once the learner has nothing left to offer
        self._doubted: list[int] = []  # failures that a faulty oracle may have caused
        self._first = min(FIRST, self.budget or FIRST)

    def run(self) -> Summary:
        try:
            self._resume()
            stop = None
            while True:
                stop = stop or self._reason()  # once there is one, what is running may finish
                self._report()
                if stop is None and not self._faulty():  # a late success may yet clear the fault
                    self._ask()
                if time.monotonic() < self._deadline:
                    self._start()
                if not self._running:
                    break
                self._collect()
        finally:
            self._wind_up()
        self._check_results()
        stop = (
            stop
            or self._reason()
            or self._spent
            or Stop("budget", f"The budget of {self.budget} is spent.")
        )
        now = self._now()
        return Summary(
            stop.reason, stop.message, now.finished, now.failed, now.best, now.quality,
            self._evaluations,
        )  # fmt: skip

    def _resume(self) -> None:
        history, ids = self.records.learner.history, self.records.ids
        self._enqueue([i for i in ids if i in history.pending], resume=True)
        failed = [i for i in ids if i in history.failed]
        if len(failed) >= self._first and not any(i in history.answers for i in ids):
            # One is tried again. If it works now, the oracle has been mended, and the rest follow.
            self._doubted = failed
            self._enqueue(failed[:1], reopen=True)

    def _enqueue(self, ids: list[int], resume: bool = False, reopen: bool = False) -> None:
        """Folders come first: a row that is marked pending must never meet a stale answer."""
        records = self.records
        for i in ids:
            if isinstance(self.oracle, Command):
                self._work[i] = self.oracle.prepare(records.number(i), records.named(i), resume)
            else:
                self._work[i] = partial(call, self.oracle, records.row(i))
        if ids:
            if reopen:
                records.reopen(ids)
            records.begin(ids)
        self._queue += ids

    def _reason(self) -> Stop | None:
        if stop := self.rules.check(self.records.learner, self._done()):
            return stop
        if time.monotonic() >= self._deadline:
            return Stop("time", f"The time of {self.seconds:g} s is up.")
        return None

    def _ask(self) -> None:
        free = self.workers.slots() - len(self._running) - len(self._queue)
        wanted = min(free, (self.budget or 2**62) - len(self.records.ids))
        if wanted > 0 and self._spent is None:
            try:
                self._enqueue(self.records.ask(wanted))
            except BudgetError as error:
                self._spent = Stop("cost", str(error))
            except ExhaustedError:
                self._spent = Stop("exhausted", "No candidates are left.")

    def _start(self) -> None:
        for _ in range(min(self.workers.slots() - len(self._running), len(self._queue))):
            i = self._queue.pop(0)
            self._running[self.workers.submit(self._work[i])] = i

    def _collect(self, interrupted: bool = False) -> None:
        # Polars' signal handler restarts an endless wait, which would make it deaf to Ctrl-C.
        while not (finished := wait(self._running, 0.2, FIRST_COMPLETED).done):
            pass
        for future in sorted(finished, key=self._running.__getitem__):
            i = self._running[future]
            try:
                evaluation = outcome(future)
                # Ctrl-C reaches an oracle's own child processes too, so a failure then is a loss.
                again = evaluation.status == "lost" and self._losses[i] < RETRIES
                if again or (interrupted and evaluation.status != "done"):
                    self._losses[i] += 1
                    self._queue.insert(0, i)
                elif i in self._work:
                    self._record(i, evaluation)
            except Exception:  # but after Ctrl-C the answer must be found here again
                del self._running[future]
                raise
            del self._running[future]

    def _record(self, i: int, evaluation: Evaluation) -> None:
        evaluation = understood(evaluation, self.records.learner.goals, self.noise)
        evaluation = replace(evaluation, id=i, row=self.records.row(i))
        self.records.finish(evaluation)
        del self._work[i]
        self._evaluations.append(evaluation)
        if self._doubted[:1] == [i] and evaluation.status == "done":
            self._enqueue(self._doubted[1:], reopen=True)

    def _wind_up(self) -> None:
        """After an interruption, end the programs, and keep whatever finishes meanwhile."""
        try:
            for future, i in list(self._running.items()):
                if isinstance(work := self._work.get(i), Job):
                    work.stop()
                if future.cancel():
                    del self._running[future]
            while self._running:
                self._collect(interrupted=True)
        finally:
            pending = self.records.learner.history.pending
            self.records.leave([i for i in self.records.ids if i in pending])

    def _done(self) -> list[int]:
        pending = self.records.learner.history.pending
        return [i for i in self.records.ids if i not in pending]

    def _faulty(self) -> str:
        """What is wrong with the oracle, once enough evaluations have shown it."""
        recent, learner = self._evaluations[-self._first :], self.records.learner
        if len(recent) < self._first and not (recent and self._doubted and self._is_over()):
            return ""
        if all(evaluation.status == "lost" for evaluation in recent):
            return f"The last {len(recent)} evaluations were lost, {RETRIES + 1} times each."
        answers = learner.history.answers
        answered = [answers[i] for i in self.records.ids if i in answers]
        if not answered:
            return f"The first {len(self._done())} evaluations all failed."
        lacking = [g.name for g in learner.goals if not any(g.name in row for row in answered)]
        given = [e.results for e in self._evaluations if e.status == "done"]
        if len(given) >= FIRST:
            lacking += [name for name in self.noise.values() if not any(name in r for r in given)]
        if lacking and len(answered) >= FIRST:
            return f"None of the first {len(answered)} answers gave {lacking[0]!r}."
        return ""

    def _is_over(self) -> bool:
        return not self._work and len(self.records.ids) >= (self.budget or math.inf)

    def _check_results(self) -> None:
        if self._spent is not None:  # there may have been fewer than FIRST to try
            self._first = min(self._first, len(self._evaluations) or 1)
        if fault := self._faulty():
            shown = {e.why or str(e.results): e for e in self._evaluations[-self._first :]}
            reports = [f"{e.row!r:.200}: {why}\n{e.output}".strip() for why, e in shown.items()]
            advice = f"{fault} Put right what they show, and run again to go on."
            if isinstance(self.oracle, Command):
                advice += (
                    " The program starts in a folder of its own, and must print its answer alone, "
                    "or a JSON object, as its last line."
                )
            raise RunError("\n\n".join([advice, *reports[:3]]))

    def _report(self) -> None:
        if self.progress is not None:
            self.progress(self._now())

    def _now(self) -> Progress:
        learner, done = self.records.learner, self._done()
        best = learner.best().tolist() if learner.goals[0].optimises else []
        return Progress(
            len(done),
            len(learner.history.failed.intersection(done)),
            [self.records.answered(i) for i in best],
            self.rules.score,
            self._evaluations[-1] if self._evaluations else None,
        )
