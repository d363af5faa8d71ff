"""Where `ask("auto")` ends a batch: before the picks that add little."""

import numpy as np

from whichnext.arrays import Scores
from whichnext.strategies.base import Scale, Selection, Strategy, Wrapper
from whichnext.strategies.batch.nearest import Centres, covered
from whichnext.strategies.context import Context
from whichnext.strategies.pointwise import Pointwise
from whichnext.strategies.random import Random

MOST = 50
WORTHWHILE = 0.25  # of the best pick's gain
FEW = 5  # answers; a model fitted on fewer is trusted as if it had this many


def worthwhile(strategy: Strategy, context: Context, chosen: Selection) -> int:
    """How many picks to keep: up to the last that gains a quarter of what the best one does."""
    while isinstance(strategy, Wrapper):
        strategy = strategy.base
    gains = _gains(strategy, context, chosen.scores)
    if not _allows_for_earlier_picks(strategy, context):
        gains = gains * _novelty(context, chosen)
    if context.outcomes or context.embedding or isinstance(strategy, Random):
        # Error falls about as 1/answers, so once they have doubled, one more adds a quarter.
        known = max(context.labelled.shape[0], FEW)
        gains = gains[:known]
    if not gains.max() > 0:
        return 1
    return int(np.flatnonzero(gains >= WORTHWHILE * gains.max())[-1]) + 1


def _gains(strategy: Strategy, context: Context, scores: Scores) -> Scores:
    """Scores on a scale where 0 is no gain."""
    if strategy.scale is Scale.LOGARITHMIC:
        return np.exp(scores - scores.max())
    if strategy.scale is Scale.NONNEGATIVE:
        return scores
    if not isinstance(strategy, Pointwise):  # random draws, whose order says nothing
        return np.ones(len(scores))
    # A signed score has no natural zero, so count from what the best tenth of the rows reach.
    sample = context.among(context.candidates.sample(1024, context.rng))
    return np.maximum(scores - np.quantile(strategy.rank(sample), 0.9), 0)


def _allows_for_earlier_picks(strategy: Strategy, context: Context) -> bool:
    if isinstance(strategy, Pointwise):
        return context.can_condition
    return strategy.scale is not Scale.SIGNED and not isinstance(strategy, Random)


def _novelty(context: Context, chosen: Selection) -> Scores:
    """The share of each pick's squared distance from known rows that earlier picks leave."""
    Z, known = context.embed(context.candidates[chosen.positions]), covered(context)
    between = Centres(Z).squared(Z)
    before = np.full(len(between), between.max()) if known is None else Centres(known).nearest(Z)
    between[np.tril_indices(len(between))] = np.inf
    shares = between.min(axis=0) / np.maximum(before, 1e-300)
    return np.minimum(shares, 1)
