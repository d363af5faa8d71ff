"""Where in a space a gain is likelier than the model's doubt alone would say."""

from __future__ import annotations

import numpy as np

from whichnext.arrays import Array, Features, Scorer, squared_distances, squared_norms
from whichnext.strategies.context import Context
from whichnext.strategies.search.acquisition import merit

FAR = 2.0  # a far point must promise e to this power times as much as the best point's neighbours
REACH = 0.67  # of each number's range; points count as far from about there
CORNER = 1.5  # the same power for a corner against the middle. Doubt is always greatest at edges.


def nearness(context: Context) -> Scorer | None:
    """A weight that falls towards the edges, and away from the best point within the limits."""
    numbers, unit = context.domain.mask("number"), context.domain.unit
    count = numbers.sum()
    if not count:
        return None
    usable = np.ones(len(context.y), dtype=bool)
    if context.results is not None:
        usable = np.isin(context.y, context.results[:, 0])
    best = np.where(usable, merit(context.y, context.outcomes[0].target), -np.inf).argmax()
    centre, far = unit(context.labelled)[[best]][:, numbers], FAR * usable.any()

    def weight(X: Features) -> Array:
        U = unit(X)[:, numbers]
        away = np.tanh(squared_distances(U, centre)[:, 0] / (REACH**2 * count))
        return np.exp(-far * away - CORNER * squared_norms(2 * U - 1) / count)

    return weight
