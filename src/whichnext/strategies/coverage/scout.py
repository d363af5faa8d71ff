"""The first picks for classes, and the search for a class that has not been seen."""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import squared_distances, stack
from whichnext.models.blend.survey import Survey
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.batch.design import MOST_PICKS, design
from whichnext.strategies.batch.shortlist import weights_of
from whichnext.strategies.context import Context
from whichnext.strategies.coverage.spread import Spread
from whichnext.strategies.doubt.uncertainty import CLASSES

OFFERED = 1000


@dataclass(frozen=True)
class Scout(Strategy):
    """Design a batch over a sample of the pool, with no use of the labels.

    The first batch is typical of the pool. Later ones lean to its edges, where rare classes lie.
    """

    goals = CLASSES
    needs_model = False

    def select(self, context: Context, n: int) -> Selection:
        if n > MOST_PICKS:
            return Spread().select(context, n)
        offered = context.candidates.sample(OFFERED, context.rng)
        survey, encode = Survey.of(context.domain), context.domain.encode
        rows = stack([context.candidates[offered], context.tried, context.pending])
        Z = survey.embed(encode(rows) if encode else rows)
        count, worth = len(offered), weights_of(context.among(offered))
        if context.tried.shape[0]:  # the typical rows have not shown the class, so look outwards
            radii = squared_distances(Z[:count], np.asarray(Z[:count].mean(axis=0)).reshape(1, -1))
            worth = worth * (radii[:, 0] / (radii.mean() or 1) + 1e-3)
        picks, gains = design(Z[:count], Z[count:], np.ones(count), worth, n, context.rng)
        return Selection(offered[picks], gains)
