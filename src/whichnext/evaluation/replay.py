"""One contender taken through one repeat, and the curves that it leaves."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext import asking
from whichnext.arrays import Array
from whichnext.errors import ExhaustedError, InputError, unknown
from whichnext.evaluation.contenders import Contender
from whichnext.evaluation.metrics import Exam, Metric, Search
from whichnext.evaluation.plan import Plan
from whichnext.evaluation.problems import PoolProblem, SpaceProblem
from whichnext.goals import Goal, GoalSpec
from whichnext.seeds import draw_seed, generator


@dataclass
class Run:
    curves: Any  # (metrics, steps)
    found: Array  # (labels, goals) results, in the order asked for
    seconds: float


@dataclass(frozen=True)
class Replay:
    """One contender through one repeat. All chance follows from the seed and the repeat."""

    problem: PoolProblem | SpaceProblem
    goal: GoalSpec
    field: dict[str, Contender]
    plan: Plan
    metrics: Sequence[Metric]
    seed: int

    def __call__(self, job: tuple[str, int]) -> Run:
        name, repeat = job
        trial = self.problem.trial(self.seed, repeat)
        began = time.perf_counter()
        seed = draw_seed(generator(self.seed, "learner", repeat))
        learner = self.field[name].make(trial.candidates, self.goal, seed)
        found = list(trial.start(learner, self.plan.start)) if self.plan.start else []
        marks = []
        for count in self.plan.labels.tolist():
            while len(found) < count:
                batch = learner.ask(count - len(found))
                if not 0 < len(batch.ids) <= count - len(found):
                    raise ExhaustedError(
                        f"{name} gave {len(batch.ids)} rows when asked for {count - len(found)}."
                    )
                found.extend(trial.answer(learner, batch))
            if self.problem.held:
                exam = Exam(learner, trial.test_rows, trial.test_results)
                marks.append([metric.measure(exam) for metric in self.metrics])
        run = Run(np.transpose(marks), np.array(found), time.perf_counter() - began)
        if not self.problem.held and hasattr(trial, "results"):
            run.curves = self._search_curves(run.found, trial.results, None)
        return run

    def _search_curves(self, found: Array, known: Array, optimum: float | None) -> list[Array]:
        goals = self.problem.goals
        merits = merits_of(np.vstack([found, known]), goals)
        sign = best_sign(goals[0])
        ideal = np.nanmax(merits[:, 0]) if optimum is None else sign * optimum
        search = Search(merits[: len(found)], merits[len(found) :], float(ideal), sign)
        return [metric.measure(search)[self.plan.labels - 1] for metric in self.metrics]

    def score_space(self, runs: Sequence[Run], optimum: float | None) -> None:
        """A space has no list of all results, so one repeat's runs are scaled by all they found."""
        known = np.vstack([run.found for run in runs])
        for run in runs:
            run.curves = self._search_curves(run.found, known, optimum)


def best_sign(goal: Goal) -> float:
    """The best of a value to match is its distance from the target."""
    return -1.0 if goal.kind == "match" else goal.sign


def merits_of(results: Array, goals: Sequence[Goal]) -> Array:
    """Higher is better; NaN where the run failed or broke a limit."""
    goal = goals[0]
    if goal.kind == "find":
        classes = np.array(list(dict.fromkeys(results[:, 0])), dtype=object)
        code = asking.class_code(classes, goal.target)
        if code is None:
            raise unknown("class", goal.target, classes, "the rows replayed")
        return (results == classes[code]).astype(float)
    if not goal.optimises:
        return results
    met = ((results >= [g.low for g in goals]) & (results <= [g.high for g in goals])).all(axis=1)
    if not met.any():
        raise InputError("No run succeeded within the limits, so there is nothing to compare.")
    signed = (results * [g.sign for g in goals])[:, [g.kind != "limit" for g in goals]]
    return np.where(np.c_[met], asking.merits(signed, goals), np.nan)
