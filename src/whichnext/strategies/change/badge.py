"""BADGE (Ash et al. 2020): k-means++ seeding on the gradients that guessed labels would give."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Scores, dense, squared_norms, stack
from whichnext.blocks import map_blocks
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.batch.shortlist import best, weights_of
from whichnext.strategies.change.gradient_length import slopes
from whichnext.strategies.context import Context
from whichnext.strategies.doubt.uncertainty import CLASSES

PROPOSALS = 512  # drawn at a time, at most
KERNEL_ROWS = 20_000  # a kernel model's gradients are slow to make, so a larger pool is sampled


@dataclass(frozen=True)
class Gradients:
    """g = (p - onehot(argmax p)) ⊗ x, kept as its two factors, since inner products factorise."""

    errors: Array  # (n, C)
    inputs: Features  # (n, features)
    norms: Array  # (n,) ‖g‖²

    @classmethod
    def of(cls, model: Any, X: Features) -> Gradients:
        errors, inputs = np.array(model.predict_proba(X)), slopes(model, X)
        errors[np.arange(len(errors)), errors.argmax(axis=1)] -= 1
        return cls(errors, inputs, squared_norms(errors) * squared_norms(inputs))

    def squared_distances(self, other: Gradients) -> Array:
        inner = (self.errors @ other.errors.T) * dense(self.inputs @ other.inputs.T)
        return np.maximum(self.norms[:, None] + other.norms - 2 * inner, 0)


@dataclass(frozen=True)
class BADGE(Strategy):
    """Start from the longest gradient. Draw each later pick with a chance in proportion to its
    squared distance from the nearest earlier one; that distance is its score."""

    goals = CLASSES

    def select(self, context: Context, n: int) -> Selection:
        size = max(KERNEL_ROWS, 2 * n)
        if len(context.candidates) > size and hasattr(context.model, "rough"):
            offered = context.candidates.sample(size, context.rng)
            chosen = self.select(context.among(offered), n)
            return Selection(offered[chosen.positions], chosen.scores)
        weights, rng = weights_of(context), context.rng
        norms = context.candidates.map(lambda X: Gradients.of(context.model, X).norms)
        picks, scores = [], []
        if not context.pending.shape[0]:
            picks.append(best(norms * weights, rng))
            scores.append(np.sqrt(norms[picks[0]]))
        shortest = np.sqrt(_centres(context, picks).norms.min())
        bounds = (np.sqrt(norms) + shortest) ** 2  # by the triangle inequality
        while len(picks) < n:
            before = len(picks)
            _draw(context, bounds, weights, picks, scores, n)
            if len(picks) < min(before + 2, n):  # the bounds have grown too loose
                bounds = _nearest(context, picks)
        return Selection(np.array(picks), np.array(scores))


def _centres(context: Context, picks: list[int]) -> Gradients:
    chosen = context.candidates[np.array(picks, dtype=np.intp)]
    return Gradients.of(context.model, stack([context.pending, chosen]))


def _nearest(context: Context, picks: list[int]) -> Scores:
    centres = _centres(context, picks)

    def least(X: Features) -> Scores:
        return centres.squared_distances(Gradients.of(context.model, X)).min(axis=0)

    rows = max(2**20 // len(centres.norms), 64)
    return context.candidates.map(lambda X: map_blocks(least, X, rows))


def _draw(
    context: Context, bounds: Scores, weights: Scores, picks: list[int], scores: list[float], n: int
) -> None:
    """Add picks by rejection: propose by an upper bound on D², and accept with chance D²/bound.

    That is exactly k-means++, without a pass over the pool for each pick.
    """
    rng, chances = context.rng, bounds * weights
    chances[picks] = 0
    if not chances.max() > 1e-12 * max(scores, default=0) ** 2 * weights.max():
        left = np.delete(np.arange(len(bounds)), picks)  # no gradient differs from those taken
        scores.extend([0.0] * (n - len(picks)))
        picks.extend(rng.choice(left, n - len(picks), replace=False))
        return
    count = min(PROPOSALS, 32 * (n - len(picks)))
    proposed = rng.choice(len(chances), count, p=chances / chances.sum())
    gradients = Gradients.of(context.model, context.candidates[proposed])
    nearest = _centres(context, picks).squared_distances(gradients).min(axis=0)
    between = gradients.squared_distances(gradients)
    for at, bar in enumerate(rng.random(count) * bounds[proposed]):
        if len(picks) < n and nearest[at] > bar and proposed[at] not in picks:
            picks.append(proposed[at])
            scores.append(np.sqrt(nearest[at]))
            np.minimum(nearest, between[at], out=nearest)
