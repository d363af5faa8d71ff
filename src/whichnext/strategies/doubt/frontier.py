"""The default for classes: the batch that teaches most about the rows near a class boundary."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Features, Scores, stack
from whichnext.strategies.base import Selection
from whichnext.strategies.batch.design import MOST_PICKS, design
from whichnext.strategies.batch.shortlist import weights_of
from whichnext.strategies.context import Context
from whichnext.strategies.doubt.uncertainty import CLASSES
from whichnext.strategies.pointwise import Pointwise, first_apart

SHORTLIST = 600
POWER = 0.6  # how much more a doubtful row of the shortlist matters than a fairly sure one


@dataclass(frozen=True)
class Frontier(Pointwise):
    """Shortlist the rows whose two likeliest classes are closest, then design a batch among them.

    The design takes the rows that most reduce a Gaussian process's variance over the shortlist,
    in the model's own feature space. So picks are typical of their stretch of the boundary,
    and far from each other and from the labelled and pending rows.
    """

    goals = CLASSES
    needs = ("predict_proba",)
    first_pass = 10_000

    def score(self, model: Any, X: Features) -> Scores:
        """The doubt: the second class's odds against the first. A stream uses this alone."""
        second, first = np.partition(model.predict_proba(X), -2, axis=1)[:, -2:].T
        return second / first

    def select(self, context: Context, n: int) -> Selection:
        context = context.with_models("local")
        designed = min(n, MOST_PICKS)  # any more go by doubt alone
        size = max(SHORTLIST, 4 * designed)
        listed, scores = self.leaders(context, size + n - designed)
        doubt = scores / weights_of(context.among(listed)).clip(min=1e-300)
        short = context.among(listed[:size])
        Z = context.embed(stack([short.candidates[:], context.labelled, context.pending]))
        count, importance = len(short.candidates), doubt[:size] ** POWER
        picks, gains = design(
            Z[:count], Z[count:], importance, weights_of(short), designed, context.rng
        )
        if n > designed:
            rest = np.delete(np.arange(len(listed)), picks)
            taken = context.also_pending(context.candidates[listed[picks]])
            picks = np.append(picks, rest[first_apart(taken, listed[rest], n - designed)])
        return Selection(listed[picks], np.pad(gains, (0, n - designed), "edge"))
