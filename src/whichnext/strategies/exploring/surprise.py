"""How far the newest answers turned the model's predictions: a reward for exploring."""

import numpy as np
from numpy.typing import ArrayLike

from whichnext.arrays import Array, Features, Scores, stack, take
from whichnext.blocks import map_blocks
from whichnext.strategies.context import Context, Outcome

REFERENCE_ROWS = 5000  # of a larger pool, a sample stands for the whole


def angle(first: ArrayLike, second: ArrayLike) -> float:
    """Between two vectors, in radians; 0 if either is zero."""
    a, b = np.ravel(first), np.ravel(second)
    lengths = np.linalg.norm(a) * np.linalg.norm(b)
    return float(np.arccos(np.clip(a @ b / lengths, -1, 1))) if lengths else 0.0


def prediction_angles(context: Context) -> Scores:
    """For each of `context.feedback`, the angle between the predictions without and with it.

    Answers that arrive together cost one refit. Changes in different places are close to
    orthogonal, so the angle is split as a vector, by the change at each answer's own row.
    """
    news = np.array([feedback.position for feedback in context.feedback], dtype=np.intp)
    if not len(news):
        return np.empty(0)
    outcome, others = context.outcomes[0], context.candidates.population
    X = stack(
        [outcome.labelled, context.pending, others[others.sample(REFERENCE_ROWS, context.rng)]]
    )
    old = np.delete(np.arange(len(outcome.y)), news)
    compare = _probabilities if outcome.model.task == "classify" else _means
    before, after = compare(outcome, take(outcome.labelled, old), outcome.y[old], X)
    own = np.linalg.norm((after - before)[news], axis=1) + 1e-12
    return angle(before, after) * own / np.linalg.norm(own)


def _probabilities(outcome: Outcome, old: Features, y: Array, X: Features) -> tuple[Array, Array]:
    after = map_blocks(outcome.model.predict_proba, X)
    before = np.zeros_like(after)  # a class that was unknown had no probability
    seen = np.unique(y)
    before[:, seen] = map_blocks(outcome.refit(old, y).predict_proba, X) if len(seen) > 1 else 1
    return before, after


def _means(outcome: Outcome, old: Features, y: Array, X: Features) -> tuple[Array, Array]:
    """Centred, or the angle would depend on where the target's scale has its zero."""
    centre = outcome.y.mean()
    after = map_blocks(outcome.model.predict, X) - centre
    before = map_blocks(outcome.refit(old, y).predict, X) - centre if len(y) else 0 * after
    return before[:, None], after[:, None]
