"""Replays a problem whose answers are known, to see which way of choosing needs fewest labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from whichnext import cluster, pairing
from whichnext.answers import FAILED
from whichnext.candidates.space import Space
from whichnext.errors import InputError, check_count
from whichnext.evaluation import metrics as measures
from whichnext.evaluation.comparison import Comparison
from whichnext.evaluation.contenders import Factory, line_up
from whichnext.evaluation.labelled import Labelled
from whichnext.evaluation.metrics import Metric
from whichnext.evaluation.plan import EACH_CLASS, Plan
from whichnext.evaluation.problems import PoolProblem, SpaceProblem
from whichnext.evaluation.replay import Replay, Run, best_sign, merits_of
from whichnext.features.encoding import Encoding
from whichnext.goals import GoalSpec, parse_goals
from whichnext.seeds import generator
from whichnext.sheets import beforehand
from whichnext.sheets.sheet import Sheet


def compare(
    candidates: Any,
    answers: Any,
    goal: GoalSpec,
    strategies: Any = None,
    models: Any = None,
    *,
    learners: Mapping[str, Factory] | None = None,
    budget: int | None = None,
    batch: int | Sequence[int] | None = None,
    start: int | str | None = None,
    repeats: int = 20,
    metrics: str | Sequence[str] | None = None,
    test: float | None = None,
    pool: int | None = None,
    optimum: float | None = None,
    require: str | Sequence[str] = (),
    encoding: Encoding | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Run every strategy with every model, and random choice, from shared starts.

    Args:
        candidates, answers: rows and their results (values, a table, or a column's name); or a
            `Space` and a function of one point, whose `repeat` parameter, if any, counts repeats.
        strategies, models: a name, an object, a list of them, or a dict of them by label.
        learners: outside contenders by name, each a function of (candidates, goal, seed) that
            returns something with `ask`, `tell` and, to classify or regress, `predict`.
        budget, batch, start: labels in all, in each step, and drawn at random at first. A start
            of "each-class" is one row of each class. In a list of batches the last size repeats.
        metrics: what to record. The first is judged.
        test, pool: the share of rows held out, and the most rows to choose from.
        optimum: a function's best value, if known, from which regret is counted.
        workers, scheduler: processes on this machine (all cores by default), or a Dask address.
        progress: called with (replays done, replays in all).
    """
    generator(seed)  # refuses a bad seed now
    if isinstance(answers, str) and isinstance(goal, str):
        goal = {answers: goal}
    goals = parse_goals(goal, require)
    if start == EACH_CLASS and (callable(answers) or not goals[0].has_classes):
        raise InputError(f"The start {EACH_CLASS!r} needs rows with classes. Give a number.")
    if callable(answers) != isinstance(candidates, Space):
        raise InputError("Compare on rows with their answers, or on a Space with a function.")
    problem: PoolProblem | SpaceProblem
    if callable(answers):
        problem = SpaceProblem(candidates, answers, goals)
    else:
        table = Labelled.read(candidates, answers, goals, encoding or Encoding())
        size = None if pool is None else check_count("pool", pool)
        problem = PoolProblem.of(table, goals, test, size, start == EACH_CLASS)
        start = int(problem.classes.max()) + 1 if start == EACH_CLASS else start
        encoding = table.encoding
        merits_of(table.results, goals)  # refuses a table with nothing to find
    plan = Plan.of(not problem.held, problem.size, start, batch, budget, repeats)
    chosen = _metrics(problem, metrics, optimum)
    field = line_up(goals, strategies, models, learners or {}, require=require, encoding=encoding)
    jobs = [(name, repeat) for repeat in range(plan.repeats) for name in field]
    replay = Replay(problem, goal, field, plan, chosen, seed)
    runs: dict[tuple[str, int], Run] = {}
    processes = None if workers is None else check_count("workers", workers)
    for at, run in cluster.spread(replay, jobs, processes, scheduler):
        runs[jobs[at]] = run
        if progress is not None:
            progress(len(runs), len(jobs))
    if isinstance(problem, SpaceProblem) and not problem.held:
        for repeat in range(plan.repeats):
            replay.score_space([runs[name, repeat] for name in field], optimum)
    by_name = {name: [runs[name, repeat] for repeat in range(plan.repeats)] for name in field}
    return Comparison(
        goals,
        f"{problem}. {plan}.",
        plan.labels,
        chosen,
        {
            metric.name: {n: np.array([run.curves[at] for run in by_name[n]]) for n in field}
            for at, metric in enumerate(chosen)
        },
        {name: entry.baseline for name, entry in field.items() if entry.baseline},
        {name: float(np.mean([run.seconds for run in by_name[name]])) for name in field},
    )


def compare_sheet(sheet: Sheet, **options: Any) -> Comparison:
    """`compare` on a file's answered and failed rows, less those that would never be offered."""
    if sheet.cost or sheet.noise is not None:
        raise InputError(
            "A comparison counts labels, and takes neither --cost nor --noise. Keep that column "
            "out with --ignore."
        )
    failed, allowed = sheet.results.failed, beforehand.meets_limits(sheet.goals, sheet.inputs)
    answers = {
        column.name: np.where(failed, FAILED, np.array(column.to_list(), object))[allowed]
        for column in sheet.results.values
    }
    # Under a result's name, a column that is known before the run would be hidden.
    known = {name: f"{name} (known)" for name in answers if name in sheet.inputs.columns}
    return compare(
        sheet.inputs.filter(allowed).rename(known),
        answers,
        sheet.aim.goals,
        require=sheet.aim.require,
        encoding=sheet.encoding,
        **options,
    )


def _metrics(problem: PoolProblem | SpaceProblem, wanted: Any, optimum: Any) -> list[Metric]:
    goals = problem.goals
    unfit = ["rmse"] if sum(goal.kind == "regress" for goal in goals) > 1 else []
    if isinstance(problem, SpaceProblem):
        if goals[0].kind == "find":
            raise InputError("A space has no list of rows to find. Compare with classify there.")
        unfit += ["top-found", "regret"] if optimum is None else ["top-found"]
    elif optimum is not None:
        raise InputError("optimum is for a function over a space. A table's best row is known.")
    title = "closest so far" if goals[0].kind == "match" else "best so far"
    return [
        replace(metric, sign=best_sign(goals[0]), title=title) if metric.name == "best" else metric
        for metric in measures.choose(pairing.task_of(goals), wanted, unfit)
    ]
