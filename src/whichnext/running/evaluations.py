"""One evaluation of the oracle, and what its answer means."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from whichnext import answers
from whichnext.errors import InputError, WhichnextError
from whichnext.goals import SOLE, Goal
from whichnext.running.watcher import was_killed

MOST_RESULTS = 200  # names in one answer
LONGEST_TEXT = 1000


class RunError(WhichnextError, RuntimeError):
    """The loop cannot go on. Every finished evaluation is kept."""


@dataclass(frozen=True)
class Evaluation:
    """A failure is the point's own fault and teaches the search. A loss is not, and does not."""

    status: Literal["done", "failed", "lost"]
    results: Any = None  # the oracle's answer; once it is `understood`, values by name
    why: str = ""  # one line
    output: str = field(default="", repr=False)  # a traceback, or the end of a program's logs
    id: int = -1
    row: Any = None


def call(oracle: Callable[[Any], Any], row: Any) -> Evaluation:
    """Runs on a worker. It catches the oracle's errors, so any other is the executor's."""
    try:
        return Evaluation("done", oracle(row))
    except (Exception, SystemExit) as error:
        why = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        killed = was_killed(getattr(error, "returncode", 0))  # a program that the oracle ran
        return Evaluation(
            "lost" if killed else "failed", why=why, output=traceback.format_exc(limit=-8)[-4000:]
        )


def understood(
    evaluation: Evaluation, goals: Sequence[Goal], noise: Mapping[str, str]
) -> Evaluation:
    """With its results checked and named. An answer that cannot be used is a failure."""
    if evaluation.status != "done":
        return replace(evaluation, results={})
    try:
        return replace(evaluation, results=_results(evaluation.results, goals, noise))
    except InputError as error:
        return replace(evaluation, status="failed", results={}, why=str(error)[:300])


def deviations(results: Mapping[str, Any], noise: Mapping[str, str]) -> dict[str, Any] | None:
    """Each goal's known error, from the results that `noise` names."""
    return {goal: [results[name]] for goal, name in noise.items() if name in results} or None


def _results(answer: Any, goals: Sequence[Goal], noise: Mapping[str, str]) -> dict[str, Any]:
    names, one = [goal.name for goal in goals], np.zeros(1, dtype=int)
    is_word = isinstance(answer, str) and not goals[0].has_classes  # a class may be "failed"
    if is_word and answer.strip().lower() == answers.FAILED:
        raise InputError("It reported that it failed.")
    given = _named(answer, names)
    try:
        known = {name: [given.get(name)] for name in names}
        columns, failed = answers.read_outcomes(known, one, goals, ())
        if errors := deviations(given, noise):
            answers.read_noise(errors, one, goals)
    except (InputError, OverflowError) as error:
        raise _unusable(answer, names) from error
    if failed[0]:
        raise InputError("It reported that it failed.")
    results = {name: cells[0] for name, cells in columns.items() if cells[0] is not None}
    if not any(goal.name in results for goal in goals if goal.kind != "limit"):
        raise _unusable(answer, names)
    return results | {k: v for k, v in given.items() if k not in names and _fits_a_cell(k, v)}


def _fits_a_cell(name: str, value: Any) -> bool:
    """Further results that do not fit stay in the log alone."""
    if not (0 < len(name) <= LONGEST_TEXT and name == name.strip() and name.isprintable()):
        return False
    if isinstance(value, str):
        return 0 < len(value) <= LONGEST_TEXT and value.isprintable()
    return isinstance(value, int | float) and abs(value) < 1e300


def _named(answer: Any, names: list[str]) -> dict[str, Any]:
    """A dict as it is; one value, or a value for each goal, by the goals' names."""
    if not isinstance(answer, Mapping):
        answer = answer.tolist() if hasattr(answer, "tolist") else answer
        values = answer if isinstance(answer, list | tuple) else [answer]
        if len(values) != len(names):
            raise _unusable(answer, names)
        answer = dict(zip(names, values, strict=True))
    elif len(answer) > MOST_RESULTS:
        raise InputError(f"It gave more than {MOST_RESULTS} results.")
    elif len(answer) == 1 and names == [SOLE]:
        answer = {SOLE: next(iter(answer.values()))}
    return {str(k): v.tolist() if hasattr(v, "tolist") else v for k, v in answer.items()}


def _unusable(answer: Any, names: list[str]) -> InputError:
    return InputError(f"Its answer, {answer!r:.100}, gives no usable value of {', '.join(names)}.")
