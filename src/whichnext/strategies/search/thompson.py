"""Thompson sampling: each pick is the best row under one plausible version of the truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions, top
from whichnext.strategies.base import Scale, Selection, Strategy
from whichnext.strategies.batch.apart import Apart
from whichnext.strategies.context import Context
from whichnext.strategies.search.acquisition import merit

JOINT_ROWS = 1500  # a joint draw costs the cube of this


@dataclass(frozen=True)
class Thompson(Strategy):
    """Pick the maximiser of one joint posterior draw, with a new draw for each pick."""

    goals = ("optimise",)
    scale = Scale.SIGNED

    def select(self, context: Context, n: int) -> Selection:
        contenders = _contenders(context, max(JOINT_ROWS, n))
        X, weights = context.candidates[contenders], context.among(contenders).weights()
        apart, left = Apart(context, n), np.arange(len(contenders))
        picks, scores = [], []
        for draw in merit(_draws(context.model, X, n, context.rng), context.outcomes[0].target):
            worth = draw if weights is None else self.scale.weigh(draw, weights, draw.min())
            order = left[top(worth[left], 64, context.rng)]
            picks.append(order[apart.take(contenders[order], 1)[0]])
            scores.append(worth[picks[-1]])
            left = left[left != picks[-1]]
        return Selection(contenders[picks], np.array(scores))


def _contenders(context: Context, size: int) -> Positions:
    """All candidates if they are few; otherwise those that do best in independent draws.

    The largest upper bounds would all lie on one hill. Draws keep every plausible hill.
    """
    if len(context.candidates) <= size:
        return np.arange(len(context.candidates))
    model = context.with_models("rough").model
    mean, deviation = context.candidates.map(
        lambda X: np.column_stack(model.predict(X, return_std=True))
    ).T
    draw = merit(mean, context.outcomes[0].target) + deviation * context.rng.normal(size=len(mean))
    if (weights := context.weights()) is not None:
        draw = Scale.SIGNED.weigh(draw, weights, draw.min())
    return top(draw, size, context.rng)


def _draws(model: Any, X: Features, draws: int, rng: np.random.Generator) -> Array:
    """(draws, rows), as nearly joint as the model allows."""
    if hasattr(model, "sample"):
        return model.sample(X, draws, rng)
    if hasattr(model, "predict_members"):
        members = model.predict_members(X)
        return members[np.resize(rng.permutation(len(members)), draws)].astype(float)
    mean, deviation = model.predict(X, return_std=True)
    return mean + deviation * rng.normal(size=(draws, len(mean)))
