"""The part of a report that says how well a model predicts rows that it has not seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from whichnext.arrays import Array
from whichnext.evaluation import metrics, plots
from whichnext.evaluation.intervals import wilson
from whichnext.evaluation.page import Grid, Panel, Section, cell
from whichnext.sheets.trust import HeldOut, Suspect

LEVELS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
CHOSEN_ROWS = "Rows that were chosen, not drawn at random, may be easier or harder than the rest."


def of_numbers(held: HeldOut, suspects: Sequence[Suspect]) -> Section:
    name, count = held.goal.name, len(held.ids)
    inside = coverage(held, LEVELS)
    low, high = wilson(inside * count, count)
    usual = LEVELS.tolist().index(0.9)
    tiles = [
        (cell(held.error), "typical error (RMSE)"),
        (cell(held.baseline), "error of guessing the mean"),
        (f"{metrics.r_squared(held.measured, held.predicted):.2f}", "R², where 1 is perfect"),
        (f"{inside[usual]:.0%}", "inside the 90% interval"),
    ]
    verdict = (
        "The 90% intervals are too narrow."
        if high[usual] < 0.9
        else "The 90% intervals are wider than they need be."
        if low[usual] > 0.9
        else "The 90% intervals hold, as far as these rows can tell."
    )
    flagged = np.flatnonzero(np.isin(held.ids, [suspect.id for suspect in suspects]))
    panels = [
        Panel(
            "Predicted against measured",
            "Each row is predicted without its own result. A perfect model follows the diagonal.",
            plots.predicted_against_measured(held.measured, held.predicted, flagged, name),
        ),
        Panel(
            "Calibration of intervals",
            "Below the diagonal the model is too sure of itself. Bars are 95% intervals.",
            plots.calibration(LEVELS, inside, low, high, ("interval", "measurements inside it")),
        ),
    ]
    lines = [f"{_sentence(held)} {verdict}", CHOSEN_ROWS]
    return Section(f"How well {name} is predicted", lines, tiles, panels)


def of_classes(held: HeldOut, classes: Sequence[Any]) -> Section:
    counts = metrics.confusion(held.measured.tolist(), held.predicted.tolist(), classes)
    right, true, said = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    with np.errstate(invalid="ignore"):  # a class that is never predicted has no precision
        precision, recall, f1 = right / said, right / true, 2 * right / (true + said)
    rows = zip(map(str, classes), true.tolist(), precision, recall, f1, strict=True)
    tiles = [
        (f"{1 - held.error:.1%}", "accuracy"),
        (f"{1 - held.baseline:.1%}", "accuracy of guessing the commonest class"),
        (f"{np.nanmean(f1):.2f}", "macro-F1"),
    ]
    panels = [
        Panel(
            "Confusion matrix",
            "Each row is predicted without its own label. Mistakes lie off the diagonal.",
            plots.confusion_matrix(counts, classes),
        ),
        Panel(
            "Calibration of probabilities",
            "Below the diagonal the model is too sure of itself. Bars are 95% intervals.",
            plots.calibration(*reliability(held), ("confidence", "predictions that are right")),
        ),
    ]
    table = Grid(
        ["class", "rows", "precision", "recall", "F1"],
        [[name, count, *np.round(shares, 3).tolist()] for name, count, *shares in rows],
    )
    title = f"How well {held.goal.name} is predicted"
    return Section(title, [_sentence(held), CHOSEN_ROWS], tiles, panels, table)


def coverage(held: HeldOut, levels: Array) -> Array:
    """The share of measurements inside the interval of each level."""
    reach = ndtri(0.5 + levels / 2)[:, None] * np.asarray(held.deviation)
    return np.mean(np.abs(held.measured - held.predicted) <= reach, axis=1)


def reliability(held: HeldOut) -> tuple[Array, Array, Array, Array]:
    """(confidence, share right, low, high) for equal groups of rows, least confident first."""
    confidence, right = np.asarray(held.probabilities).max(axis=1), held.measured == held.predicted
    groups = np.array_split(np.argsort(confidence), int(np.clip(len(right) // 20, 1, 8)))
    sizes, hits, means = np.array(
        [(len(g), right[g].sum(), confidence[g].mean()) for g in groups]
    ).T
    return means, hits / sizes, *wilson(hits, sizes)


def _sentence(held: HeldOut) -> str:
    text = str(held)
    return f"{text[0].upper()}{text[1:]}."
