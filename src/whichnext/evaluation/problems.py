"""What a replay is run on: a table of known answers, or a function over a space."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from whichnext.arrays import Array, Positions
from whichnext.errors import InputError
from whichnext.evaluation.labelled import Labelled, as_outcomes, read_results
from whichnext.features.containers import take_original
from whichnext.goals import Goal
from whichnext.learner import Learner
from whichnext.seeds import draw_seed, generator

TEST_SHARE = 0.3
MOST_TEST_ROWS = 2000
MOST_POOL_ROWS = 10_000
SPACE_TEST_POINTS = 500


@dataclass
class PoolTrial:
    """One repeat's pool, shuffled, so that its first rows are a random start."""

    candidates: Any
    results: Array
    goals: Sequence[Goal]
    test_rows: Any = None
    test_results: Any = None
    told: set[int] = field(default_factory=set)

    def start(self, learner: Any, count: int) -> Array:
        return self._tell(learner, np.arange(count))

    def answer(self, learner: Any, batch: Any) -> Array:
        return self._tell(learner, np.asarray(batch.ids, dtype=np.intp))

    def _tell(self, learner: Any, ids: Positions) -> Array:
        before = len(self.told)
        self.told.update(ids.tolist())
        if len(self.told) != before + len(ids):
            raise InputError(f"{learner!r} asked for a row twice, so it cannot be compared.")
        learner.tell(ids, as_outcomes(self.results[ids], self.goals))
        return self.results[ids]


@dataclass(frozen=True)
class PoolProblem:
    table: Labelled
    goals: Sequence[Goal]
    held: int  # rows kept out of the pool, to measure the model on
    size: int  # of the pool
    groups: Positions
    classes: Positions  # a code for each row; all 0 for numbers
    each_class: bool  # whether the start holds one row of each class

    @classmethod
    def of(
        cls, table: Labelled, goals: Sequence[Goal], test: Any, pool: int | None, each_class: bool
    ) -> PoolProblem:
        count, examined = len(table), goals[0].kind in ("classify", "regress")
        if test is not None and not (examined and isinstance(test, float) and 0 < test < 1):
            raise InputError(
                f"test is the share of rows held out to classify or regress, such as 0.3. "
                f"Got {test!r} for the goal {goals[0].kind}."
            )
        held = min(round(TEST_SHARE * count), MOST_TEST_ROWS) if examined else 0
        held = held if test is None else max(round(test * count), 2)
        groups = table.groups() if examined else np.arange(count)
        # The last group of copies to be held out may overshoot.
        room = count - held - (np.bincount(groups).max() - 1)
        if room < 2:
            raise InputError(f"Holding out {held} of {count} rows leaves none to choose from.")
        size = min(room, pool or (MOST_POOL_ROWS if examined else room))
        codes: dict[Any, int] = {}
        names = table.results[:, 0] if goals[0].has_classes else np.zeros(count)
        classes = np.array([codes.setdefault(name, len(codes)) for name in names])
        if goals[0].has_classes and len(codes) < 2:
            raise InputError(f"Every row has the class {names[0]!r}, so there is nothing to learn.")
        return cls(table, goals, held, int(size), groups, classes, each_class)

    def trial(self, seed: int, repeat: int) -> PoolTrial:
        rng = generator(seed, "split", repeat)
        test = self._held_out(rng)
        pool = rng.permutation(np.setdiff1d(np.arange(len(self.table)), test))
        if self.each_class:
            firsts = np.unique(self.classes[pool], return_index=True)[1]
            pool = np.append(pool[firsts], np.delete(pool, firsts))
        pool = pool[: self.size]
        rows, results = self.table.rows, self.table.results
        return PoolTrial(
            take_original(rows, pool),
            results[pool],
            self.goals,
            take_original(rows, test),
            results[test, 0] if self.goals[0].has_classes else results[test],
        )

    def _held_out(self, rng: np.random.Generator) -> Positions:
        """Whole groups of copies, with the classes in proportion."""
        if not self.held:
            return np.empty(0, dtype=np.intp)
        _, firsts, sizes = np.unique(self.groups, return_index=True, return_counts=True)
        classes, place = self.classes[firsts], np.empty(len(firsts))
        for code in np.unique(classes):
            members = rng.permutation(np.flatnonzero(classes == code))
            place[members] = (np.arange(len(members)) + rng.random()) / len(members)
        order = np.argsort(place)
        enough = np.searchsorted(np.cumsum(sizes[order]), self.held) + 1
        return np.flatnonzero(np.isin(self.groups, order[:enough]))

    def __str__(self) -> str:
        held = f", and {self.held:,} held out to measure the model" if self.held else ""
        lacking = self.table.left_out
        left = f" ({lacking:,} without an answer left out)" if lacking else ""
        return f"{len(self.table):,} rows{left}: {self.size:,} to choose from{held}"


@dataclass
class SpaceTrial:
    candidates: Any
    function: Callable[[Any], Any]
    goals: Sequence[Goal]
    seed: int
    test_rows: Any = None
    test_results: Any = None

    def start(self, learner: Any, count: int) -> Array:
        rows, results = self.draw(count, "start")
        learner.add(rows, as_outcomes(results, self.goals))
        return results

    def answer(self, learner: Any, batch: Any) -> Array:
        results = self._measure(batch.rows)
        learner.tell(batch.ids, as_outcomes(results, self.goals))
        return results

    def draw(self, count: int, purpose: str) -> tuple[Any, Array]:
        """Random points and their results."""
        seed = draw_seed(generator(self.seed, purpose))
        rows = Learner(self.candidates, "regress", strategy="random", seed=seed).ask(count).rows
        return rows, self._measure(rows)

    def _measure(self, rows: Sequence[Any]) -> Array:
        outcomes = [self.function(row) for row in rows]
        return np.vstack([read_results([one], np.arange(1), self.goals) for one in outcomes])


@dataclass(frozen=True)
class SpaceProblem:
    space: Any
    function: Callable[..., Any]
    goals: Sequence[Goal]
    size = math.inf

    @property
    def held(self) -> int:
        return 0 if self.goals[0].optimises else SPACE_TEST_POINTS

    def trial(self, seed: int, repeat: int) -> SpaceTrial:
        function = self.function
        if "repeat" in inspect.signature(function).parameters:
            function = partial(function, repeat=repeat)
        trial = SpaceTrial(
            self.space, function, self.goals, draw_seed(generator(seed, "split", repeat))
        )
        if self.held:
            trial.test_rows, results = trial.draw(self.held, "test")
            trial.test_results = results[:, 0] if self.goals[0].has_classes else results
        return trial

    def __str__(self) -> str:
        held = f", with the model measured on {self.held} random points" if self.held else ""
        return f"A function over a space{held}"
