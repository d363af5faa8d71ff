"""`run`: checks what is asked, opens the records and the workers, and starts the loop."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import polars as pl

from whichnext.candidates.space.source import SpaceSource
from whichnext.errors import InputError, check_count, check_range, unknown
from whichnext.learner import Learner
from whichnext.running.command import Command
from whichnext.running.loop import Loop
from whichnext.running.records import Records, StudyRecords, sole_runner
from whichnext.running.stopping import Rules
from whichnext.running.summary import Progress, Summary
from whichnext.running.workers import hired

MOST_WORKERS = 10_000


def run(
    learner: Any,
    oracle: Callable[[Any], Any] | Command,
    budget: int | None = None,
    *,
    seconds: float | None = None,
    target: float | Mapping[str, float] | None = None,
    quality: float | None = None,
    validation: tuple[Any, Any] | None = None,
    patience: int | None = None,
    workers: int | None = None,
    executor: Any = None,
    results: str | Path | None = None,
    noise: Mapping[str, str] | None = None,
    table: pl.DataFrame | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Summary:
    """Evaluate what a `Learner` or a `Study` asks for, until a rule says to stop.

    Args:
        oracle: a `Command`, or a function of one row that returns a value or a dict of named
            results. An exception, NaN or "failed" marks a failed run.
        budget: how many evaluations, counting those that are resumed. A budget of cost is the
            learner's own.
        seconds: no evaluation starts later than this.
        target: a goal value that is good enough; by name for several goals. For a value to
            match, how near is near enough.
        quality: the R² or accuracy to reach on `validation`, which is (rows, answers). Without
            that, a regression is validated on its newest results.
        patience: stop after this many evaluations without progress.
        workers: how many evaluations run at once; in threads, unless there is an `executor`.
        executor: a `concurrent.futures.Executor`, a Dask client, or a Dask scheduler's address.
        results: a CSV file that holds each result before the next is asked for, and resumes.
        noise: for a goal, the name of the result that gives its standard deviation.
        table: a pool's rows by id, if the oracle needs columns that the learner lacks.
        progress: called at the start and after each result.
    """
    is_study = hasattr(learner, "asking")
    view = learner.learner() if is_study else learner
    if not isinstance(view, Learner) or not (callable(oracle) or isinstance(oracle, Command)):
        raise InputError("Give run a Learner or a Study, and then a function or a Command.")
    if is_study and results is not None:
        raise InputError("A study keeps its own results. Export them when you want a table.")
    for name, count in (("budget", budget), ("patience", patience), ("workers", workers)):
        check_count(name, 1 if count is None else count)
    check_range("workers", workers or 1, MOST_WORKERS)
    check_range("The time", seconds or 0)
    limits = (budget, seconds, target, quality, patience, view.budget)
    if isinstance(view.source, SpaceSource) and all(limit is None for limit in limits):
        raise InputError("Say when to stop: a budget, a time, a target, a quality or patience.")
    noise = dict(noise or {})
    for name in noise.keys() - {goal.name for goal in view.goals}:
        raise unknown("goal", name, [goal.name for goal in view.goals])
    rules = Rules(view, target, quality, validation, patience)
    if isinstance(oracle, Command):
        space = view.source.space if isinstance(view.source, SpaceSource) else None
        oracle.check(space.variables if space else Records(view, noise, table).named(0))
    path = learner.path if is_study else results
    with (
        nullcontext() if path is None else sole_runner(Path(path)),
        hired(executor, workers, isinstance(oracle, Command)) as crew,
    ):
        if results is None:
            records = (StudyRecords if is_study else Records)(learner, noise, table)
        else:
            from whichnext.running.results_file import FileRecords

            records = FileRecords(learner, noise, table, Path(results))
        return Loop(records, oracle, crew, rules, budget, seconds, noise, progress).run()
