"""A sample of the rows without an answer: to judge a model on, and to hand out when in haste."""

from typing import Any

import numpy as np

from whichnext import seeds
from whichnext.arrays import Features, Positions
from whichnext.history import sorted_ids
from whichnext.learner import Learner
from whichnext.sheets.forecasts import forecast

SAMPLE = 1000


def sample(learner: Learner) -> Features:
    """Their features."""
    source: Any = learner.source
    if source.domain.is_space:
        return source.encode(source.space.sample(SAMPLE))
    return source.features(_ids(learner))


def _ids(learner: Learner) -> Positions:
    """Pending rows count, so that what is judged on these depends on the answers alone."""
    history = learner.history
    order = seeds.generator(0, "untried").permutation(len(learner.source))
    return np.sort(order[~np.isin(order, sorted_ids(history.closed - history.pending))][:SAMPLE])


def spares(learner: Learner) -> list[int]:
    """Untried rows of a pool, the most doubtful first, or the likeliest of a class to find."""
    ids = _ids(learner)
    expected = forecast(learner, learner.source.features(ids), chances=False) if len(ids) else []
    if not expected or learner.fitted().model is None:
        return []
    worth = expected[0].deviation if expected[0].chance is None else expected[0].chance
    if worth is None:
        second, first = np.sort(np.asarray(expected[0].probabilities))[:, -2:].T
        worth = second - first
    return ids[np.unique(-worth, return_index=True)[1]].tolist()  # copies of a row come once
