"""Where in a space a gain is likelier than the model's doubt alone would say."""

import numpy as np

from whichnext.arrays import Array, Features, Scorer, squared_distances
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
    centre, far = unit(context.labelled)[best, numbers], FAR * usable.any()
    anchors = np.array([centre, np.full(count, 0.5)])

    def weight(X: Features) -> Array:
        away, outwards = squared_distances(unit(X)[:, numbers], anchors).T / count
        return np.exp(-far * np.tanh(away / REACH**2) - 4 * CORNER * outwards)

    return weight
