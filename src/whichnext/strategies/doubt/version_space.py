"""Version-space reduction (Mitchell 1982): ask what halves the hypotheses that still fit."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, Scorer, Scores, dense
from whichnext.blocks import map_blocks
from whichnext.errors import InputError, unknown
from whichnext.models.linear.leverage import NARROW
from whichnext.models.scaling import with_constant
from whichnext.strategies.base import Selection
from whichnext.strategies.batch.shortlist import Scored, best, shortlist, weights_of
from whichnext.strategies.context import Context
from whichnext.strategies.coverage.spread import Spread
from whichnext.strategies.doubt import hypotheses
from whichnext.strategies.doubt.uncertainty import CLASSES
from whichnext.strategies.pointwise import SHORTLIST, Pointwise

FAMILIES = ("auto", "threshold", "linear", "committee")
Inputs = Callable[[Features], Features]
Votes = Callable[[Features], Array]  # rows -> (hypotheses, rows) class codes


@dataclass(frozen=True)
class VersionSpace(Pointwise):
    """Score 1 - the largest share of the hypotheses that agree on a row's label.

    Args:
        family: "threshold" on one input, "linear", or the model's "committee". The first two take
            two classes, and raise an error if none of their hypotheses fits the labels. "auto"
            takes the first that applies; if nothing fits it warns and asks the committee.
        draws: how many linear hypotheses to draw.
    """

    family: str = "auto"
    draws: int = 1000
    intercept: bool = True
    goals = CLASSES
    needs = ("predict_members",)
    needs_model = False
    uses_model = True

    def __post_init__(self) -> None:
        if self.family not in FAMILIES:
            raise unknown("family", self.family, FAMILIES)
        if not isinstance(self.draws, int) or self.draws < 2:
            raise InputError(f"draws must be a whole number, 2 or more, not {self.draws!r}.")

    def scorer(self, context: Context) -> Scorer:
        votes = self.votes(context)
        return (lambda X: np.ones(X.shape[0])) if votes is None else _scorer(votes)

    def select(self, context: Context, n: int) -> Selection:
        """Each pick splits the groups of hypotheses that agree on all earlier picks."""
        votes = self.votes(context)
        if votes is None:
            return Selection.of(Spread().select(context, n))
        if context.candidates.continuous and n == 1 and not context.pending.shape[0]:
            return Scored(_scorer(votes)).select(context, n)
        listed = shortlist(context, _scorer(votes), max(SHORTLIST, 2 * n))
        cast, weights = votes(context.candidates[listed]), weights_of(context.among(listed))
        told = votes(context.pending) if context.pending.shape[0] else cast[:, :0]
        picks: list[int] = []
        scores = []
        for _ in range(n):
            gains = _split(cast, told) * weights
            gains[picks] = -1
            if gains.max() <= 0 and told.size:  # every hypothesis is told apart, so start again
                told, gains = told[:, :0], np.where(gains < 0, -1, _split(cast) * weights)
            picks.append(best(gains, context.rng))
            scores.append(gains[picks[-1]])
            told = np.column_stack([told, cast[:, picks[-1]]])
        return Selection(listed[picks], np.array(scores))

    def votes(self, context: Context) -> Votes | None:
        """None while only a committee would do and there is none yet."""
        inputs = self._inputs(context)
        width = inputs(context.candidates[:1]).shape[1]
        second = context.y > 0 if context.outcomes else np.zeros(context.tried.shape[0], dtype=bool)
        two = not context.outcomes or context.y.max() == 1
        applies = {"threshold": two and width == 1, "linear": two and width <= NARROW}
        family = self.family
        if family == "auto":
            family = next((name for name, does in applies.items() if does), "committee")
        if family != "committee":
            if not applies[family]:
                raise InputError(
                    f"Thresholds take 1 input and planes up to {NARROW}, and both take two "
                    "classes. Use version-space:family=committee."
                )
            known = dense(inputs(context.labelled)) if len(second) else np.empty((0, width))
            make = self._thresholds if family == "threshold" else self._planes
            if (votes := make(context, inputs, known, second)) is not None:
                return votes
            self._report_empty(family)
        if not context.outcomes:
            return None
        return lambda X: context.model.predict_members(X).argmax(axis=2)

    def _inputs(self, context: Context) -> Inputs:
        """Rows after a user's pipeline, but never bent as a kernel model's own inputs may be."""
        if context.outcomes and hasattr(context.model, "estimator_"):
            return context.embed
        return context.domain.unit if self.intercept or context.domain.encode else lambda X: X

    def _thresholds(
        self, context: Context, inputs: Inputs, known: Array, second: Array
    ) -> Votes | None:
        pool = context.candidates.population.map(lambda X: dense(inputs(X))[:, 0])
        found = hypotheses.thresholds(known[:, 0], second, pool)
        if found is None:
            return None
        cuts, rising = found[0][:, None], found[1][:, None] > 0
        return lambda X: (dense(inputs(X))[:, 0] > cuts) == rising

    def _planes(
        self, context: Context, inputs: Inputs, known: Array, second: Array
    ) -> Votes | None:
        extend: Inputs = with_constant if self.intercept else lambda Z: Z
        signed = extend(known) * np.where(second, 1, -1)[:, None]
        W = hypotheses.planes(signed, self.draws, context.rng)
        return None if W is None else lambda X: W @ extend(inputs(X)).T > 0

    def _report_empty(self, family: str) -> None:
        found = f"The version space is empty: no {family} hypothesis fits all the labels."
        if self.family != "auto":
            raise InputError(f"{found} Correct them, or use version-space:family=committee.")
        warnings.warn(f"{found} A committee stands in for it.", stacklevel=2)


def _scorer(votes: Votes) -> Scorer:
    return lambda X: map_blocks(lambda block: _split(votes(block)), X, 512)


def _split(cast: Array, told: Array | None = None) -> Scores:
    """The share of hypotheses outvoted on each row, within groups that agree on `told`."""
    groups = [cast]
    if told is not None and told.size:
        group = np.unique(told, axis=0, return_inverse=True)[1].ravel()
        groups = [cast[group == g] for g in np.flatnonzero(np.bincount(group) > 1)]
    outvoted = np.zeros(cast.shape[1])
    for votes in groups:
        if votes.dtype == bool:
            ayes = votes.view(np.uint8).sum(axis=0, dtype=np.int32)
            outvoted += np.minimum(ayes, len(votes) - ayes)
        else:
            counts = [(votes == code).sum(axis=0) for code in range(votes.max() + 1)]
            outvoted += len(votes) - np.max(counts, axis=0)
    return outvoted / len(cast)
