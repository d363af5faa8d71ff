"""Where a run keeps its evaluations: in the learner alone, in a results file, or in a study."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import is_sparse, take
from whichnext.errors import InputError
from whichnext.features.containers import as_table, has_names
from whichnext.goals import SOLE
from whichnext.learner import Learner
from whichnext.running.evaluations import Evaluation, deviations

STUDY_ACTION = "run"


class Records:
    """In the learner alone. `ids` are this run's rows, oldest first."""

    def __init__(self, learner: Any, noise: Mapping[str, str], table: pl.DataFrame | None) -> None:
        self._learner, self._noise, self._table = learner, noise, table
        self.ids: list[int] = []

    @property
    def learner(self) -> Learner:
        """For reading."""
        return self._learner

    def row(self, i: int) -> Any:
        """What the oracle is given: a dict where columns have names, else the row itself."""
        if self._table is not None and i < len(self._table):
            return self._table.row(i, named=True)
        rows = self.learner.source.rows(np.array([i]))
        if isinstance(rows, Sequence) or is_sparse(rows):
            return rows[0]
        return as_table(rows).row(0, named=True) if has_names(rows) else take(rows, 0)  # type: ignore[arg-type]

    def named(self, i: int) -> dict[str, Any]:
        """The row's cells by name. A sparse row has too many to list."""
        row = self.row(i)
        if isinstance(row, Mapping) or is_sparse(row):
            return {} if is_sparse(row) else dict(row)
        return {f"x{at}": cell for at, cell in enumerate(np.atleast_1d(row).tolist())}

    def answered(self, i: int) -> dict[str, Any]:
        """Inputs and results by name."""
        row, results = self.named(i), self.learner.history.answers[i]
        return row | {self.title(name, row): value for name, value in results.items()}

    def title(self, result: str, inputs: Container[str]) -> str:
        """An unnamed goal is "result" where an input is called y."""
        return "result" if self._table is None and result == SOLE and SOLE in inputs else result

    def number(self, i: int) -> int:
        """What the evaluation's folder is called."""
        return i

    def ask(self, n: int) -> list[int]:
        return self._own(self._learner.ask(n).ids.tolist())

    def begin(self, ids: list[int]) -> None:
        """These pending rows are about to be evaluated."""

    def finish(self, evaluation: Evaluation) -> None:
        ids, results = [evaluation.id], evaluation.results
        if evaluation.status == "done":
            learner = self.learner
            names = [*(goal.name for goal in learner.goals), *learner.record]
            known = {name: [results[name]] for name in names if name in results}
            if learner.goals[0].has_classes:  # a file gives back "1" as 1: keep them one class
                seen = (row.get(names[0]) for row in learner.history.answers.values())
                label = results[names[0]]
                known[names[0]] = [next((old for old in seen if str(old) == str(label)), label)]
            self._learner.tell(ids, known, noise=deviations(results, self._noise))
        elif evaluation.status == "failed":
            self._learner.fail(ids)
        else:
            self._learner.skip(ids)

    def reopen(self, ids: list[int]) -> None:
        """Withdraw these failures, to try them again."""
        self._learner.retract(ids)
        self._learner.hold(ids)

    def leave(self, ids: list[int]) -> None:
        """The run ends with these unfinished. Nothing could resume them, so give them back."""
        self._learner.cancel(ids)

    def _own(self, ids: list[int]) -> list[int]:
        self.ids = [*(i for i in self.ids if i not in ids), *ids]
        return ids


class StudyRecords(Records):
    """People may use the study meanwhile. Rows that they asked for are theirs to answer."""

    def __init__(self, study: Any, noise: Mapping[str, str], table: pl.DataFrame | None) -> None:
        super().__init__(study, noise, table)
        closed = self.learner.history.closed
        self.ids = [i for i in study.asked_by(STUDY_ACTION) if i in closed]

    @property
    def learner(self) -> Learner:
        return self._learner.learner()

    def ask(self, n: int) -> list[int]:
        batch = self._learner.asking(lambda learner: learner.ask(n), action=STUDY_ACTION)
        return self._own(batch.ids.tolist())

    def finish(self, evaluation: Evaluation) -> None:
        learner = self.learner
        known = {
            *(goal.name for goal in learner.goals),
            *learner.record,
            *self.named(evaluation.id),
        }
        if new := [name for name in evaluation.results if name not in known]:
            self._learner.edit(record=[*learner.record, *new])
        super().finish(evaluation)

    def leave(self, ids: list[int]) -> None:
        """They stay pending, and the next run takes them up."""


@contextmanager
def sole_runner(path: Path) -> Iterator[None]:
    """Two runs on one file would repeat each other's work. The lock dies with its process."""
    if os.name != "posix":
        yield
        return
    import fcntl

    path = path.resolve()
    lock = path.with_name(f".{path.name}.running")
    try:
        file = lock.open("a")
    except OSError as error:
        raise InputError(f"Cannot write beside {path}: {error.strerror}.") from error
    with file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(file.fileno()), lock.stat()):
                raise FileNotFoundError(lock)  # its holder removed it just now
        except (BlockingIOError, PermissionError, FileNotFoundError) as error:
            raise InputError(
                f"Another run is using {path}. Wait for it or stop it. For more evaluations at "
                "once, give one run more workers."
            ) from error
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
