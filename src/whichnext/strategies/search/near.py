"""Expected improvement that does not stray far from the best point on doubt alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, Scorer, Scores, squared_distances
from whichnext.strategies.context import Context
from whichnext.strategies.search.acquisition import EI, merit

FEWEST_NUMBERS = 5  # with fewer, looking everywhere is cheap, and finds distant peaks
REACH, WIDENING = 0.12, 0.004  # of each number's range: at first, and more with each point
PATIENCE = 6  # results without a gain, past which the reach grows in proportion
FAR = 4.0  # a far point must promise e to this power times as much as a near one


@dataclass(frozen=True)
class NearEI(EI):
    """Each point's log EI loses its `price`, times about the chance that it brings no gain."""

    price: Scorer | None = None

    def scorer(self, context: Context) -> Scorer:
        predict, judge, best = self.predictor(context), self.judge(context), self.best(context)
        price, target = self.price, context.outcomes[0].target

        def score(X: Features) -> Scores:
            mean, deviation = predict(X)
            if price is None:
                return judge(mean, deviation)
            lead = (merit(mean, target) - best) / (deviation + 1e-100)
            return judge(mean, deviation) - price(X) * (1 - np.tanh(lead)) / 2

        return score


def distance_price(context: Context, points: int) -> Scorer | None:
    """0 at the best point that meets every limit, rising to FAR. `points` have been asked for."""
    usable = np.ones(len(context.y), dtype=bool)
    if context.results is not None:
        usable = np.isin(context.y, context.results[:, 0])
    numbers, unit = context.domain.mask("number"), context.domain.unit
    if not usable.any() or numbers.sum() < FEWEST_NUMBERS:
        return None
    best = np.where(usable, merit(context.y, context.outcomes[0].target), -np.inf).argmax()
    centre = unit(context.labelled)[[best]][:, numbers]
    stalled = len(context.y) - 1 - best
    reach = (REACH + WIDENING * points) * np.clip(stalled / PATIENCE, 0.7, 3)

    def price(X: Features) -> Array:
        away = squared_distances(unit(X)[:, numbers], centre)[:, 0] / (reach**2 * numbers.sum())
        return FAR * np.tanh(away / FAR)

    return price
