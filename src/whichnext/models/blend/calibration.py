"""From scores to probabilities."""

import numpy as np

from whichnext.arrays import Array
from whichnext.models.blend.choosing import Member, Trial
from whichnext.models.blend.kernels import Metric, Points

# The prior on the factor: its median for two classes, and the deviation of its logarithm.
USUAL, DOUBT = 3.2, 0.45
# Rows picked at a boundary are harder than the rest, while a few first ones are easier.
BOLDNESS, FEW = 1.12, 8
MOST_REFITTED = 1000  # with more rows, no one of them sways the columns' weights


def held_out(member: Member, points: Points, metrics: list[Metric], folds: Array) -> Array:
    """(n, C) scores of each row by the others, under a metric that has not seen its fold.

    Column weights that had seen the row would make the model look far surer than it should be.
    """
    if not metrics or len(points) > MOST_REFITTED:
        return member.ridge.held_out()
    scores = np.empty_like(member.ridge.targets)
    for fold, metric in enumerate(metrics):
        trial = Trial(points.under(metric), member.ridge.targets)
        refitted = trial(member.kernel, member.ridge.noise, member.smooth)
        scores[folds == fold] = refitted.ridge.held_out()[folds == fold]
    return scores


def sharpness(scores: Array, codes: Array) -> float:
    """The factor on (n, C) held-out scores whose softmax best predicts the labels."""
    from scipy.optimize import minimize_scalar

    usual = np.log(USUAL + np.log2(scores.shape[1] / 2))
    # Held out, a class's only row cannot be predicted, so it says nothing of the other rows.
    fair = np.bincount(codes)[codes] > 1
    scores = scores[fair] - scores[fair].max(axis=1, keepdims=True)
    true = scores[np.arange(len(scores)), codes[fair]].sum()

    def loss(log_factor: float) -> float:
        factor = np.exp(log_factor)
        fit = np.log(np.exp(factor * scores).sum(axis=1)).sum() - factor * true
        return fit + ((log_factor - usual) / DOUBT) ** 2 / 2

    best = np.exp(minimize_scalar(loss, bounds=(-2, 4), options={"xatol": 0.01}).x)
    return float(best * BOLDNESS * len(codes) / (len(codes) + FEW))
