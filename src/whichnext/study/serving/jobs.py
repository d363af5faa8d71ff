"""What the model says of a study, as plain data. Each function is a job for a `Worker`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from whichnext import asking
from whichnext.errors import FitError
from whichnext.learner import Learner
from whichnext.study import picks
from whichnext.study.learning import untried
from whichnext.study.learning.saved_model import model_bytes
from whichnext.study.study import Study

if TYPE_CHECKING:
    from whichnext.evaluation.page import Panel
    from whichnext.evaluation.reporting import Report

MOST_BEST = 50
SMALL = (3.9, 2.9)  # inches


def warm_up(study: Study) -> None:
    """Load the libraries and encode the rows, before anyone has to wait for that."""
    untried.sample(study.learner())


def ask(study: Study, n: int, fix: Mapping[str, Any], replicates: int, audit: bool) -> list[int]:
    return picks.suggest(study, n, fix, replicates, audit).ids.tolist()


def standing(study: Study) -> dict[str, Any]:
    """`Study.quality`, with the best rows and a plot of the way there."""
    quality, learner = study.quality(), study.learner()
    first = learner.goals[0]
    best = sorted(quality.best, key=lambda i: -first.sign * learner.history.answers[i][first.name])
    return asdict(quality) | {
        "verdict": quality.verdict,
        "audits": [asdict(audit) | {"text": str(audit)} for audit in quality.audits],
        "best": study.view(best[:MOST_BEST]).items(),
        "plots": [_plain(panel) for panel in _journey(learner, quality.best)],
    }


def model_plots(study: Study) -> dict[str, Any]:
    try:
        sections = _report(study).sections
    except FitError as error:
        return {"sections": [], "note": str(error)}
    return {
        "sections": [
            {
                "title": s.title,
                "lines": s.lines,
                "tiles": s.tiles,
                "plots": list(map(_plain, s.panels)),
            }
            for s in sections
            if s.panels
        ]
    }


def report_page(study: Study) -> str:
    return _report(study).html()


def model_file(study: Study) -> bytes:
    return model_bytes(study.learner())


def _report(study: Study) -> Report:
    return _report_at(study, study.progress().revision)


@lru_cache(maxsize=1)  # the page shows it, and then it is downloaded
def _report_at(study: Study, revision: int) -> Report:
    from whichnext.evaluation.reporting import report

    return report(study, study.name_of)


def _plain(panel: Panel) -> dict[str, str]:
    return {"title": panel.title, "caption": panel.caption, "svg": panel.plot.svg()}


def _journey(learner: Learner, best: list[int]) -> list[Panel]:
    from whichnext.evaluation import plots
    from whichnext.evaluation.page import Panel

    goals = [goal for goal in learner.goals if goal.optimises][:2]
    answers = learner.history.answers
    ids = [i for i in answers if all(goal.name in answers[i] for goal in goals)]
    if not goals or len(ids) < 2:
        return []
    values = np.array([[answers[i][goal.name] for goal in goals] for i in ids], dtype=float)
    if len(goals) == 2:
        front = plots.pareto_front(
            values, np.flatnonzero(np.isin(ids, best)), [g.name for g in goals]
        )
        return [Panel("Pareto front", "", replace(front, size=SMALL))]
    merit = asking.merits(goals[0].sign * values, goals)[:, 0]
    merit[~np.isin(ids, asking.usable_results(learner.history, learner.goals)[0])] = -np.inf
    record = np.maximum.accumulate(merit)
    leader = np.maximum.accumulate(np.where(merit == record, np.arange(len(ids)), 0))
    so_far = np.where(np.isfinite(record), values[leader, 0], np.nan)
    return [
        Panel(
            "Results so far",
            "",
            replace(plots.progress(values[:, 0], so_far, goals[0].name), size=SMALL),
        )
    ]
